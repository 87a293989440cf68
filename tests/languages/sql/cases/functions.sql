-- case: a column as the pattern of FORMAT, and a column named like a unit (tsql)
INSERT INTO t (a, b) SELECT FORMAT(v, pattern), DATEADD(day, n, d) FROM s
-- columns: s.v s.pattern > t.a; s.n s.d > t.b
-- case: a column as the unit (postgres)
INSERT INTO t (a) SELECT date_trunc(grain, d) FROM s
-- columns: s.grain s.d > t.a
-- case: a quoted unit before the values (ansi)
CREATE TABLE t AS SELECT datediff('second', a, b) AS x, date_add('day', n, d) AS y, date_sub('day', a, c) AS z,
  date_diff('2020-01-01', e, day) AS w FROM s
-- columns: s.a s.b > t.x; s.n s.d > t.y; s.a s.c > t.z; s.e > t.w
-- case: columns in the late arguments of functions (duckdb)
CREATE TABLE t AS SELECT time_bucket(w, at, origin) AS a, date_bin('1 day', at, origin) AS b,
  date_diff(unit, at, until) AS c, json_extract_path_text(j, 'k', field) AS d FROM s
-- columns: s.w s.at s.origin > t.a; s.at s.origin > t.b; s.unit s.at s.until > t.c; s.j s.field > t.d
-- case: a column as a unit or a zone (spark)
CREATE TABLE t AS SELECT trunc(day1, grain) AS a, date_trunc(grain, day2) AS b, date(day1, zone) AS c FROM s
-- columns: s.day1 s.grain > t.a; s.grain s.day2 > t.b; s.day1 s.zone > t.c
-- case: a date from columns named like units (spark)
CREATE TABLE t AS SELECT date(year, month, day) AS a, trunc(at, MONTH) AS b FROM s
-- columns: s.year s.month s.day > t.a; s.at > t.b
-- case: a quoted unit is the unit wherever it stands (databricks)
CREATE TABLE t AS SELECT date_trunc(a, 'day') AS x, datediff(b, day, 'dd') AS y, timestamp_add('hour', n, c) AS z FROM s
-- columns: s.a > t.x; s.b s.day > t.y; s.n s.c > t.z
-- case: a quoted unit last, where the dialect has it first (mysql)
CREATE TABLE t AS SELECT date_trunc(a, 'month') AS x FROM s
-- columns: s.a > t.x
-- case: T-SQL's bare unit beats a string, and may stand last in mixed code (tsql)
SELECT datediff(day, a, 'n') AS x, date_trunc(b, month) AS y INTO t FROM s
-- columns: s.a > t.x; s.b > t.y
