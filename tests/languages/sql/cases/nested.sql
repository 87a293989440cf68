-- case: chained lateral views (spark)
CREATE TABLE t AS SELECT id, p, l.sku, k, v FROM s LATERAL VIEW OUTER posexplode(lines) x AS p, l LATERAL VIEW explode(attrs) y AS k, v
-- columns: s.id > t.id; s.lines > t.p t.sku; s.attrs > t.k t.v
-- case: generators in the select list (spark)
CREATE TABLE t AS SELECT id, explode(m) AS (k, v) FROM s;
CREATE TABLE u AS SELECT stack(2, 'a', a1, a2, 'b', b1, b2) AS (n, x, y) FROM s;
CREATE TABLE w AS SELECT posexplode(arr) FROM s;
CREATE TABLE z AS SELECT j.a FROM s LATERAL VIEW json_tuple(doc, 'a', 'b') j AS a, b
-- columns: s.id > t.id; s.m > t.k t.v; s.a1 s.b1 > u.x; s.a2 s.b2 > u.y; s.arr > w.pos w.col; s.doc > z.a
-- warnings: unknown-column
-- case: inline of built and stored structs (spark)
CREATE TABLE s (a INT, b INT, c INT, d INT, items ARRAY<STRUCT<sku: STRING, n: INT>>);
CREATE TABLE t AS SELECT x, y FROM s LATERAL VIEW inline(array(struct(a, b), struct(c, d))) v AS x, y;
CREATE TABLE u AS SELECT a, sku FROM s LATERAL VIEW inline(items) v
-- columns: s.a s.c > t.x; s.b s.d > t.y; s.a > u.a; s.items > u.sku
-- case: nested structs built in the query (databricks)
CREATE TABLE t AS WITH c AS (SELECT named_struct('geo', struct(lat AS y, lon AS x), 'n', name) AS p FROM s)
SELECT p.geo.x AS x, c.p.n, p.geo AS geo FROM c;
CREATE TABLE u AS SELECT p.* FROM (SELECT struct(lat, lon AS x) AS p FROM s)
-- columns: s.lon > t.x; s.name > t.n; s.lat s.lon > t.geo; s.lat > u.lat; s.lon > u.x
-- case: a field of a stored struct (databricks)
CREATE TABLE t AS SELECT address.city, s.address.geo.lat, items[0].sku AS sku, m['k'] AS k, raw:a.b::int AS j, m[pos] AS p FROM s
-- columns: s.address > t.city t.lat; s.items > t.sku; s.m > t.k t.p; s.raw > t.j; s.pos > t.p
-- case: packed, then exploded (spark)
CREATE TABLE t AS WITH g AS (SELECT k, collect_list(struct(a, b)) AS xs FROM s GROUP BY k) SELECT x.a, xs[0].b AS b FROM g LATERAL VIEW explode(xs) e AS x
-- columns: s.a > t.a; s.b > t.b
-- case: lambdas (databricks)
CREATE TABLE t AS SELECT transform(arr, x -> x.v * rate) AS a, aggregate(nums, base, (acc, N) -> acc + n) AS b, filter(arr, e -> exists(ok, o -> o = e.id)) AS c FROM s
-- columns: s.arr s.rate > t.a; s.nums s.base > t.b; s.arr s.ok > t.c
-- case: list comprehensions and method calls (duckdb)
CREATE TABLE t AS SELECT [x * f FOR x IN l IF x > lo] AS a, name.upper() AS b, {'p': p, 'q': q}.q AS c, unnest(l) AS d FROM s
-- columns: s.f s.l s.lo > t.a; s.name > t.b; s.q > t.c; s.l > t.d
-- case: UNNEST of structs, with offset (bigquery)
CREATE TABLE d.s (id INT64, lines ARRAY<STRUCT<sku STRING, parts ARRAY<STRING>>>, tags ARRAY<STRING>);
CREATE TABLE d.t AS SELECT id, l.sku, p, o FROM d.s, UNNEST(lines) l WITH OFFSET o, l.parts p;
CREATE TABLE d.u AS SELECT sku FROM d.s CROSS JOIN UNNEST(lines);
CREATE TABLE d.v AS SELECT (SELECT max(sku) FROM UNNEST(lines)) AS m, ARRAY(SELECT upper(g) FROM UNNEST(tags) g) AS n FROM d.s
-- columns: d.s.id > d.t.id; d.s.lines > d.t.sku d.t.p d.t.o d.u.sku d.v.m; d.s.tags > d.v.n
-- case: the latest row as a struct (bigquery)
CREATE TABLE s (k INT64, a INT64, b INT64, ts TIMESTAMP);
CREATE TABLE t AS SELECT r.a FROM (SELECT ARRAY_AGG(STRUCT(a, b) ORDER BY ts DESC LIMIT 1)[OFFSET(0)] AS r FROM s GROUP BY k);
CREATE TABLE u AS SELECT x.b FROM (SELECT (SELECT AS STRUCT a, b) AS x FROM s)
-- columns: s.a s.ts > t.a; s.b > u.b
-- case: UNNEST of structs built in place (bigquery)
CREATE TABLE t AS SELECT m.v, m.w FROM s, UNNEST([STRUCT('a' AS n, s.a AS v, s.c AS w), ('b', s.b, s.d)]) m
-- columns: s.a s.b > t.v; s.c s.d > t.w
-- case: UNNEST of two arrays (trino)
CREATE TABLE t AS SELECT x, y, k FROM s CROSS JOIN UNNEST(s.a, s.b) AS u (x, y) CROSS JOIN UNNEST(s.m) AS e (k, v)
-- columns: s.a > t.x; s.b > t.y; s.m > t.k
-- case: JSON functions in FROM (postgres)
CREATE TABLE t AS SELECT e.value ->> 'a' AS a, kv.key, r.n, el ->> 'b' AS b, (s.pt).x, w
FROM s, jsonb_array_elements(s.j) e, LATERAL jsonb_each(s.o) kv, jsonb_to_recordset(s.rs) AS r (n int), jsonb_array_elements(s.j2) AS el, unnest(s.ws) w
-- columns: s.j > t.a; s.o > t.key; s.rs > t.n; s.j2 > t.b; s.pt > t.x; s.ws > t.w
-- case: a whole row (postgres)
CREATE TABLE s (a int, b int);
CREATE TABLE t AS SELECT to_jsonb(x) AS j, count(x.*) AS n FROM s x
-- columns: s.a s.b > t.j
-- case: chained FLATTEN (snowflake)
CREATE TABLE t AS SELECT a.value:sku::string AS sku, b.value AS part, b.index AS i, c.value AS word
FROM s, LATERAL FLATTEN(input => s.doc:lines, outer => true) a, LATERAL FLATTEN(a.value:parts) b, LATERAL SPLIT_TO_TABLE(s.txt, ' ') c
-- columns: s.doc > t.sku t.part t.i; s.txt > t.word
-- case: APPLY (tsql)
SELECT j.sku, p.value AS tag, v.amount, l.price, x.c.value('@id', 'int') AS xid, s.doc2.value('(/a)[1]', 'int') AS a INTO t FROM s
CROSS APPLY OPENJSON(s.doc, '$.lines') WITH (sku varchar(9) '$.sku') j
CROSS APPLY STRING_SPLIT(s.tags, ',') p
CROSS APPLY (VALUES ('q1', s.q1), ('q2', s.q2)) v (q, amount)
OUTER APPLY (SELECT TOP 1 price FROM prices WHERE prices.k = s.k ORDER BY day DESC) l
CROSS APPLY s.x.nodes('/r') x (c)
-- columns: s.doc > t.sku; s.tags > t.tag; s.q1 s.q2 > t.amount; prices.price > t.price; s.x > t.xid; s.doc2 > t.a
-- case: FOR XML PATH (tsql)
SELECT STUFF((SELECT ',' + b.name FROM b WHERE b.k = a.k FOR XML PATH(''), TYPE).value('.', 'nvarchar(max)'), 1, 1, '') AS names INTO t FROM a
-- columns: b.name > t.names
-- tables: a b > t
-- case: JSON_TABLE (mysql)
CREATE TABLE t AS SELECT s.id, j.sku FROM s, JSON_TABLE(s.doc, '$[*]' COLUMNS (sku VARCHAR(9) PATH '$.sku')) j
-- columns: s.id > t.id; s.doc > t.sku
-- case: XMLTABLE (oracle)
CREATE TABLE t AS SELECT x.n FROM s, XMLTABLE('/a' PASSING s.doc COLUMNS n NUMBER PATH 'n') x
-- columns: s.doc > t.n
-- case: a nested array in FROM (redshift)
CREATE TABLE t AS SELECT l.sku FROM s o, o.lines l
-- columns: s.lines > t.sku
-- case: PIVOT (tsql)
SELECT shop, [1] AS jan, p.[2] AS feb INTO t FROM (SELECT shop, m, v FROM s) x PIVOT (SUM(v) FOR m IN ([1], [2])) p
-- columns: s.shop > t.shop; s.v > t.jan t.feb
-- filters: s.m
-- case: PIVOT with two aggregates (spark)
CREATE TABLE s (g INT, k STRING, a INT, b INT);
CREATE TABLE t AS SELECT * FROM s PIVOT (sum(a) AS sa, max(b) AS mb FOR k IN ('x' AS x, 'y'))
-- columns: s.g > t.g; s.a > t.x_sa t.y_sa; s.b > t.x_mb t.y_mb
-- case: PIVOT with quoted names or a column list (snowflake)
CREATE TABLE s (g INT, k STRING, a INT);
CREATE TABLE t AS SELECT g, "'x'" AS x FROM s PIVOT (sum(a) FOR k IN ('x', 'y'));
CREATE TABLE u AS SELECT * FROM s PIVOT (sum(a) FOR k IN ('x', 'y')) AS p (h, m, n);
CREATE TABLE v AS SELECT * FROM s PIVOT (sum(a) FOR k IN (ANY ORDER BY k))
-- columns: s.g > t.g u.h v.g; s.a > t.x u.m u.n v.*
-- case: PIVOT with the aggregate's name first (bigquery)
CREATE TABLE t AS SELECT * FROM (SELECT g, k, a FROM s) PIVOT (SUM(a) AS total FOR k IN ('x', 'y' AS z))
-- columns: s.g > t.g; s.a > t.total_x t.total_z
-- case: UNPIVOT (tsql)
SELECT id, q, v INTO t FROM s UNPIVOT (v FOR q IN (q1, q2)) u
-- columns: s.id > t.id; s.q1 s.q2 > t.v
-- case: UNPIVOT of pairs (databricks)
CREATE TABLE s (id INT, a1 INT, b1 INT, a2 INT, b2 INT);
CREATE TABLE t AS SELECT * FROM s UNPIVOT ((a, b) FOR n IN ((a1, b1) AS one, (a2, b2) AS two))
-- columns: s.id > t.id; s.a1 s.a2 > t.a; s.b1 s.b2 > t.b
-- case: PIVOT and UNPIVOT statements (duckdb)
CREATE TABLE s (g INT, k TEXT, a INT, b INT);
CREATE TABLE t AS PIVOT s ON k IN ('x', 'y') USING sum(a) GROUP BY g;
CREATE TABLE u AS UNPIVOT s ON COLUMNS(* EXCLUDE (g, k)) INTO NAME n VALUE v
-- columns: s.g > t.g u.g; s.a > t.x t.y u.v; s.b > u.v; s.k > u.k
-- case: MATCH_RECOGNIZE (snowflake)
CREATE TABLE t AS SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES last(up.price) AS top ONE ROW PER MATCH PATTERN (up+) DEFINE up AS qty > lag(qty))
-- columns: s.k > t.k; s.price > t.top
-- filters: s.ts s.qty
-- case: a row whose type names its fields (trino)
CREATE TABLE t AS SELECT o.p.amount AS a FROM (SELECT CAST(ROW(x, y) AS ROW(amount DOUBLE, unit VARCHAR)) AS p FROM s) o
-- columns: s.x > t.a
-- case: a typed struct (bigquery)
CREATE TABLE t AS SELECT p.unit FROM (SELECT STRUCT<amount INT64, unit STRING>(x, y) AS p FROM s)
-- columns: s.y > t.unit
-- case: zipped arrays, exploded (spark)
CREATE TABLE t AS SELECT z.a, z.b, n FROM s LATERAL VIEW OUTER posexplode(arrays_zip(a, b)) v AS n, z;
CREATE TABLE u AS SELECT z.b FROM (SELECT explode_outer(p) AS z FROM (SELECT arrays_zip(a, b) AS p FROM s));
CREATE TABLE w AS SELECT inline(arrays_zip(a, b)) FROM s
-- columns: s.a > t.a t.n w.a; s.b > t.b t.n u.b w.b
-- case: structs that pass through arrays and choices (spark)
CREATE TABLE t AS WITH c AS (SELECT struct(a AS x, b AS y) AS p, struct(d AS x, e AS y) AS q, ok FROM s)
SELECT r.x, o.y FROM (SELECT explode(array(p, q)) AS r, if(ok, p, named_struct('x', 1, 'y', 2)) AS o FROM c);
CREATE TABLE u AS SELECT m.price FROM (SELECT max(struct(day, price, note)) AS m FROM s)
-- columns: s.a s.d > t.x; s.b s.ok > t.y; s.day s.price > u.price
-- case: structs that a lambda builds, and a field in brackets (spark)
CREATE TABLE t AS SELECT e.x, e['y'] AS y FROM (SELECT explode(transform(xs, v -> named_struct('x', v.x, 'y', k))) AS e FROM s)
-- columns: s.xs > t.x; s.k > t.y
-- case: the keys and values of a built map (spark)
CREATE TABLE t AS SELECT k, v FROM s LATERAL VIEW explode(map('a', a, 'b', b)) m AS k, v;
CREATE TABLE u AS WITH c AS (SELECT map_from_arrays(ks, vs) AS m FROM s) SELECT key, value FROM (SELECT explode(m) FROM c);
CREATE TABLE w AS WITH c AS (SELECT map_from_arrays(ks, vs) AS m FROM s) SELECT map_keys(m) AS k, explode(map_values(m)) AS v FROM c
-- columns: s.a s.b > t.v; s.ks > u.key w.k; s.vs > u.value w.v
-- case: an exploded map's own names outlast a star (spark)
CREATE TABLE t AS WITH e AS (SELECT id, explode(attrs) FROM s), f AS (SELECT * FROM e WHERE key <> 'x') SELECT * FROM f;
CREATE TABLE u AS SELECT pos, value FROM (SELECT posexplode(attrs) FROM s)
-- columns: s.id > t.id; s.attrs > t.key t.value u.pos u.value
-- case: an unnamed explode goes by the declared type (spark)
CREATE TABLE s (id INT, m MAP<STRING, INT>, xs ARRAY<INT>, csv STRING);
CREATE TABLE t AS SELECT id, explode(m) FROM s;
CREATE TABLE u AS SELECT posexplode(xs) FROM s;
CREATE TABLE v AS SELECT explode(parts) FROM (SELECT split(csv, ',') AS parts FROM s)
-- columns: s.id > t.id; s.m > t.key t.value; s.xs > u.pos u.col; s.csv > v.col
-- case: a field inside a lambda (spark)
CREATE TABLE t AS WITH g AS (SELECT collect_list(struct(a, b)) AS xs, arrays_zip(c, d) AS zs FROM s)
SELECT transform(xs, x -> x.a + 1) AS p, transform(zs, z -> z.d) AS q, transform(xs, x -> to_json(x)) AS w FROM g
-- columns: s.a > t.p; s.d > t.q; s.a s.b > t.w
-- case: a key of an object that the query builds (snowflake)
CREATE TABLE t AS WITH c AS (SELECT object_construct('k', a, 'v', object_construct('k', b)) AS j FROM s)
SELECT j:k::int AS p, upper(j:v.k) AS q, j AS w FROM c;
CREATE TABLE u AS WITH c AS (SELECT object_construct('k', a, 'v', b) AS j FROM s)
SELECT f.value:k AS p FROM c, LATERAL FLATTEN(input => j) f
-- columns: s.a > t.p; s.b > t.q; s.a s.b > t.w u.p
-- case: a key of built JSON, unless its keys are computed (postgres)
CREATE TABLE t AS SELECT j ->> 'k' AS p, d ->> 'k' AS q
FROM (SELECT jsonb_build_object('k', a, 'v', b) AS j, jsonb_build_object('k', a, n, b) AS d FROM s) z
-- columns: s.a > t.p; s.a s.n s.b > t.q
-- case: a path into built JSON (bigquery)
CREATE TABLE t AS SELECT json_value(j, '$.v') AS p FROM (SELECT json_object('k', a, 'v', b) AS j FROM s)
-- columns: s.b > t.p
-- case: fields of composite values (postgres)
CREATE TABLE t AS SELECT (address).city FROM s;
CREATE TABLE u AS SELECT (r).title FROM (SELECT p AS r FROM posts p) z;
CREATE TABLE k (o int, x int);
CREATE TABLE v AS SELECT o AS y FROM k o
-- columns: s.address > t.city; posts.title > u.title; k.o > v.y
