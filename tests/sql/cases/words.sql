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
