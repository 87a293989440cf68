-- case: a bracketed column is the only sign of T-SQL (detected)
CREATE TABLE s (k int, [state] varchar(5));
CREATE VIEW v AS SELECT * FROM s
-- columns: s.k > v.k; s.state > v.state
-- case: a negated pattern match with no other sign of Postgres (detected)
CREATE VIEW v AS SELECT a FROM s WHERE (b !~ 'x')
-- columns: s.a > v.a
-- filters: s.b
-- case: comments with # tell MySQL (detected)
# fill it from the source
CREATE TABLE t AS SELECT a FROM s WHERE b = "x"
-- columns: s.a > t.a
-- filters: s.b
-- case: a bracketed alias is the only sign of T-SQL (detected)
CREATE VIEW v AS SELECT p.k [Primary], SortKey FROM s p
-- columns: s.k > v.primary; s.sortkey > v.sortkey
-- case: CONVERT is the only sign of T-SQL (detected)
CREATE VIEW v AS SELECT convert(text, a) a FROM s
-- columns: s.a > v.a
-- case: a line that starts with a JSON operator is no MySQL comment (detected)
CREATE TABLE t AS SELECT "Name" AS n FROM s WHERE data
  #>> '{a}' = 'x'
-- columns: s.name > t.n
-- case: an array's brackets are no T-SQL (detected)
CREATE TABLE t AS SELECT array [a, b] AS x, array [c] FROM s
-- columns: s.a s.b > t.x; s.c > t._col2
