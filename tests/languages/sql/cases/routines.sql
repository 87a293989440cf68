-- case: a multi-statement table function (tsql)
CREATE FUNCTION dbo.f (@k INT) RETURNS @r TABLE (x INT) AS BEGIN INSERT @r SELECT a FROM s WHERE k = @k; RETURN; END
-- columns: s.a > dbo.f.x
-- case: a DuckDB macro and INSERT from FROM (duckdb)
CREATE MACRO recent(n) AS TABLE SELECT a FROM s LIMIT n;
CREATE MACRO twice(x) AS x * 2;
INSERT OR REPLACE INTO t SELECT twice(a) AS b FROM recent(5);
INSERT INTO u BY NAME FROM t SELECT b
-- columns: s.a > recent.a; recent.a > t.b; t.b > u.b
-- case: RETURN NEXT gives the columns of RETURNS TABLE (postgres)
CREATE FUNCTION f() RETURNS TABLE (a int, b int) AS $$ BEGIN
  SELECT x INTO a FROM s; b := a + 1; RETURN NEXT;
END $$ LANGUAGE plpgsql
-- columns: s.x > f.a f.b
-- case: a function's OUT parameter is its result (postgres)
CREATE FUNCTION f(OUT a int) AS $$ BEGIN SELECT x INTO a FROM s; END $$ LANGUAGE plpgsql;
CREATE TABLE t AS SELECT f() AS v
-- columns: s.x > t.v
-- case: a task's new body (snowflake)
ALTER TASK k SUSPEND; ALTER TASK k MODIFY AS INSERT INTO t (a) SELECT a FROM s;
-- columns: s.a > t.a
-- case: a trigger that asks which columns were set, and ends a conversation (tsql)
CREATE TRIGGER g ON s AFTER UPDATE AS
IF EXISTS (SELECT 1 FROM inserted) AND NOT (UPDATE(a)) BEGIN END CONVERSATION @h; END
ELSE INSERT INTO t (a) SELECT .dbo.f(a) FROM inserted
-- columns: s.a > t.a
-- warnings: missing-routine
-- case: functions and triggers (tsql)
CREATE FUNCTION dbo.recent (@d date) RETURNS TABLE AS RETURN (SELECT a FROM s WHERE d > @d)
GO
CREATE FUNCTION dbo.rate (@c int) RETURNS int AS BEGIN DECLARE @r int SELECT @r = r FROM fx WHERE c = @c RETURN @r END
GO
CREATE TRIGGER trg ON t AFTER INSERT, UPDATE AS INSERT INTO log (p) SELECT i.p FROM inserted i
GO
INSERT INTO t (p) SELECT f.a * dbo.rate(1) FROM dbo.recent('2020') f
-- columns: s.a > dbo.recent.a; dbo.recent.a fx.r > t.p; t.p > log.p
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
-- case: a trigger function (postgres)
CREATE FUNCTION audit() RETURNS trigger AS $$ BEGIN INSERT INTO log (p) VALUES (NEW.a); RETURN NEW; END $$ LANGUAGE plpgsql;
CREATE TRIGGER trg AFTER INSERT OR UPDATE ON s FOR EACH ROW EXECUTE FUNCTION audit();
-- columns: s.a > log.p
