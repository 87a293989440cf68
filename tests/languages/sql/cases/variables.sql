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
-- case: a result set and a Snowflake block without quotes (snowflake)
DECLARE res RESULTSET DEFAULT (SELECT a FROM s); c CURSOR FOR res;
BEGIN FOR r IN c DO INSERT INTO t (p) VALUES (r.a); END FOR; END;
EXECUTE IMMEDIATE $$ BEGIN INSERT INTO u SELECT b FROM s; END; $$;
-- columns: s.a > t.p; s.b > u.b
-- case: a cursor's FOR UPDATE, and WHERE CURRENT OF (postgres)
CREATE PROCEDURE p() AS $$ DECLARE c CURSOR FOR SELECT a FROM s FOR UPDATE; v int;
BEGIN OPEN c; LOOP FETCH c INTO v; EXIT WHEN NOT FOUND; UPDATE t SET b = v WHERE CURRENT OF c; END LOOP; END $$ LANGUAGE plpgsql
-- columns: s.a > t.b
-- case: variables that a SELECT sets feed its other items (mysql)
INSERT INTO t (a, b, c, d) SELECT @last := @this, @this := day, @last + 1, @n := @n + 1 FROM s, (SELECT @n := 0) i;
SET @this = NULL;
INSERT INTO u (a, b) SELECT @this, x FROM r
-- columns: s.day > t.a t.b t.c; r.x > u.b
-- case: variables set inside CASE and IF (mysql)
CREATE TABLE t AS SELECT CASE WHEN k = 1 THEN @p := CASE WHEN j THEN @q := a END ELSE @p := NULL END AS x,
  IF(m, @r := b, 0) AS y, @p AS p, @r AS r FROM s
-- columns: s.k s.j s.a > t.x; s.m s.b > t.y; s.j s.a > t.p; s.b > t.r
-- case: variables carry their inputs (tsql)
DECLARE @rate decimal(9, 2) = (SELECT max(r) FROM fx), @a int, @b int, @since date
SELECT TOP 1 @a = x, @b = y FROM cfg ORDER BY id
SET @b += @rate
SELECT @since = max(ts) FROM marks
INSERT INTO t (p, q, r) SELECT v * @rate, @a, @b FROM s WHERE d > @since
-- columns: s.v fx.r > t.p; cfg.x > t.q; cfg.y fx.r > t.r
-- tables: s fx cfg marks > t
-- case: a known column wins over a variable of its name (bigquery)
DECLARE d DATE DEFAULT (SELECT max(x) FROM w);
CREATE TABLE s (d DATE);
CREATE TABLE t AS SELECT d FROM s
-- columns: s.d > t.d
-- tables: s w > t
-- case: a record's field is assigned with = (postgres)
CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ DECLARE r my_type; BEGIN r.total = (SELECT sum(amt) FROM src); INSERT INTO t (a) VALUES (r.total); END $$;
-- columns: src.amt > t.a
