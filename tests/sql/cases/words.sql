-- case: a column that is called limit (tsql)
UPDATE t SET a = s.a, limit = s.b FROM s WHERE s.k = t.k
-- columns: s.a > t.a; s.b > t.limit
-- case: a setting whose value runs over several lines (databricks)
SET total = coalesce( -- either
  a, b
);
INSERT INTO t SELECT ${total} AS v FROM s
-- columns: s.a s.b > t.v
