-- case: temporary tables are local to their procedure (tsql)
CREATE PROC one AS
SELECT a INTO #w FROM s
INSERT INTO x (p) SELECT a FROM #w
GO
CREATE OR ALTER PROCEDURE two @d AS date, @n int = 1 OUTPUT WITH EXECUTE AS OWNER AS
SET NOCOUNT ON
IF OBJECT_ID('tempdb..#w') IS NOT NULL DROP TABLE #w
SELECT b AS a INTO #w FROM u WHERE d > @d
INSERT INTO y (p) SELECT #w.a FROM #w
GO
-- columns: s.a > x.p; u.b > y.p
-- case: a temporary table is read as it stands at the time (tsql)
CREATE TABLE #w (id INT IDENTITY, k INT, v INT)
INSERT #w SELECT k, a FROM s
INSERT x (v) SELECT v FROM #w
UPDATE w SET v = u.b FROM #w w JOIN u ON u.k = w.k
INSERT y (v) SELECT v FROM #w
TRUNCATE TABLE #w
INSERT #w (v) SELECT c FROM r
INSERT z (v) SELECT v FROM #w
-- columns: s.a > x.v y.v; u.b > y.v; r.c > z.v
-- case: both arms of a branch fill a temporary table (tsql)
IF EXISTS (SELECT 1 FROM flags) BEGIN SELECT a AS v INTO #w FROM s END
ELSE IF @x = 2 SELECT b AS v INTO #w FROM u
ELSE BEGIN SELECT CASE WHEN c > 0 THEN c ELSE 0 END AS v INTO #w FROM r; END;
INSERT INTO t (v) SELECT v FROM #w
-- columns: s.a u.b r.c > t.v
-- case: TRY, CATCH, transactions and labels (tsql)
BEGIN TRY
  BEGIN TRAN
  again: INSERT INTO t (a) SELECT p FROM s ORDER BY p OFFSET 0 ROWS FETCH NEXT 5 ROWS ONLY
  IF @@ROWCOUNT > 0 GOTO again
  COMMIT TRAN
END TRY
BEGIN CATCH
  ROLLBACK
  PRINT 'it''s gone wrong'
  INSERT INTO log (m, n) SELECT ERROR_MESSAGE(), max(p) FROM s;
  THROW
END CATCH
UPDATE u SET b = t.a FROM t
-- columns: s.p > t.a log.n; t.a > u.b
-- case: variables carry their inputs (tsql)
DECLARE @rate decimal(9, 2) = (SELECT max(r) FROM fx), @a int, @b int, @since date
SELECT TOP 1 @a = x, @b = y FROM cfg ORDER BY id
SET @b += @rate
SELECT @since = max(ts) FROM marks
INSERT INTO t (p, q, r) SELECT v * @rate, @a, @b FROM s WHERE d > @since
-- columns: s.v fx.r > t.p; cfg.x > t.q; cfg.y fx.r > t.r
-- tables: s fx cfg marks > t
-- case: a cursor, and a loop that feeds its own start (tsql)
DECLARE c CURSOR LOCAL FAST_FORWARD FOR SELECT a, b FROM s
DECLARE @a int, @b int, @before int
OPEN c
FETCH NEXT FROM c INTO @a, @b
WHILE @@FETCH_STATUS = 0
BEGIN
  INSERT INTO t (p, q) VALUES (@a, @before)
  SET @before = @b
  FETCH NEXT FROM c INTO @a, @b
END
CLOSE c DEALLOCATE c
-- columns: s.a > t.p; s.b > t.q
-- case: dynamic SQL from literals (tsql)
DECLARE @t sysname = 's', @sql nvarchar(max)
SET @sql = N'INSERT INTO x (p) SELECT a FROM ' + QUOTENAME(@t)
SET @sql += ' WHERE ok = 1'
EXEC sp_executesql @sql
IF @full = 1 SET @t = 'u'
EXEC ('INSERT INTO y (p) SELECT b FROM ' + @t)
-- columns: s.a > x.p; s.b u.b > y.p
-- case: dynamic SQL with an unknown table (tsql)
CREATE PROCEDURE p @t sysname AS
EXEC ('INSERT INTO x SELECT a FROM ' + @t)
INSERT INTO y SELECT b FROM s
-- columns: s.b > y.b
-- warnings: dynamic-sql
-- case: dynamic SQL with an unknown value (tsql)
CREATE PROCEDURE p @d varchar(9) AS EXEC ('INSERT INTO x SELECT a FROM s WHERE d > ''' + @d + '''')
-- columns: s.a > x.a
-- warnings: dynamic-sql
-- case: INSERT from a procedure (tsql)
CREATE PROC rows_of_s AS SELECT a FROM s
GO
INSERT INTO t (p) EXEC rows_of_s
INSERT INTO u (p) EXEC elsewhere 1
INSERT INTO v (p) EXEC ('SELECT b FROM s')
-- columns: s.a > a t.p; s.b > v.p
-- warnings: procedure-result
-- case: functions and triggers (tsql)
CREATE FUNCTION dbo.recent (@d date) RETURNS TABLE AS RETURN (SELECT a FROM s WHERE d > @d)
GO
CREATE FUNCTION dbo.rate (@c int) RETURNS int AS BEGIN DECLARE @r int SELECT @r = r FROM fx WHERE c = @c RETURN @r END
GO
CREATE TRIGGER trg ON t AFTER INSERT, UPDATE AS INSERT INTO log (p) SELECT i.p FROM inserted i
GO
INSERT INTO t (p) SELECT f.a * dbo.rate(1) FROM dbo.recent('2020') f
-- columns: s.a > dbo.recent.a; dbo.recent.a fx.r > t.p; t.p > log.p
-- case: a temporary table of the caller (tsql)
CREATE PROC p AS INSERT INTO t (a) SELECT b FROM #given
-- columns: #given.b > t.a
-- warnings: unknown-temp-table
-- case: PL/pgSQL (postgres)
CREATE OR REPLACE PROCEDURE m.load(since date, INOUT n int) LANGUAGE plpgsql AS $body$
DECLARE
  rate numeric := (SELECT max(r) FROM fx);
  rec record; lo int; hi int;
BEGIN
  SELECT min(a), max(b) INTO STRICT lo, hi FROM bounds;
  CREATE TEMP TABLE w ON COMMIT DROP AS SELECT k, v FROM s WHERE d > since;
  <<rows>>
  FOR rec IN SELECT k, v * rate AS v FROM w LOOP
    IF rec.v > 0 THEN INSERT INTO t (k, v) VALUES (rec.k, rec.v);
    ELSIF rec.v < 0 THEN CONTINUE;
    ELSE INSERT INTO u (x) VALUES (hi);
    END IF;
  END LOOP rows;
  GET DIAGNOSTICS n = ROW_COUNT;
  EXECUTE format('INSERT INTO %I (y) SELECT k FROM %s', 'z', 's');
EXCEPTION WHEN others THEN RAISE NOTICE 'failed'; INSERT INTO log (x) SELECT lo;
END $body$;
INSERT INTO last SELECT k FROM w;
-- columns: s.k > t.k z.y; s.v fx.r > t.v; bounds.b > u.x; bounds.a > log.x; w.k > last.k
-- tables: s fx > t; s > z; bounds > u log; w > last
-- case: DO, and functions that give rows (postgres)
DO $$ BEGIN FOR i IN 1..3 LOOP INSERT INTO t (a, n) SELECT p, i FROM s; END LOOP; END $$;
CREATE FUNCTION f(x int) RETURNS TABLE (b int) AS $$ SELECT p FROM s WHERE k = x $$ LANGUAGE sql;
CREATE FUNCTION g() RETURNS SETOF s AS $$ BEGIN RETURN QUERY SELECT q FROM s; END; $$ LANGUAGE plpgsql;
CREATE TABLE u AS SELECT * FROM f(1)
-- columns: s.p > t.a f.b; s.q > g.q; f.b > u.b
-- case: a package (oracle)
CREATE OR REPLACE PACKAGE etl AS PROCEDURE run(d DATE); END etl;
/
CREATE OR REPLACE PACKAGE BODY etl AS
  g_rate NUMBER := 1;
  PROCEDURE run(d IN DATE) IS
    CURSOR c (lo NUMBER) IS SELECT a, b FROM s WHERE k > lo AND dt > d;
    TYPE rows_t IS TABLE OF c%ROWTYPE;
    l rows_t; v s.a%TYPE;
  BEGIN
    FOR r IN c(1) LOOP INSERT INTO t (p) VALUES (r.a * g_rate); END LOOP;
    OPEN c(2); FETCH c BULK COLLECT INTO l LIMIT 100; CLOSE c;
    FORALL i IN 1 .. l.COUNT INSERT INTO u (q) VALUES (l(i).b);
    SELECT max(z) INTO v FROM w;
    v := v + 1;
    CASE WHEN v > 1 THEN UPDATE x SET y = v; ELSE NULL; END CASE;
    dbms_output.put_line('done');
    EXECUTE IMMEDIATE q'[INSERT INTO dyn (p) SELECT a FROM s WHERE n = 'x']';
  EXCEPTION WHEN OTHERS THEN ROLLBACK; RAISE;
  END run;
END etl;
/
BEGIN etl.run(SYSDATE); END;
/
-- columns: s.a > t.p dyn.p; s.b > u.q; w.z > x.y
-- case: a row trigger (oracle)
CREATE OR REPLACE TRIGGER trg AFTER UPDATE OF a ON s FOR EACH ROW
BEGIN INSERT INTO log (p, q) VALUES (:new.a, :old.b); END;
/
-- columns: s.a > log.p; s.b > log.q
-- case: Snowflake Scripting (snowflake)
CREATE OR REPLACE PROCEDURE p(d DATE) RETURNS STRING LANGUAGE SQL EXECUTE AS CALLER AS $$
DECLARE top INT; c CURSOR FOR SELECT a FROM s;
BEGIN
  SELECT max(z) INTO :top FROM w;
  LET name STRING := 'u';
  CREATE TEMPORARY TABLE tmp AS SELECT b FROM IDENTIFIER(:name) WHERE dt > :d;
  IF (top > 0) THEN INSERT INTO t (p, q) SELECT b, :top FROM tmp; END IF;
  FOR r IN c DO LET v := r.a; INSERT INTO x (y) VALUES (:v); END FOR;
  RETURN 'ok';
END; $$;
SET tbl = 's';
CREATE TASK nightly WAREHOUSE = w SCHEDULE = '5 MINUTE' AS INSERT INTO n (a) SELECT a FROM IDENTIFIER($tbl);
CREATE PROCEDURE js() RETURNS STRING LANGUAGE JAVASCRIPT AS $$ return "it's"; $$;
-- columns: u.b > t.p; w.z > t.q; s.a > x.y n.a
-- tables: u w > t; s > x n
-- warnings: unsupported-language
-- case: DELIMITER, handlers and loops (mysql)
DELIMITER $$
CREATE DEFINER=`root`@`localhost` PROCEDURE p(IN since DATE)
BEGIN
  DECLARE done, v INT DEFAULT 0;
  DECLARE c CURSOR FOR SELECT a FROM s WHERE d > since;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = 1;
  OPEN c;
  reading: LOOP
    FETCH c INTO v;
    IF done THEN LEAVE reading; END IF;
    INSERT INTO t (p) VALUES (IF(v > 0, v, 0));
  END LOOP reading;
  REPEAT SET v = v - 1; UNTIL v < 0 END REPEAT;
  SELECT max(b), min(c) INTO @hi, @lo FROM u;
  SET @q = CONCAT('INSERT INTO x (y) SELECT @lo + a FROM ', 's');
  PREPARE st FROM @q; EXECUTE st; DEALLOCATE PREPARE st;
END$$
CREATE TRIGGER trg AFTER INSERT ON t FOR EACH ROW INSERT INTO log (p) VALUES (NEW.p)$$
DELIMITER ;
CALL p('2020-01-01');
-- columns: s.a > t.p x.y; u.c > x.y; t.p > log.p
-- case: BigQuery scripting (bigquery)
DECLARE lo, hi INT64;
SET (lo, hi) = (SELECT AS STRUCT min(a), max(b) FROM d.w);
CREATE TEMP FUNCTION twice(x INT64) AS (x * 2);
CREATE OR REPLACE PROCEDURE `p.d.load`(n INT64) OPTIONS (strict_mode = false)
BEGIN
  FOR r IN (SELECT k FROM d.s) DO INSERT d.t (k, h) VALUES (r.k, hi); END FOR;
  WHILE n > 0 DO INSERT d.u (v) SELECT twice(v) FROM d.s; SET n = n - 1; END WHILE;
  BEGIN TRANSACTION;
  EXECUTE IMMEDIATE FORMAT("""INSERT d.x (v) SELECT v FROM %s""", 'd.s');
  COMMIT TRANSACTION;
EXCEPTION WHEN ERROR THEN ROLLBACK TRANSACTION;
END;
-- columns: d.s.k > d.t.k; d.w.b > d.t.h; d.s.v > d.u.v d.x.v
-- case: temporary views (spark)
CREATE OR REPLACE TEMP VIEW v AS SELECT a, b FROM s;
CREATE OR REPLACE TEMP VIEW v AS SELECT a + b AS c FROM v;
CREATE GLOBAL TEMPORARY VIEW g (d) AS SELECT c FROM v;
CACHE TABLE h AS SELECT d FROM global_temp.g;
CREATE TABLE t AS SELECT * FROM h;
OPTIMIZE t ZORDER BY (d); GRANT SELECT ON TABLE t TO everyone
-- columns: s.a s.b > t.d
-- case: a missing semicolon (ansi)
CREATE TABLE a (x INT)
CREATE TABLE b AS SELECT * FROM a
INSERT INTO c SELECT x FROM b
-- columns: a.x > b.x; b.x > c.x
-- case: a broken statement keeps its tables (ansi)
CREATE TABLE a AS SELECT x FROM s;
CREATE TABLE b AS WITH c AS (SELECT 1 FROM u) SELECT x +* , extract(day FROM d) FROM a JOIN c ON WHERE;
CREATE TABLE d AS SELECT x FROM a
-- columns: s.x > a.x; a.x > d.x
-- tables: s > a; a u > b; a > d
-- warnings: unreadable-statement
-- case: an unclosed bracket or quote costs one statement (ansi)
INSERT INTO a SELECT coalesce(x, 1 FROM s;
INSERT INTO b SELECT 'oops FROM s;
INSERT INTO c SELECT x, 'fine' AS y FROM s;
-- columns: s.x > c.x
-- tables: s > a b c
-- warnings: unreadable-statement unclosed-quote
-- case: a lost END costs nothing after GO (tsql)
CREATE PROC p AS BEGIN IF 1 = 1 BEGIN INSERT INTO a SELECT x FROM s END
GO
INSERT INTO b SELECT y FROM s
-- columns: s.x > a.x; s.y > b.y
-- case: text after AS is no table (ansi)
CREATE TABLE z AS SELCT 1;
INSERT INTO b SELECT y FROM u
-- columns: u.y > b.y
-- warnings: unreadable-statement
-- case: a mistyped first word (ansi)
SELEC x FROM s;
INSERT INTO b SELECT y FROM u
-- columns: u.y > b.y
-- warnings: unreadable-statement
-- case: a trigger function (postgres)
CREATE FUNCTION audit() RETURNS trigger AS $$ BEGIN INSERT INTO log (p) VALUES (NEW.a); RETURN NEW; END $$ LANGUAGE plpgsql;
CREATE TRIGGER trg AFTER INSERT OR UPDATE ON s FOR EACH ROW EXECUTE FUNCTION audit();
-- columns: s.a > log.p
-- case: psql's own commands (detected)
\echo it's loading
\copy t (a) FROM 'in/t.csv' CSV HEADER
INSERT INTO u SELECT a FROM t;
-- columns: file:in/t.csv.a > t.a; t.a > u.a
-- case: RESULT_SCAN reads the statement just before it (snowflake)
SELECT a FROM s;
CREATE TABLE t AS SELECT a FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
SHOW TABLES;
CREATE TABLE u AS SELECT a FROM TABLE(RESULT_SCAN(-1))
-- columns: s.a > a t.a
-- warnings: outside-source
-- case: templates of Snowflake's clients (detected)
USE ROLE <% role %>; CREATE IMAGE REPOSITORY images;
INSERT INTO &{db}.m.t SELECT a, $label AS b FROM <%src%>.r.s
-- columns: <%src%>.r.s.a > &{db}.m.t.a
-- warnings: unresolved-parameter
-- case: a known column wins over a variable of its name (bigquery)
DECLARE d DATE DEFAULT (SELECT max(x) FROM w);
CREATE TABLE s (d DATE);
CREATE TABLE t AS SELECT d FROM s
-- columns: s.d > t.d
-- tables: s w > t
-- case: a view that starts with WITH, hints, and statements that end in ALL (tsql)
CREATE VIEW v AS WITH c AS (SELECT a FROM s WITH (INDEX = ix)) SELECT a FROM c UNION ALL SELECT b FROM u
GO
ALTER INDEX ix ON s REBUILD PARTITION = ALL WITH (DATA_COMPRESSION = PAGE)
ALTER TABLE t NOCHECK CONSTRAINT ALL
INSERT INTO t (p) SELECT a FROM v OPTION (USE HINT ('DISALLOW_BATCH_MODE'))
GO
CREATE PROC p WITH NATIVE_COMPILATION AS BEGIN ATOMIC WITH (TRANSACTION ISOLATION LEVEL = SNAPSHOT) DELETE FROM w WHERE k IN (SELECT p FROM t) END
-- columns: s.a u.b > v.a; v.a > t.p
-- tables: s u > v; v > t; t > w
-- case: SQL*Plus commands end with their line (detected)
rem it's the nightly load
SET PAGESIZE 100
@@setup.sql
CONNECT etl/&pw@db
INSERT INTO t (p) SELECT a FROM s;
-- columns: s.a > t.p
-- case: two writes in a cycle share a temporary table whose source gains a column (postgres)
CREATE TABLE seed (k int);
CREATE TEMP TABLE w AS SELECT * FROM a;
CREATE TABLE b AS SELECT * FROM w;
CREATE TABLE a AS SELECT k FROM seed WHERE k IN (SELECT k FROM b);
CREATE TABLE c AS SELECT * FROM w;
-- columns: seed.k > a.k; a.k > b.k c.k
-- tables: seed b > a; a > b c
-- case: a record's field is assigned with = (postgres)
CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ DECLARE r my_type; BEGIN r.total = (SELECT sum(amt) FROM src); INSERT INTO t (a) VALUES (r.total); END $$;
-- columns: src.amt > t.a
-- case: a scalar function in FROM is no table (postgres)
CREATE FUNCTION s.f(x int) RETURNS int AS $$ SELECT max(n) + x FROM src $$ LANGUAGE sql;
CREATE FUNCTION s.g(x int) RETURNS int AS $$ BEGIN RETURN x; END $$ LANGUAGE plpgsql;
CREATE TABLE t AS SELECT f.v FROM s.f(1) AS f(v), s.g(2);
-- columns: src.n > t.v
-- case: a body in tagged dollar quotes (detected)
CREATE FUNCTION f(x integer) RETURNS numeric AS
$BODY$
 SELECT sum(amt) FROM src;
$BODY$
LANGUAGE sql;
INSERT INTO t (a) SELECT f(1);
-- columns: src.amt > t.a
-- case: dynamic SQL that plainly moves no data (postgres)
CREATE PROCEDURE p(r text) LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'GRANT USAGE ON SCHEMA s TO ' || r; INSERT INTO t (a) SELECT b FROM s; END $$;
-- columns: s.b > t.a
