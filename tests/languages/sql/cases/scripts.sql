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
-- case: INSERT from a procedure (tsql)
CREATE PROC rows_of_s AS SELECT a FROM s
GO
INSERT INTO t (p) EXEC rows_of_s
INSERT INTO u (p) EXEC elsewhere 1
INSERT INTO v (p) EXEC ('SELECT b FROM s')
-- columns: s.a > a t.p; s.b > v.p
-- warnings: missing-routine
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
-- case: a missing semicolon (ansi)
CREATE TABLE a (x INT)
CREATE TABLE b AS SELECT * FROM a
INSERT INTO c SELECT x FROM b
-- columns: a.x > b.x; b.x > c.x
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
-- warnings: missing-script
-- case: two writes in a cycle share a temporary table whose source gains a column (postgres)
CREATE TABLE seed (k int);
CREATE TEMP TABLE w AS SELECT * FROM a;
CREATE TABLE b AS SELECT * FROM w;
CREATE TABLE a AS SELECT k FROM seed WHERE k IN (SELECT k FROM b);
CREATE TABLE c AS SELECT * FROM w;
-- columns: seed.k > a.k; a.k > b.k c.k
-- tables: seed b > a; a > b c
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
-- case: Spark's scripting (databricks)
BEGIN
  DECLARE top INT DEFAULT 0;
  SET top = (SELECT max(a) FROM s);
  FOR r AS SELECT b FROM u DO INSERT INTO t (p, q) VALUES (r.b, top); END FOR;
END
-- columns: u.b > t.p; s.a > t.q
-- case: a condition that ends a loop reads a table (oracle)
BEGIN LOOP EXIT WHEN 1 = 1; INSERT INTO t (p) SELECT a FROM s; END LOOP; END;
-- columns: s.a > t.p
-- case: a CASE statement and nested blocks (mysql)
CREATE PROCEDURE p(n INT) BEGIN
  CASE n WHEN 1 THEN BEGIN INSERT INTO t (p) SELECT a FROM s; END; ELSE INSERT INTO t (p) SELECT CASE WHEN b THEN c END FROM s; END CASE;
  l: WHILE n > 0 DO SET n = n - 1; END WHILE l;
  INSERT INTO u SELECT p FROM t;
END
-- columns: s.a s.b s.c > t.p; t.p > u.p
-- case: UPDATEs without semicolons (detected)
update core.t set a = b where k = 1
update core.u
set c = d
-- columns: core.t.b > core.t.a; core.u.d > core.u.c
-- case: an UPDATE on its own line that starts no statement (mysql)
CREATE TABLE t (a int, b int REFERENCES u (k) ON
UPDATE SET NULL);
INSERT INTO t (a) SELECT a FROM s ON DUPLICATE KEY
UPDATE b = s.b
-- columns: s.a > t.a; s.b > t.b
-- case: cells pasted with their first line (databricks)
%sql
USE CATALOG c;
CREATE TABLE d.t AS SELECT a
% b AS r FROM d.s
%%sql CREATE TABLE d.u AS SELECT a FROM d.s
-- columns: c.d.s.a c.d.s.b > c.d.t.r; c.d.s.a > c.d.u.a
