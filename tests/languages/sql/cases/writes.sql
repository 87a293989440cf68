-- case: INSERT by column list, by position and by name (duckdb)
CREATE TABLE t (a INT, b INT);
INSERT INTO t (b, a) SELECT p, q FROM s;
INSERT INTO t SELECT b, a FROM u;
INSERT INTO t BY NAME SELECT x AS b FROM v
-- columns: s.p > t.b; s.q > t.a; u.b > t.a; u.a > t.b; v.x > t.b
-- case: the target's columns come from a later CREATE AS (ansi)
INSERT INTO t SELECT p, q FROM s;
CREATE TABLE t AS SELECT a, b FROM u
-- columns: s.p u.a > t.a; s.q u.b > t.b
-- case: INSERT skips identity and computed columns (tsql)
CREATE TABLE t (id INT IDENTITY(1, 1), a INT, twice AS a * 2, b INT, CONSTRAINT pk PRIMARY KEY NONCLUSTERED (id) NOT ENFORCED) ON [PRIMARY]
INSERT t WITH (TABLOCK) SELECT p, q FROM s WITH (NOLOCK)
-- columns: s.p > t.a; s.q > t.b; t.a > t.twice
-- case: too few values (ansi)
INSERT INTO t (a, b) SELECT p FROM s
-- columns: s.p > t.a
-- warnings: column-count
-- case: an unknown star against a column list (ansi)
INSERT INTO t (a, b, c) SELECT *, z FROM s
-- columns: s.*? > t.a t.b; s.z > t.c
-- warnings: ambiguous-column
-- case: static and dynamic partitions (hive)
CREATE TABLE t (a INT, b INT) PARTITIONED BY (y INT, m INT) STORED AS ORC;
INSERT OVERWRITE TABLE t PARTITION (y = 2020, m) SELECT p, q, r FROM s;
INSERT INTO u PARTITION (d) SELECT p, to_date(ts) FROM s
-- columns: s.p > t.a u.p; s.q > t.b; s.r > t.m; s.ts > u.d
-- case: REPLACE WHERE (databricks)
CREATE TABLE t (a INT, d DATE) USING DELTA PARTITIONED BY (d);
INSERT INTO t REPLACE WHERE d IN ('2020-01-01') SELECT p, q FROM s
-- columns: s.p > t.a; s.q > t.d
-- case: one FROM, several INSERTs (hive)
FROM s JOIN u ON s.k = u.k
INSERT OVERWRITE TABLE a SELECT s.x WHERE s.ok
INSERT INTO b SELECT u.g, sum(s.y) AS y GROUP BY u.g
-- columns: s.x > a.x; u.g > b.g; s.y > b.y
-- tables: s u > a b
-- case: INSERT FIRST (snowflake)
CREATE TABLE c (m INT, n INT);
INSERT OVERWRITE FIRST WHEN q > 1 THEN INTO a (x) VALUES (p) INTO b (y) VALUES (p + q) ELSE INTO c SELECT i AS p, j AS q FROM s
-- columns: s.i > a.x b.y c.m; s.j > b.y c.n
-- filters: s.j
-- case: subqueries in VALUES (ansi)
INSERT INTO t (a, b) VALUES ((SELECT max(x) FROM s), 1), (2, (SELECT y FROM u))
-- columns: s.x > t.a; u.y > t.b
-- case: ON CONFLICT (postgres)
INSERT INTO t AS o (k, a, b) SELECT k, p, q FROM s ON CONFLICT (k) DO UPDATE SET a = o.a + excluded.a, c = excluded.b WHERE o.open
-- columns: s.k > t.k; s.p t.a > t.a; s.q > t.b t.c
-- filters: t.open
-- case: ON DUPLICATE KEY (mysql)
INSERT IGNORE INTO t (k, a) SELECT s.k, s.p FROM s ON DUPLICATE KEY UPDATE b = VALUES(a), c = s.q;
REPLACE INTO u SET a = (SELECT max(p) FROM s)
-- columns: s.k > t.k; s.p > t.a t.b u.a; s.q > t.c
-- case: CTEs that change data (postgres)
WITH gone AS (DELETE FROM s USING old WHERE s.k = old.k RETURNING s.k, v), kept AS (SELECT k, v * 2 AS w FROM gone)
INSERT INTO t (k, w) SELECT * FROM kept
-- columns: s.k > t.k; s.v > t.w
-- tables: old > s t; s > t
-- case: UPDATE with FROM and tuples (postgres)
UPDATE t SET a = s.p, (b, c) = (s.q, s.r), (d, e) = (SELECT min(x), max(y) FROM u WHERE u.k = t.k), n = n + 1 FROM s WHERE s.k = t.k
-- columns: s.p > t.a; s.q > t.b; s.r > t.c; u.x > t.d; u.y > t.e; t.n > t.n
-- filters: s.k t.k u.k
-- case: UPDATE of joined tables (mysql)
UPDATE a x JOIN b ON x.k = b.k SET x.p = b.q, b.r = x.s WHERE b.ok
-- columns: b.q > a.p; a.s > b.r
-- case: UPDATE names its table again in FROM (tsql)
UPDATE TOP (10) dbo.t SET a += s.p FROM dbo.t x JOIN s ON s.k = x.k
-- columns: dbo.t.a s.p > dbo.t.a
-- case: UPDATE and DELETE through a CTE (tsql)
WITH c AS (SELECT t.a AS old, s.p AS new FROM s JOIN t ON s.k = t.k) UPDATE c SET old = new;
WITH d AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) rn FROM u) DELETE FROM d WHERE rn > 1
-- columns: s.p > t.a
-- filters: s.k t.k u.k u.ts
-- case: UPDATE of a subquery (oracle)
UPDATE (SELECT t.a, s.p FROM t JOIN s ON s.k = t.k) SET a = p
-- columns: s.p > t.a
-- case: UPDATE with FROM first (teradata)
UPDATE x FROM t x, s SET a = s.p WHERE s.k = x.k
-- columns: s.p > t.a
-- case: DELETE reads (tsql)
DELETE x FROM t x JOIN s ON s.k = x.k WHERE EXISTS (SELECT 1 FROM u WHERE u.j = x.j)
-- tables: s u > t
-- filters: s.k t.k u.j t.j
-- case: MERGE with every clause and OUTPUT (tsql)
MERGE t WITH (HOLDLOCK) AS x USING (SELECT k, sum(v), max(w) FROM s GROUP BY k) AS y (k, v, w) ON x.k = y.k
WHEN MATCHED AND y.w = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET x.a = CASE WHEN y.v > 0 THEN y.v END
WHEN NOT MATCHED BY TARGET THEN INSERT (k, b) VALUES (k, w)
WHEN NOT MATCHED BY SOURCE AND live = 1 THEN UPDATE SET c = a
OUTPUT $action, inserted.k, y.v INTO log (act, k, v);
-- columns: s.v > t.a log.v; s.k > t.k; s.w > t.b; t.a > t.c; t.k > log.k
-- case: MERGE with WHERE and DELETE WHERE (oracle)
MERGE /*+ parallel */ INTO t USING s ON (t.k = s.k) WHEN MATCHED THEN UPDATE SET t.a = s.p WHERE s.f = 1 DELETE WHERE s.g = 1
WHEN NOT MATCHED THEN INSERT (t.a) VALUES (s.q) WHERE s.h = 1
-- columns: s.p s.q > t.a
-- filters: t.k s.k s.f s.g s.h
-- case: MERGE stars (databricks)
CREATE TABLE t (k INT, a INT); CREATE TABLE u (k INT); CREATE TABLE s (op STRING, a INT, k INT);
MERGE INTO t USING s ON t.k = s.k WHEN MATCHED THEN UPDATE SET * EXCEPT (k);
MERGE WITH SCHEMA EVOLUTION INTO u USING s ON u.k = s.k WHEN NOT MATCHED THEN INSERT *;
MERGE INTO v USING (SELECT * FROM w) x ON v.k = x.k WHEN NOT MATCHED THEN INSERT *
-- columns: s.a > t.a u.a; s.k > u.k; s.op > u.op; w.* > v.*
-- case: INSERT ROW goes by position (bigquery)
CREATE TABLE t (a INT64, b INT64);
MERGE t USING (SELECT q, p FROM s) x ON false WHEN NOT MATCHED THEN INSERT ROW
-- columns: s.q > t.a; s.p > t.b
-- case: MERGE after WITH (tsql)
WITH cur AS (SELECT * FROM t WHERE live = 1), new AS (SELECT k, p FROM s)
MERGE INTO cur USING new ON cur.k = new.k WHEN MATCHED THEN UPDATE SET a = new.p;
-- columns: s.p > t.a
-- case: INSERT from a MERGE's output (tsql)
INSERT INTO t (k, a) SELECT k, p FROM (MERGE t USING s ON t.k = s.k WHEN MATCHED THEN UPDATE SET live = 0 OUTPUT $action AS act, s.k, s.p) AS m WHERE act = 'UPDATE';
-- columns: s.k > t.k; s.p > t.a
-- case: OUTPUT INTO a table variable (tsql)
DECLARE @gone TABLE (k INT, v INT)
DELETE FROM s OUTPUT deleted.k, deleted.v INTO @gone WHERE old = 1
INSERT INTO t (k, w) OUTPUT inserted.w INTO log (x) SELECT k, v FROM @gone
-- columns: s.k > t.k; s.v > t.w; t.w > log.x
-- case: views with column lists and options (redshift)
CREATE OR REPLACE VIEW v (a, b) AS SELECT p, q FROM s WITH NO SCHEMA BINDING;
CREATE TABLE t DISTKEY (a) SORTKEY (b) AS (SELECT * FROM v);
CREATE MATERIALIZED VIEW m AUTO REFRESH YES AS SELECT a FROM t
-- columns: s.p > v.a; s.q > v.b; v.a > t.a; v.b > t.b; t.a > m.a
-- case: dynamic tables, streams, swaps and clones (snowflake)
CREATE TABLE s (p INT);
CREATE STREAM st ON TABLE s APPEND_ONLY = TRUE;
CREATE OR REPLACE DYNAMIC TABLE d (a COMMENT 'x') TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT p FROM st;
CREATE TRANSIENT TABLE c CLONE d AT (OFFSET => -60);
CREATE TABLE l LIKE d;
ALTER TABLE c SWAP WITH l;
CREATE SECURE VIEW v COPY GRANTS COMMENT = 'y' AS SELECT * FROM d
-- columns: s.p > st.p; st.p > d.a; d.a > c.a v.a; c.a > l.a; l.a > c.a
-- tables: s > st; st > d; d > c l v; c > l; l > c
-- case: LIKE gives columns and no values (postgres)
CREATE TABLE s (a int, b int);
CREATE TABLE t (LIKE s INCLUDING ALL);
INSERT INTO t SELECT p, q FROM u
-- columns: u.p > t.a; u.q > t.b
-- tables: s u > t
-- case: build, then rename (postgres)
CREATE TABLE m.t_new AS SELECT a FROM s;
DROP TABLE IF EXISTS m.t;
ALTER TABLE m.t_new RENAME TO t
-- columns: s.a > m.t_new.a; m.t_new.a > m.t.a
-- case: a column added later is in the star (postgres)
CREATE TABLE t AS SELECT a FROM s;
ALTER TABLE t ADD COLUMN b int;
UPDATE t SET b = u.q FROM u;
CREATE TABLE v AS SELECT * FROM t
-- columns: s.a > t.a; u.q > t.b; t.a > v.a; t.b > v.b
-- case: a work table made twice (ansi)
CREATE TABLE w AS SELECT a, b FROM s; INSERT INTO x (p, q) SELECT * FROM w; DROP TABLE w;
CREATE TABLE w AS SELECT c FROM u; INSERT INTO y (r) SELECT * FROM w
-- columns: s.a > w.a; s.b > w.b; w.a > x.p; w.b > x.q; u.c > w.c; w.c > y.r
-- case: two tables that feed each other (databricks)
MERGE INTO dim USING stage ON dim.k = stage.k WHEN NOT MATCHED THEN INSERT *;
CREATE TABLE stage AS SELECT s.k, dim.old FROM s LEFT JOIN dim ON dim.k = s.k
-- columns: s.k > stage.k; dim.old > stage.old; stage.k > dim.k; stage.old > dim.old
-- case: Fabric's CTAS and clone (fabric)
CREATE TABLE dbo.t WITH (DISTRIBUTION = HASH(a)) AS SELECT a FROM Other.dbo.s OPTION (LABEL = 'x');
CREATE TABLE dbo.c AS CLONE OF dbo.t;
-- columns: other.dbo.s.a > dbo.t.a; dbo.t.a > dbo.c.a
-- case: a materialized lake view (spark)
CREATE MATERIALIZED LAKE VIEW IF NOT EXISTS silver.v (CONSTRAINT c CHECK (b > 0) ON MISMATCH DROP) PARTITIONED BY (a) COMMENT "x" TBLPROPERTIES ("k" = "v") AS SELECT a, p + 1 AS b FROM bronze.s
-- columns: bronze.s.a > silver.v.a; bronze.s.p > silver.v.b
-- case: a pipeline (databricks)
CREATE OR REFRESH STREAMING LIVE TABLE raw AS SELECT id, v, op, ts FROM cloud_files('/in/', 'json');
CREATE TEMPORARY STREAMING LIVE VIEW clean (CONSTRAINT ok EXPECT (id IS NOT NULL) ON VIOLATION DROP ROW) AS SELECT * FROM STREAM(LIVE.raw);
CREATE OR REFRESH STREAMING TABLE cur;
APPLY CHANGES INTO LIVE.cur FROM STREAM(LIVE.clean) KEYS (id) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY ts COLUMNS * EXCEPT (op, ts);
CREATE FLOW f AS AUTO CDC INTO hist FROM STREAM raw KEYS (id) SEQUENCE BY ts COLUMNS id, v STORED AS SCD TYPE 2;
CREATE FLOW g AS INSERT INTO more BY NAME SELECT v FROM STREAM(raw);
CREATE OR REFRESH MATERIALIZED VIEW m AS SELECT sum(v) AS v FROM LIVE.cur
-- columns: file:/in.id > raw.id; file:/in.v > raw.v; file:/in.op > raw.op; file:/in.ts > raw.ts
-- columns: raw.id > cur.id hist.id; raw.v > cur.v hist.v more.v; raw.ts > hist.__start_at hist.__end_at; cur.v > m.v
-- case: a table with its own flow, and a temporary view that another file may read (databricks)
CREATE OR REFRESH STREAMING TABLE t FLOW AUTO CDC FROM STREAM(s) KEYS (id) SEQUENCE BY ts COLUMNS (id, v);
CREATE TEMPORARY LIVE VIEW w AS SELECT v FROM LIVE.t
-- columns: s.id > t.id; s.v > t.v; t.v > w.v
-- case: USE completes names (snowflake)
USE DATABASE d; USE SCHEMA m; USE WAREHOUSE w;
CREATE TABLE t AS SELECT a FROM r.s
-- columns: d.r.s.a > d.m.t.a
-- case: IDENTIFIER and variables (databricks)
DECLARE VARIABLE src STRING DEFAULT 'r.s';
SET env = dev;
CREATE TABLE IDENTIFIER('m' || '.t') AS SELECT IDENTIFIER('a') FROM IDENTIFIER(src) WHERE d > :since;
CREATE TABLE ${env}.u AS SELECT a FROM m.t
-- columns: r.s.a > m.t.a; m.t.a > dev.u.a
-- case: parameters stay visible (databricks)
INSERT INTO ${target.db}.t SELECT a FROM IDENTIFIER(:cat || '.s') WHERE d > ${since}
-- columns: ${cat}.s.a > ${target.db}.t.a
-- filters: ${cat}.s.d
-- warnings: unresolved-parameter
-- case: sqlcmd variables (tsql)
:setvar Src Staging
INSERT INTO t (a) SELECT p FROM [$(Src)].dbo.s
-- columns: staging.dbo.s.p > t.a
-- case: WITH NO DATA (postgres)
CREATE MATERIALIZED VIEW m AS SELECT a FROM s WITH NO DATA;
CREATE TABLE t AS SELECT a FROM s WITH NO DATA
-- columns: s.a > m.a
-- tables: s > m t
-- case: ON DUPLICATE KEY with a subquery's or a row's alias (mysql)
INSERT INTO t (k) SELECT d.k FROM (SELECT k, v FROM s) AS d ON DUPLICATE KEY UPDATE a = d.v;
INSERT INTO u (k) VALUES ((SELECT max(k) FROM s)) AS new (m) ON DUPLICATE KEY UPDATE b = new.m
-- columns: s.k > t.k u.k u.b; s.v > t.a
-- case: a metric view (detected)
CREATE OR REPLACE VIEW m WITH METRICS LANGUAGE YAML AS $$
version: 1.1
comment: The shop's sales from all tills
source: g.sales
filter: paid
joins:
  - name: buyer
    source: g.buyers
    on: source.buyer_id = buyer.id
    joins: [{name: land, source: SELECT * FROM g.lands, using: [code]}]
dimensions:
  - {name: land, expr: buyer.land.name}
measures:
  - {name: revenue, expr: SUM(amount)}
  - {name: each, expr: MEASURE(revenue) / COUNT(DISTINCT buyer.id)}
$$
-- columns: g.sales.amount > m.revenue m.each; g.buyers.id > m.each; g.lands.name > m.land
-- filters: g.sales.paid g.sales.buyer_id g.buyers.code g.lands.code
-- case: WITH in front of Hive's FROM (hive)
WITH c AS (SELECT a, b FROM s) FROM c INSERT OVERWRITE TABLE x SELECT a INSERT OVERWRITE TABLE y SELECT e LATERAL VIEW explode(b) v AS e
-- columns: s.a > x.a; s.b > y.e
-- case: a bare column after ON DUPLICATE KEY may be the query's (mysql)
INSERT INTO t (a, b) SELECT x, y FROM s ON DUPLICATE KEY UPDATE b = b + z
-- columns: s.x > t.a; s.y t.b s.z? t.z? > t.b
-- warnings: ambiguous-column
