-- case: SQL*Plus variables in names and as values (oracle)
INSERT INTO &&mart..t_&&run (a) SELECT x.a FROM &&raw..s x, &raw..u WHERE x.k = &&run AND u.k = x.k;
CREATE VIEW v AS SELECT b FROM "&&raw".s
-- columns: ${raw}.s.a > ${mart}.t_${run}.a; ${raw}.s.b > v.b
-- tables: ${raw}.s ${raw}.u > ${mart}.t_${run}; ${raw}.s > v
-- warnings: unresolved-parameter
-- case: psql variables as names and as values (postgres)
CREATE TABLE :"out" AS SELECT a, :'version' AS v, extract(year FROM :day) AS y, b & c AS d FROM :raw.s WHERE k = :'k'
-- columns: ${raw}.s.a > ${out}.a; ${raw}.s.b ${raw}.s.c > ${out}.d
-- warnings: unresolved-parameter
-- case: the fields of a Python template are placeholders (ansi)
INSERT INTO {gold}.t_{day} (a, b) SELECT a, {rate} * b FROM db.{silver} WHERE d = {day} AND tags = '{x}'
-- columns: db.${silver}.a > ${gold}.t_${day}.a; db.${silver}.b > ${gold}.t_${day}.b
-- filters: db.${silver}.d db.${silver}.tags
-- warnings: unresolved-parameter
-- case: a template's field in a quoted name (bigquery)
CREATE TABLE `{project}.mart.t` AS SELECT a FROM `{project}.raw.s`
-- columns: ${project}.raw.s.a > ${project}.mart.t.a
-- warnings: unresolved-parameter
-- case: a field that the script replaces itself (bigquery)
EXECUTE IMMEDIATE REPLACE("CREATE TABLE t AS SELECT a FROM {source}", "{source}", "s")
-- columns: s.a > t.a
-- case: a placeholder that may be a list of columns (ansi)
CREATE TABLE t AS SELECT a, {more_columns} FROM s
-- columns: s.a > t.a
-- warnings: unresolved-parameter
-- case: a placeholder that can only be a value (ansi)
CREATE TABLE t AS SELECT a, ${run} AS run FROM s; INSERT INTO u (run) SELECT ${run};
CREATE TABLE v AS SELECT {run} run, b FROM s
-- columns: s.a > t.a; s.b > v.b
-- warnings: unresolved-parameter
-- case: fields that stand for clauses cost no columns (ansi)
INSERT {mode} TABLE t SELECT {distinct} s.a, b {extra} FROM s {joins} WHERE `it's` > '{x}' {more} {limit}
-- columns: s.a > t.a; s.b > t.b
-- warnings: unresolved-parameter
-- case: a setting whose value runs over several lines (databricks)
SET total = coalesce( -- either
  a, b
);
INSERT INTO t SELECT ${total} AS v FROM s
-- columns: s.a s.b > t.v
