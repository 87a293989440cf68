-- case: a column that is called limit (tsql)
UPDATE t SET a = s.a, limit = s.b FROM s WHERE s.k = t.k
-- columns: s.a > t.a; s.b > t.limit
-- case: a setting whose value runs over several lines (databricks)
SET total = coalesce( -- either
  a, b
);
INSERT INTO t SELECT ${total} AS v FROM s
-- columns: s.a s.b > t.v
-- case: a sequence is no column (tsql)
INSERT INTO t (k, j, v) SELECT NEXT VALUE FOR seq.keys, NEXT VALUE FOR other, a FROM s
-- columns: s.a > t.v
-- case: a quoted unit is the unit wherever it stands (databricks)
CREATE TABLE t AS SELECT date_trunc(a, 'day') AS x, datediff(b, day, 'dd') AS y, timestamp_add('hour', n, c) AS z FROM s
-- columns: s.a > t.x; s.b s.day > t.y; s.n s.c > t.z
-- case: a quoted unit last, where the dialect has it first (mysql)
CREATE TABLE t AS SELECT date_trunc(a, 'month') AS x FROM s
-- columns: s.a > t.x
-- case: a line that starts with a JSON operator is no MySQL comment (detected)
CREATE TABLE t AS SELECT "Name" AS n FROM s WHERE data
  #>> '{a}' = 'x'
-- columns: s.name > t.n
-- case: an array's brackets are no T-SQL (detected)
CREATE TABLE t AS SELECT array [a, b] AS x, array [c] FROM s
-- columns: s.a s.b > t.x; s.c > t._col2
-- case: CHANGE COLUMN with no new name (databricks)
CREATE TABLE s (a int, b int);
ALTER TABLE s CHANGE COLUMN a COMMENT 'x'; ALTER TABLE s CHANGE a TYPE bigint; ALTER TABLE s CHANGE a AFTER b;
CREATE VIEW v AS SELECT * FROM s
-- columns: s.a > v.a; s.b > v.b
-- case: a field of a column that is named like another table (postgres)
CREATE TABLE t AS SELECT (c.address).city FROM customers c JOIN address a ON a.k = c.k
-- columns: customers.address > t.city
-- tables: customers address > t
-- case: sp_rename of a table whose name starts like a default's (tsql)
EXEC sp_rename 'dbo.df_new', 'df_sales', 'OBJECT'
-- columns: dbo.df_new.* > dbo.df_sales.*
-- case: T-SQL's bare unit beats a string, and may stand last in mixed code (tsql)
SELECT datediff(day, a, 'n') AS x, date_trunc(b, month) AS y INTO t FROM s
-- columns: s.a > t.x; s.b > t.y
-- case: ON cannot mean an aggregate's alias (snowflake)
CREATE TABLE x (a int, b int, k int); CREATE TABLE y (j int);
CREATE TABLE t AS SELECT a, sum(b) AS k FROM x JOIN y ON k = y.j GROUP BY a;
CREATE TABLE u AS SELECT sum(q.b) AS k FROM q JOIN y ON k = y.j
-- columns: x.a > t.a; x.b > t.k; q.b > u.k
-- tables: x y > t; q y > u
-- filters: x.k y.j q.k
-- case: a child table's generated column (postgres)
CREATE TABLE p (a int); CREATE TABLE c (y int GENERATED ALWAYS AS (a * 2) STORED) INHERITS (p)
-- columns: c.a > c.y
-- tables: p > c
