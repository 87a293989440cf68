-- case: arguments by name and position, before the definition (tsql)
CREATE PROC run AS BEGIN DECLARE @s int, @n int SELECT @s = a, @n = b FROM s EXEC put @y = @s, @x = @n END
GO
CREATE PROC put (@x int, @y int = 0) AS INSERT t (p, q) VALUES (@x, @y)
-- columns: s.b > t.p; s.a > t.q
-- case: each call gets its own result back (tsql)
CREATE PROC twice @x int, @y int OUTPUT AS SET @y = @x * 2
GO
DECLARE @a int = (SELECT a FROM s), @b int = (SELECT b FROM s), @c int, @d int
EXEC twice @a, @c OUT
EXEC twice @b, @d OUT
INSERT t (p, q) VALUES (@c, @d)
-- columns: s.a > t.p; s.b > t.q
-- case: a return value is no result set (tsql)
CREATE PROC p AS BEGIN DECLARE @n int = (SELECT max(n) FROM u) SELECT a FROM s RETURN @n END
GO
DECLARE @r int
EXEC @r = p
INSERT t (p) VALUES (@r)
INSERT w (q) EXEC p
-- columns: u.n > t.p; s.a > w.q; s.a > a
-- case: a value is handed on through two procedures (tsql)
CREATE PROC inner_one @v int AS INSERT t (p) VALUES (@v)
GO
CREATE PROC outer_one @w int AS EXEC inner_one @w
GO
DECLARE @a int = (SELECT a FROM s) EXEC outer_one @a
-- columns: s.a > t.p
-- case: a procedure that calls itself (tsql)
CREATE PROC p @v int AS BEGIN INSERT t (p) VALUES (@v) SELECT @v = a FROM s EXEC p @v END
-- columns: s.a > t.p
-- case: a temporary table and a table parameter reach the procedure (tsql)
CREATE PROC fill AS INSERT #work (x) SELECT a FROM s
GO
CREATE PROC store @rows dbo.ids READONLY AS INSERT t (p, q) SELECT w.x, r.y FROM #work w, @rows r
GO
CREATE TABLE #work (x int) DECLARE @mine TABLE (y int) INSERT @mine SELECT b FROM u
EXEC fill
EXEC store @mine
-- columns: s.a > t.p; u.b > t.q
-- case: an argument settles dynamic SQL (tsql)
CREATE PROC copy_from @t sysname AS EXEC ('INSERT INTO t (p) SELECT a FROM ' + @t)
GO
EXEC copy_from 's'
EXEC copy_from @t = 'u'
-- columns: s.a u.a > t.p
-- case: a procedure that no input defines (tsql)
DECLARE @v int EXEC dbo.elsewhere @v OUTPUT
INSERT t (p, q) SELECT @v, b FROM s
-- columns: s.b > t.q
-- warnings: missing-routine
-- case: OUT, IN OUT and named arguments (oracle)
CREATE PACKAGE BODY etl AS
  CURSOR c IS SELECT b FROM u;
  PROCEDURE get(x OUT NUMBER, y IN OUT NUMBER) IS BEGIN OPEN c; FETCH c INTO x; y := y + 1; END;
END;
/
DECLARE m NUMBER; n NUMBER; BEGIN SELECT a INTO n FROM s; etl.get(y => n, x => m); INSERT INTO t (p, q) VALUES (m, n); END;
/
-- columns: u.b > t.p; s.a > t.q
-- case: a cursor that a procedure opens for its caller (oracle)
CREATE PROCEDURE rows_of(c OUT SYS_REFCURSOR) IS BEGIN OPEN c FOR SELECT a FROM s; END;
/
DECLARE k SYS_REFCURSOR; v NUMBER; BEGIN rows_of(k); FETCH k INTO v; INSERT INTO t (p) VALUES (v); END;
/
-- columns: s.a > t.p
-- case: session variables as arguments (mysql)
CREATE PROCEDURE top_of(IN k INT, OUT v INT) BEGIN SELECT max(a) + k INTO v FROM s; END;
SELECT b INTO @k FROM u; CALL top_of(@k, @v); INSERT INTO t (p) VALUES (@v);
-- columns: s.a u.b > t.p
-- case: PERFORM, numbered parameters and INOUT (postgres)
CREATE FUNCTION put(int) RETURNS void AS $$ INSERT INTO t (p) VALUES ($1) $$ LANGUAGE sql;
CREATE PROCEDURE top_of(INOUT v int) LANGUAGE plpgsql AS $$ BEGIN SELECT max(a) INTO v FROM s; END $$;
DO $$ DECLARE n int; BEGIN CALL top_of(n); PERFORM put(n); END $$;
-- columns: s.a > t.p
-- case: a temporary table outlives the function that makes it (postgres)
CREATE PROCEDURE make() LANGUAGE plpgsql AS $$ BEGIN CREATE TEMP TABLE w AS SELECT a FROM s; END $$;
CREATE PROCEDURE keep() LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t (p) SELECT a FROM w; END $$;
CALL make(); CALL keep();
-- columns: s.a > t.p
-- case: the value of CALL, and a table's name as an argument (snowflake)
CREATE PROCEDURE top_of(tab STRING) RETURNS INT LANGUAGE SQL AS $$ DECLARE m INT; BEGIN
  SELECT max(a) INTO :m FROM IDENTIFIER(:tab);
  RETURN m; END $$;
BEGIN LET v INT := 0; CALL top_of('s') INTO :v; INSERT INTO t (p) VALUES (:v); END;
-- columns: s.a > t.p
-- case: an OUT parameter (bigquery)
CREATE PROCEDURE d.top_of(OUT v INT64) BEGIN SET v = (SELECT max(a) FROM d.s); END;
DECLARE n INT64; CALL d.top_of(n); INSERT d.t (p) VALUES (n);
-- columns: d.s.a > d.t.p
-- case: a table function that computes from its argument (tsql)
CREATE FUNCTION dbo.taxed (@net int) RETURNS TABLE AS RETURN SELECT @net * r AS gross FROM fx
GO
INSERT t (p) SELECT g.gross FROM s CROSS APPLY dbo.taxed(s.a) g
-- columns: s.a fx.r > t.p; fx.r > dbo.taxed.gross
-- case: a function in an assignment (tsql)
CREATE FUNCTION dbo.rate () RETURNS int AS BEGIN RETURN (SELECT r FROM fx) END
GO
DECLARE @r int = dbo.rate() INSERT t (p) VALUES (@r)
-- columns: fx.r > t.p
-- case: values after USING (postgres)
DO $$ DECLARE v int; w int; BEGIN SELECT a, b INTO v, w FROM s;
EXECUTE 'INSERT INTO t (p, q) VALUES ($2, $1)' USING v, w; END $$;
-- columns: s.b > t.p; s.a > t.q
-- case: named marks take their values in order (oracle)
DECLARE v NUMBER; BEGIN SELECT a INTO v FROM s; EXECUTE IMMEDIATE 'INSERT INTO t (p, q) VALUES (:x, :y)' USING 1, v; END;
-- columns: s.a > t.q
-- case: a value between quotes, and one by position (tsql)
DECLARE @v int = (SELECT a FROM s)
EXEC ('INSERT t (p) VALUES (''' + @v + ''')')
EXEC sp_executesql N'INSERT t (q) VALUES (@x)', N'@x int', @v
-- columns: s.a > t.p t.q
-- case: a CASE on known texts takes one arm (tsql)
DECLARE @mode varchar(9) = 'full', @sql varchar(99)
SET @sql = 'INSERT t (p) SELECT a FROM ' + CASE WHEN @mode = 'full' THEN 's' ELSE 'u' END EXEC (@sql)
-- columns: s.a > t.p
-- case: a trigger sets a column of its row (mysql)
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.p = NEW.a * 2;
-- columns: t.a > t.p
-- case: fields of a record type, set in any order (oracle)
CREATE TABLE t (k NUMBER, v NUMBER);
DECLARE TYPE pair IS RECORD (x NUMBER, y NUMBER); r pair;
BEGIN SELECT a, b INTO r.y, r.x FROM s; INSERT INTO t VALUES r; END;
-- columns: s.b > t.k; s.a > t.v
-- case: a row takes a query by position, and one field anew (oracle)
CREATE TABLE t (k NUMBER, v NUMBER);
DECLARE r t%ROWTYPE; BEGIN SELECT a, b INTO r FROM s; SELECT c INTO r.k FROM u; UPDATE t SET ROW = r WHERE k = 1; END;
-- columns: u.c > t.k; s.b > t.v
-- case: a collection of rows (oracle)
CREATE TABLE t (k NUMBER, v NUMBER);
DECLARE TYPE many IS TABLE OF t%ROWTYPE INDEX BY PLS_INTEGER; l many;
BEGIN FOR x IN (SELECT a, b FROM s) LOOP l(1).v := x.a; l(1).k := x.b; END LOOP;
FORALL i IN 1 .. l.COUNT INSERT INTO t VALUES l(i); END;
-- columns: s.b > t.k; s.a > t.v
-- case: a table's name as a type (postgres)
CREATE TABLE t (k int, v int);
DO $$ DECLARE r t; x record; BEGIN FOR x IN SELECT a, b FROM s LOOP
r.v := x.a; r.k := x.b; INSERT INTO t VALUES (r.*); END LOOP; END $$;
-- columns: s.b > t.k; s.a > t.v
-- case: a row of a table with no DDL goes by name (oracle)
DECLARE r t%ROWTYPE; BEGIN SELECT a INTO r.v FROM s; INSERT INTO t VALUES r; END;
-- columns: s.a > t.v
-- case: a function that writes is called for each row (postgres)
CREATE FUNCTION put(v text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit (s) VALUES (v); END $$;
CREATE PROCEDURE run() LANGUAGE plpgsql AS $$ BEGIN PERFORM put(p.ssn) FROM people p WHERE p.active; END $$;
-- columns: people.ssn > audit.s
