-- case: a model's prediction passes columns on and adds one (bigquery)
CREATE TABLE d.s (a INT64, b INT64);
CREATE TABLE d.t AS SELECT a, predicted FROM ML.PREDICT(MODEL d.m, TABLE d.s)
-- columns: d.s.a > d.t.a; d.s.a d.s.b > d.t.predicted
-- case: a function over a table of unknown columns may have added the column (tsql)
INSERT INTO t SELECT c.a FROM CHANGETABLE(CHANGES dbo.s, 0) c JOIN PREDICT(MODEL = @m, DATA = u AS d) WITH (p float) x ON x.k = 1
-- columns: dbo.s.a? > t.a
-- tables: dbo.s u > t
-- warnings: ambiguous-column
-- case: a window function over a table (databricks)
CREATE TABLE t AS SELECT a FROM TABLE(TUMBLE(TABLE s, DESCRIPTOR(at), INTERVAL '1' HOUR))
-- columns: s.a? > t.a
-- warnings: ambiguous-column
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
-- warnings: ambiguous-column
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
-- warnings: ambiguous-column
-- case: WITH ORDINALITY and other columns that the alias leaves unnamed (postgres)
CREATE TABLE t AS SELECT e.x, e.ordinality AS n, f.ordinality AS m, g.value
FROM s CROSS JOIN LATERAL jsonb_array_elements(s.a) WITH ORDINALITY AS e (x),
  jsonb_array_elements(s.b) WITH ORDINALITY f (y), jsonb_each(s.c) g (k)
-- columns: s.a > t.x t.n; s.b > t.m; s.c > t.value
-- case: the nodes of an XML variable (tsql)
DECLARE @doc xml = (SELECT body FROM s)
INSERT INTO t (a) SELECT n.c.value('@a', 'int') FROM @doc.nodes('/r') AS n (c)
-- columns: s.body > t.a
