-- case: clauses that only decide rows (ansi)
CREATE TABLE t AS SELECT a.x, sum(b.y) AS total FROM a JOIN b ON a.k = b.k WHERE b.ok GROUP BY a.x, a.g HAVING max(b.z) > 1 ORDER BY min(a.o)
-- columns: a.x > t.x; b.y > t.total
-- filters: a.k b.k b.ok a.g b.z a.o
-- case: CASE conditions and window clauses feed the value (ansi)
CREATE TABLE t AS SELECT CASE WHEN a > 0 THEN b END AS c, lag(d) OVER (PARTITION BY e ORDER BY f) AS g, sum(h) FILTER (WHERE i) AS j FROM s
-- columns: s.a s.b > t.c; s.d s.e s.f > t.g; s.h s.i > t.j
-- case: named windows that build on each other (postgres)
CREATE TABLE t AS SELECT sum(a) OVER w2 AS x, rank() OVER (w ORDER BY d) AS y FROM s WINDOW w AS (PARTITION BY b), w2 AS (w ORDER BY c)
-- columns: s.a s.b s.c > t.x; s.b s.d > t.y
-- case: a row number that only filters (snowflake)
CREATE TABLE t AS WITH r AS (SELECT id, v, row_number() OVER (PARTITION BY k ORDER BY ts) AS rn FROM s) SELECT id FROM r WHERE rn = 1 QUALIFY rank() OVER (ORDER BY v) < 3
-- columns: s.id > t.id
-- filters: s.k s.ts s.v
-- case: ordinals and ALL in a subquery whose key is dropped (duckdb)
CREATE TABLE t AS SELECT n FROM (SELECT lower(k) AS g, count(v) AS n FROM s GROUP BY 1) UNION ALL SELECT n FROM (SELECT j, max(w) AS n FROM u GROUP BY ALL ORDER BY ALL)
-- columns: s.v u.w > t.n
-- filters: s.k u.j
-- case: GROUP BY, HAVING and ORDER BY see aliases (mysql)
CREATE TABLE t AS SELECT year(d) AS y, sum(v) AS v2 FROM s GROUP BY y HAVING v2 > 1 ORDER BY v2
-- columns: s.d > t.y; s.v > t.v2
-- filters:
-- case: rollup and grouping sets (postgres)
CREATE TABLE t AS SELECT sum(v) AS v FROM s GROUP BY ROLLUP (a, b), GROUPING SETS ((c), (d, e))
-- columns: s.v > t.v
-- filters: s.a s.b s.c s.d s.e
-- case: correlated and scalar subqueries (ansi)
CREATE TABLE t AS SELECT (SELECT max(b.v) + a.w FROM b WHERE b.k = a.k) AS m, (SELECT count(*) FROM c WHERE c.k = a.k) AS n,
  CASE WHEN EXISTS (SELECT d.x FROM d WHERE d.k = a.j) THEN 1 END AS e, a.i IN (SELECT i FROM f) AS g FROM a
-- columns: b.v a.w > t.m; a.i f.i > t.g
-- tables: a b c d f > t
-- filters: a.k b.k c.k d.k a.j
-- case: subqueries in WHERE, LIMIT and an idle CTE are read (postgres)
CREATE TABLE t AS WITH idle AS (SELECT * FROM z) SELECT x FROM a WHERE k NOT IN (SELECT k FROM b) AND v > ALL (SELECT v FROM c) LIMIT (SELECT n FROM d)
-- columns: a.x > t.x
-- tables: a b c d z > t
-- case: a CTE hides a table of the same name, but not from itself (ansi)
CREATE TABLE t AS WITH s AS (SELECT a AS b FROM s), u AS (WITH s AS (SELECT c AS b FROM v) SELECT b FROM s) SELECT s.b, u.b AS d, x.b AS e FROM s, u, db.s x
-- columns: s.a > t.b; v.c > t.d; db.s.b > t.e
-- case: a bare column of several unknown tables (ansi)
CREATE TABLE t AS SELECT x FROM a JOIN b ON a.k = b.k
-- columns: a.x? b.x? > t.x
-- warnings: ambiguous-column
-- case: a known column beats an unknown table (ansi)
CREATE TABLE a (k INT, x INT);
CREATE TABLE t AS SELECT x, y FROM a JOIN b ON a.k = b.k
-- columns: a.x > t.x; b.y > t.y
-- case: a column that the DDL lacks (ansi)
CREATE TABLE a (k INT);
CREATE TABLE t AS WITH c AS (SELECT * FROM a) SELECT k, late FROM c
-- columns: a.k > t.k; a.late > t.late
-- warnings: unknown-column
-- case: USING takes the side that is kept (postgres)
CREATE TABLE l AS SELECT k FROM a LEFT JOIN b USING (k);
CREATE TABLE r AS SELECT k, a.k AS ak FROM a RIGHT JOIN b USING (k);
CREATE TABLE f AS SELECT k FROM a FULL JOIN b USING (k) FULL JOIN c USING (k);
-- columns: a.k > l.k; b.k > r.k; a.k > r.ak; a.k b.k c.k > f.k
-- tables: a b > l r f; c > f
-- case: a star over NATURAL JOIN has each shared column once (postgres)
CREATE TABLE a (k INT, x INT); CREATE TABLE b (y INT, k INT); CREATE TABLE t (p INT, q INT, r INT);
INSERT INTO t SELECT * FROM a NATURAL JOIN b
-- columns: a.k > t.p; a.x > t.q; b.y > t.r
-- filters: b.k
-- case: semi and anti joins give the left columns only (spark)
CREATE TABLE a (k INT, x INT); CREATE TABLE b (k INT, y INT);
CREATE TABLE t AS SELECT * FROM a LEFT ANTI JOIN b ON a.k = b.k
-- columns: a.k > t.k; a.x > t.x
-- tables: a b > t
-- case: joins in brackets (postgres)
CREATE TABLE t AS SELECT a.x, b.y, c.z FROM a LEFT JOIN (b JOIN c ON b.j = c.j) ON a.k = b.k
-- columns: a.x > t.x; b.y > t.y; c.z > t.z
-- filters: a.k b.k b.j c.j
-- case: namesakes in two schemas (postgres)
CREATE TABLE t AS SELECT one.s.x, two.s.y FROM one.s, two.s
-- columns: one.s.x > t.x; two.s.y > t.y
-- case: EXCEPT takes values from its left side (ansi)
CREATE TABLE t AS SELECT a FROM s EXCEPT SELECT b FROM u;
CREATE TABLE v AS SELECT a FROM s INTERSECT SELECT b FROM u
-- columns: s.a > t.a; s.a u.b > v.a
-- tables: s u > t v
-- case: nested set operations (postgres)
CREATE TABLE t AS (SELECT a, b FROM s ORDER BY c LIMIT 1) UNION ((SELECT c, NULL FROM u) UNION ALL VALUES (1, 2)) ORDER BY 1
-- columns: s.a u.c > t.a; s.b > t.b
-- case: stars over unknown tables line up (ansi)
CREATE TABLE t AS SELECT x, y FROM (SELECT *, p AS y FROM a UNION ALL SELECT *, q FROM b) u
-- columns: a.x b.x > t.x; a.p b.q > t.y
-- case: a star over an unknown table stays (ansi)
CREATE TABLE t AS SELECT s.*, a + 1 AS b FROM s
-- columns: s.* > t.*; s.a > t.b
-- case: star modifiers (snowflake)
CREATE TABLE s (a INT, b INT, c INT, d_id INT);
CREATE TABLE t AS SELECT * EXCLUDE a REPLACE (a + b AS b) RENAME c AS e FROM s;
CREATE TABLE u AS SELECT * ILIKE '%id' FROM s;
CREATE TABLE v AS SELECT object_construct(*) AS o FROM u
-- columns: s.a s.b > t.b; s.c > t.e; s.d_id > t.d_id u.d_id; u.d_id > v.o
-- case: star modifiers over an unknown table (bigquery)
CREATE TABLE t AS SELECT a, b, c FROM (SELECT x.* EXCEPT (c) REPLACE (x.z * 2 AS b), y.c FROM x, y)
-- columns: x.a > t.a; x.z > t.b; y.c > t.c
-- case: COLUMNS (duckdb)
CREATE TABLE s (id INT, m1 INT, m2 INT);
CREATE TABLE t AS SELECT max(COLUMNS('^m')) FROM s;
CREATE TABLE u AS FROM s SELECT #1 AS first
-- columns: s.m1 > t.m1; s.m2 > t.m2; s.id > u.first
-- case: a table's column beats a lateral alias (databricks)
CREATE TABLE s (a INT, b INT);
CREATE TABLE t AS SELECT a + 1 AS b, b * 2 AS c, c + 1 AS d FROM s
-- columns: s.a > t.b; s.b > t.c t.d
-- case: lateral aliases without DDL (snowflake)
CREATE TABLE t AS SELECT a + 1 AS b, b * 2 AS c, trim(n) AS n, upper(n) AS m, id AS code, code AS old FROM s WHERE c > 1
-- columns: s.a > t.b t.c; s.n > t.n t.m; s.id > t.code; s.code > t.old
-- filters:
-- case: no lateral aliases in T-SQL (tsql)
SELECT b = a + 1, b * 2 AS c INTO t FROM s
-- columns: s.a > t.b; s.b > t.c
-- case: a recursion that rotates its columns (postgres)
CREATE TABLE t AS WITH RECURSIVE r (x, y, z) AS (SELECT a, b, c FROM s UNION ALL SELECT y, z, x FROM r WHERE x < 9) SELECT x FROM r
-- columns: s.a s.b s.c > t.x
-- case: recursion without the keyword (tsql)
WITH r AS (SELECT id, name AS path, 0 AS lvl FROM e WHERE boss IS NULL UNION ALL SELECT c.id, r.path + c.nick, lvl + 1 FROM e c JOIN r ON c.boss = r.id)
INSERT INTO t (id, path, lvl) SELECT * FROM r OPTION (MAXRECURSION 50)
-- columns: e.id > t.id; e.name e.nick > t.path
-- case: CONNECT BY and pseudo-columns (oracle)
CREATE TABLE t AS SELECT level AS l, rownum AS n, seq.nextval AS k, sysdate AS d, pkg.rate * v AS w, sys_connect_by_path(name, '/') AS p, (SELECT 1 FROM dual) AS o
FROM e START WITH boss IS NULL CONNECT BY PRIOR id = boss
-- columns: e.v > t.w; e.name > t.p
-- filters: e.boss e.id
-- case: date parts are no columns (ansi)
CREATE TABLE t AS SELECT datediff(day, a, b) AS x, dateadd(month, c, d) AS y, date_trunc(e, MONTH) AS z, extract(year FROM f) AS w, datediff(day, g) AS v FROM s
-- columns: s.a s.b > t.x; s.c s.d > t.y; s.e > t.z; s.f > t.w; s.day s.g > t.v
-- case: date parts come last in BigQuery (bigquery)
CREATE TABLE t AS SELECT date_diff(day, b, MONTH) AS x, date_trunc(c, WEEK(MONDAY)) AS y, date_add(d, INTERVAL n DAY) AS z FROM `p-1.ds.s`
-- columns: p-1.ds.s.day p-1.ds.s.b > t.x; p-1.ds.s.c > t.y; p-1.ds.s.d p-1.ds.s.n > t.z
-- case: a subquery's column list (postgres)
CREATE TABLE t AS SELECT p, q, c FROM (SELECT a, b, c FROM s) x (p, q)
-- columns: s.a > t.p; s.b > t.q; s.c > t.c
-- case: a lateral subquery (postgres)
CREATE TABLE t AS SELECT l.v FROM a LEFT JOIN LATERAL (SELECT b.v * a.f AS v FROM b WHERE b.k = a.k ORDER BY b.ts LIMIT 1) l ON true
-- columns: b.v a.f > t.v
-- filters: a.k b.k b.ts
-- case: DISTINCT decides rows (postgres)
CREATE TABLE t AS SELECT a FROM (SELECT DISTINCT a, b FROM s) x UNION ALL SELECT DISTINCT ON (k) c FROM u
-- columns: s.a u.c > t.a
-- filters: s.b u.k
-- case: pipe syntax (bigquery)
CREATE TABLE t AS FROM s |> WHERE ok |> EXTEND a + b AS c |> AGGREGATE sum(c) AS d GROUP BY g
-- columns: s.a s.b > t.d; s.g > t.g
-- case: named expressions and ARRAY JOIN (clickhouse)
CREATE TABLE t ENGINE = MergeTree ORDER BY z AS WITH a + 1 AS b SELECT b * 2 AS z, x FROM s ARRAY JOIN arr AS x
-- columns: s.a > t.z; s.arr > t.x
-- case: column phrases and SEL (teradata)
REPLACE VIEW v AS LOCKING ROW FOR ACCESS SEL a (TITLE 'A'), b (FORMAT 'YYYY') AS c FROM s
-- columns: s.a > v.a; s.b > v.c
-- case: a bare SELECT (ansi)
SELECT a, b + c AS d FROM s
-- columns: s.a > a; s.b s.c > d
-- case: Oracle's outer joins, links and KEEP (oracle)
CREATE MATERIALIZED VIEW m BUILD IMMEDIATE REFRESH FAST ON COMMIT AS
SELECT max(a.x) KEEP (DENSE_RANK FIRST ORDER BY b.d) AS v, listagg(b.n, ',') WITHIN GROUP (ORDER BY b.o) AS l FROM a, b@far b WHERE a.k = b.k(+)
-- columns: a.x b@far.d > m.v; b@far.n b@far.o > m.l
-- case: ASOF, time travel, samples and VALUES (snowflake)
CREATE TABLE t AS SELECT a.x, b.y, v.column1 AS z, w.$2 AS w FROM a AT (OFFSET => -60) ASOF JOIN b MATCH_CONDITION (a.ts >= b.ts) ON a.k = b.k, (VALUES (1)) v, (SELECT p, q FROM c SAMPLE (10)) w
-- columns: a.x > t.x; b.y > t.y; c.q > t.w
-- case: comparisons with a space inside (tsql)
INSERT INTO t (a) SELECT a FROM s WHERE b < = 1 AND c ! = 2 AND d > =3 AND e < > 4
-- columns: s.a > t.a
-- filters: s.b s.c s.d s.e
