-- case: a table variable joined and updated through its alias (tsql)
DECLARE @t AS TABLE (k INT PRIMARY KEY, v INT NULL), @n INT = 0;
INSERT @t (k) SELECT k FROM s
UPDATE x SET v = (SELECT sum(q) FROM u WHERE u.k = x.k) FROM @t AS x
INSERT INTO t SELECT x.k, x.v FROM @t x
-- columns: s.k > t.k; u.q > t.v
-- case: MERGE into a temporary table, and SELECT INTO over a union (tsql)
SELECT k, a AS v INTO #w FROM s UNION ALL SELECT k, b FROM u
MERGE #w AS w USING r ON r.k = w.k WHEN MATCHED THEN UPDATE SET v = r.c WHEN NOT MATCHED THEN INSERT VALUES (r.k, r.d);
;WITH c AS (SELECT * FROM #w) SELECT v INTO t FROM c
-- columns: s.a u.b r.c r.d > t.v
-- case: an UPDATE of every row replaces a temporary column (tsql)
SELECT a AS v, b AS w INTO #x FROM s
UPDATE #x SET v = w * 2
ALTER TABLE #x ADD z INT
UPDATE #x SET z = u.c FROM u
SELECT * INTO t FROM #x
-- columns: s.b > t.v t.w; u.c > t.z
-- case: a multi-statement table function (tsql)
CREATE FUNCTION dbo.f (@k INT) RETURNS @r TABLE (x INT) AS BEGIN INSERT @r SELECT a FROM s WHERE k = @k; RETURN; END
-- columns: s.a > dbo.f.x
-- case: string building in SELECT, and sp_executesql with an output (tsql)
DECLARE @m INT, @list NVARCHAR(MAX) = '', @sql NVARCHAR(MAX)
SELECT @list = @list + name + ',' FROM n
SELECT @sql = N'SELECT @out = max(a) FROM ' + N's'
EXEC sys.sp_executesql @sql, N'@out INT OUTPUT', @out = @m OUTPUT
INSERT t (p, q) VALUES (@m, @list)
-- columns: s.a > t.p; n.name > t.q
-- case: names that are keywords (tsql)
INSERT INTO dbo.[Order] ([From], [Select], [End]) SELECT o.[Go], o.Open_, [Begin] FROM dbo."Update" o
-- columns: dbo.update.go > dbo.order.from; dbo.update.open_ > dbo.order.select; dbo.update.begin > dbo.order.end
-- case: columns named like clauses (postgres)
UPDATE t SET output = s.option, comment = s.value FROM s WHERE s.k = t.k;
INSERT INTO u (value, log) SELECT output, start FROM t;
MERGE INTO log USING t ON log.k = t.k WHEN MATCHED THEN UPDATE SET output = log(t.a)
-- columns: s.option > t.output; s.value > t.comment; t.output > u.value; t.start > u.log; t.a > log.output
-- case: a table named like a modifier (ansi)
CREATE TABLE stream AS SELECT a FROM source; CREATE VIEW tag AS SELECT a FROM stream s; INSERT INTO first SELECT a FROM tag
-- columns: source.a > stream.a; stream.a > tag.a; tag.a > first.a
-- case: a variable named like a column that is set (postgres)
DO $$ DECLARE total int; BEGIN
  WITH c AS (SELECT a FROM s) SELECT sum(a) INTO total FROM c;
  UPDATE t SET total_amount = total WHERE id = 1 RETURNING id INTO total;
  INSERT INTO u (x) VALUES (total);
END $$
-- columns: s.a > t.total_amount; t.id > u.x
-- case: FOR over a query in brackets, and a record inserted whole (oracle)
DECLARE r s%ROWTYPE; BEGIN
  FOR x IN (SELECT a, b FROM s) LOOP UPDATE t SET p = x.a WHERE k = x.b; END LOOP;
  SELECT a, b INTO r FROM s WHERE rownum = 1;
  INSERT INTO u VALUES r;
END;
/
-- columns: s.a > t.p u.a; s.b > u.b
-- case: Oracle's outer joins, links and KEEP (oracle)
CREATE MATERIALIZED VIEW m BUILD IMMEDIATE REFRESH FAST ON COMMIT AS
SELECT max(a.x) KEEP (DENSE_RANK FIRST ORDER BY b.d) AS v, listagg(b.n, ',') WITHIN GROUP (ORDER BY b.o) AS l FROM a, b@far b WHERE a.k = b.k(+)
-- columns: a.x b@far.d > m.v; b@far.n b@far.o > m.l
-- case: a result set and a Snowflake block without quotes (snowflake)
DECLARE res RESULTSET DEFAULT (SELECT a FROM s); c CURSOR FOR res;
BEGIN FOR r IN c DO INSERT INTO t (p) VALUES (r.a); END FOR; END;
EXECUTE IMMEDIATE $$ BEGIN INSERT INTO u SELECT b FROM s; END; $$;
-- columns: s.a > t.p; s.b > u.b
-- case: ASOF, time travel, samples and VALUES (snowflake)
CREATE TABLE t AS SELECT a.x, b.y, v.column1 AS z, w.$2 AS w FROM a AT (OFFSET => -60) ASOF JOIN b MATCH_CONDITION (a.ts >= b.ts) ON a.k = b.k, (VALUES (1)) v, (SELECT p, q FROM c SAMPLE (10)) w
-- columns: a.x > t.x; b.y > t.y; c.q > t.w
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
-- case: Spark's scripting (databricks)
BEGIN
  DECLARE top INT DEFAULT 0;
  SET top = (SELECT max(a) FROM s);
  FOR r AS SELECT b FROM u DO INSERT INTO t (p, q) VALUES (r.b, top); END FOR;
END
-- columns: u.b > t.p; s.a > t.q
-- case: WITH in front of Hive's FROM (hive)
WITH c AS (SELECT a, b FROM s) FROM c INSERT OVERWRITE TABLE x SELECT a INSERT OVERWRITE TABLE y SELECT e LATERAL VIEW explode(b) v AS e
-- columns: s.a > x.a; s.b > y.e
-- case: a DuckDB macro and INSERT from FROM (duckdb)
CREATE MACRO recent(n) AS TABLE SELECT a FROM s LIMIT n;
CREATE MACRO twice(x) AS x * 2;
INSERT OR REPLACE INTO t SELECT twice(a) AS b FROM recent(5);
INSERT INTO u BY NAME FROM t SELECT b
-- columns: s.a > recent.a; recent.a > t.b; t.b > u.b
-- case: a cursor's FOR UPDATE, and WHERE CURRENT OF (postgres)
CREATE PROCEDURE p() AS $$ DECLARE c CURSOR FOR SELECT a FROM s FOR UPDATE; v int;
BEGIN OPEN c; LOOP FETCH c INTO v; EXIT WHEN NOT FOUND; UPDATE t SET b = v WHERE CURRENT OF c; END LOOP; END $$ LANGUAGE plpgsql
-- columns: s.a > t.b
-- case: a condition that ends a loop reads a table (oracle)
BEGIN LOOP EXIT WHEN 1 = 1; INSERT INTO t (p) SELECT a FROM s; END LOOP; END;
-- columns: s.a > t.p
-- case: a volatile table (teradata)
CREATE MULTISET VOLATILE TABLE w, NO LOG AS (SEL a FROM s) WITH DATA PRIMARY INDEX (a) ON COMMIT PRESERVE ROWS;
INS INTO t SEL a FROM w
-- columns: s.a > t.a
-- case: a materialized view that fills another table (clickhouse)
CREATE MATERIALIZED VIEW mv TO db.t AS SELECT a, sumState(b) AS b FROM db.s GROUP BY a
-- columns: db.s.a > db.t.a; db.s.b > db.t.b
-- case: MySQL's RENAME and multi-table DELETE (mysql)
RENAME TABLE t TO t_old, t_new TO t;
DELETE a, b FROM a JOIN b ON a.k = b.k JOIN c ON c.k = a.k
-- columns: t.* > t_old.*; t_new.* > t.*
-- tables: t > t_old; t_new > t; c > a b; a > b; b > a
-- case: a CASE statement and nested blocks (mysql)
CREATE PROCEDURE p(n INT) BEGIN
  CASE n WHEN 1 THEN BEGIN INSERT INTO t (p) SELECT a FROM s; END; ELSE INSERT INTO t (p) SELECT CASE WHEN b THEN c END FROM s; END CASE;
  l: WHILE n > 0 DO SET n = n - 1; END WHILE l;
  INSERT INTO u SELECT p FROM t;
END
-- columns: s.a s.b s.c > t.p; t.p > u.p
-- case: a table and a column named out (ansi)
CREATE TABLE t AS WITH c AS (SELECT out, o.out AS b FROM s.out o) SELECT * FROM c out
-- columns: s.out.out > t.out t.b
-- case: a model's prediction passes columns on and adds one (bigquery)
CREATE TABLE d.s (a INT64, b INT64);
CREATE TABLE d.t AS SELECT a, predicted FROM ML.PREDICT(MODEL d.m, TABLE d.s)
-- columns: d.s.a > d.t.a; d.s.a d.s.b > d.t.predicted
-- case: a function over a table of unknown columns may have added the column (tsql)
INSERT INTO t SELECT c.a FROM CHANGETABLE(CHANGES dbo.s, 0) c JOIN PREDICT(MODEL = @m, DATA = u AS d) WITH (p float) x ON x.k = 1
-- columns: dbo.s.a? > t.a
-- tables: dbo.s u > t
-- case: a window function over a table (databricks)
CREATE TABLE t AS SELECT a FROM TABLE(TUMBLE(TABLE s, DESCRIPTOR(at), INTERVAL '1' HOUR))
-- columns: s.a? > t.a
-- case: a table argument after a comma is not lost (bigquery)
CREATE TABLE d.t AS SELECT a FROM d.u, ML.PREDICT(MODEL d.m, TABLE d.s)
-- tables: d.s d.u > d.t
-- warnings: unreadable-statement
-- case: a query in a string (snowflake)
CREATE TABLE t AS SELECT a FROM TABLE(TO_QUERY('SELECT b AS a FROM s'))
-- columns: s.b > t.a
-- case: crosstab (postgres)
CREATE TABLE t AS SELECT x.jan FROM crosstab('SELECT k, v FROM s') AS x(k int, jan int)
-- columns: s.k? s.v? > t.jan
-- case: a built-in function that reads no table (snowflake)
CREATE TABLE t AS SELECT * FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'f'))
-- tables:
-- case: a user's function in a schema named like a built-in family (postgres)
CREATE FUNCTION ml.score(d date) RETURNS TABLE (a int) AS $$ SELECT n FROM src $$ LANGUAGE sql;
CREATE TABLE o AS SELECT a FROM ml.score((SELECT max(d) FROM cal));
-- columns: src.n > ml.score.a; ml.score.a > o.a
-- tables: src > ml.score; ml.score cal > o
-- case: FROM inside EXTRACT leads to no table (snowflake)
CREATE TABLE o AS SELECT extract(year FROM validate(d)) AS y FROM s
-- columns: s.d > o.y
-- case: a user's function keeps its other arguments beside a table (bigquery)
CREATE TABLE d.o AS SELECT a FROM d.f(TABLE d.s, (SELECT max(x) FROM d.cal))
-- columns: d.f.a > d.o.a
-- tables: d.f d.s d.cal > d.o
-- case: crosstab with a query of categories (postgres)
CREATE TABLE t AS SELECT x.jan FROM crosstab('SELECT v FROM s', 'SELECT m FROM cats') AS x(jan int)
-- columns: s.v? cats.m? > t.jan
