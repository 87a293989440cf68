-- case: BigQuery's options, wildcards and snapshots (bigquery)
CREATE OR REPLACE TABLE my-proj.d.t PARTITION BY DATE(ts) CLUSTER BY a OPTIONS (description = 'x') AS SELECT a, ts FROM `my-proj.d.day_*` WHERE _TABLE_SUFFIX > '2020';
CREATE SNAPSHOT TABLE d.snap CLONE my-proj.d.t FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP();
CREATE TABLE FUNCTION d.f(n INT64) AS SELECT a FROM d.snap WHERE a > n
-- columns: my-proj.d.day_*.a > my-proj.d.t.a; my-proj.d.day_*.ts > my-proj.d.t.ts; my-proj.d.t.a > d.snap.a; my-proj.d.t.ts > d.snap.ts; d.snap.a > d.f.a
-- case: time travel, changes and a deep clone (databricks)
CREATE TABLE t AS SELECT a FROM s VERSION AS OF 3 UNION ALL SELECT b FROM table_changes('db.u', 2);
CREATE OR REPLACE TABLE c DEEP CLONE t VERSION AS OF 1;
CREATE TABLE k USING DELTA COMMENT 'as select' TBLPROPERTIES ('a' = 'b') SELECT a FROM c
-- columns: s.a db.u.b > t.a; t.a > c.a; c.a > k.a
-- case: a materialized view that fills another table (clickhouse)
CREATE MATERIALIZED VIEW mv TO db.t AS SELECT a, sumState(b) AS b FROM db.s GROUP BY a
-- columns: db.s.a > db.t.a; db.s.b > db.t.b
-- case: a child table starts with its parent's columns (postgres)
CREATE TABLE p (a int); CREATE TABLE c (x int) INHERITS (p);
INSERT INTO c SELECT m, n FROM s
-- columns: s.m > c.a; s.n > c.x; c.a > p.a
-- tables: s p > c; c > p
-- case: an unknown object with a warehouse is no warehouse (snowflake)
CREATE ALERT a WAREHOUSE = w SCHEDULE = '1 minute' IF (EXISTS (SELECT 1 FROM s)) THEN INSERT INTO t SELECT a FROM s
-- warnings: unreadable-statement
-- case: tables whose location is a placeholder stay apart (spark)
CREATE TABLE a (x int) LOCATION '${location}'; CREATE TABLE b (y int) LOCATION '${location}';
INSERT INTO a SELECT p FROM s; INSERT INTO b SELECT q FROM s
-- columns: s.p > a.x; s.q > b.y
-- case: a stream has columns of its own (snowflake)
CREATE TABLE s (a int); CREATE STREAM st ON TABLE s;
INSERT INTO t (a) SELECT a FROM st WHERE METADATA$ACTION = 'INSERT'
-- columns: s.a > st.a; st.a > t.a
-- case: a child table's generated column (postgres)
CREATE TABLE p (a int); CREATE TABLE c (y int GENERATED ALWAYS AS (a * 2) STORED) INHERITS (p)
-- columns: c.a > c.y
-- tables: p > c
