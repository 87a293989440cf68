-- case: a bracketed column is the only sign of T-SQL (detected)
CREATE TABLE s (k int, [state] varchar(5));
CREATE VIEW v AS SELECT * FROM s
-- columns: s.k > v.k; s.state > v.state
-- case: comparisons with a space inside (tsql)
INSERT INTO t (a) SELECT a FROM s WHERE b < = 1 AND c ! = 2 AND d > =3 AND e < > 4
-- columns: s.a > t.a
-- filters: s.b s.c s.d s.e
-- case: a negated pattern match with no other sign of Postgres (detected)
CREATE VIEW v AS SELECT a FROM s WHERE (b !~ 'x')
-- columns: s.a > v.a
-- filters: s.b
-- case: UPDATEs without semicolons (detected)
update core.t set a = b where k = 1
update core.u
set c = d
-- columns: core.t.b > core.t.a; core.u.d > core.u.c
-- case: an UPDATE on its own line that starts no statement (mysql)
CREATE TABLE t (a int, b int REFERENCES u (k) ON
UPDATE SET NULL);
INSERT INTO t (a) SELECT a FROM s ON DUPLICATE KEY
UPDATE b = s.b
-- columns: s.a > t.a; s.b > t.b
-- case: sp_rename of a column, with and without saying so (tsql)
EXEC sp_rename 'core.t.a', 'b', 'COLUMN'
EXEC sp_rename 'core.t.c ', 'd'
EXEC sp_rename 'core.t.ix', 'iy', 'INDEX'
EXEC sp_rename 'core.u', 'v'
-- columns: core.t.a > core.t.b; core.t.c > core.t.d; core.u.* > core.v.*
-- warnings: guessed-name
-- case: CHANGE renames a column, and adds none (mysql)
CREATE TABLE s (a int, c int);
ALTER TABLE s ADD e int, CHANGE COLUMN a b int, CHANGE c c bigint, DROP INDEX i;
CREATE VIEW v AS SELECT * FROM s
-- columns: s.a > s.b v.a; s.b > v.b; s.c > v.c; s.e > v.e
-- case: an unreadable statement keeps tables whose schema is a parameter (ansi)
INSERT INTO @cdm.t SELECT a FROM @raw.s WHERE a = 1 {@version == 3} ? {AND b = 1}
-- tables: @raw.s > @cdm.t
-- warnings: unreadable-statement
-- case: WITH ORDINALITY and other columns that the alias leaves unnamed (postgres)
CREATE TABLE t AS SELECT e.x, e.ordinality AS n, f.ordinality AS m, g.value
FROM s CROSS JOIN LATERAL jsonb_array_elements(s.a) WITH ORDINALITY AS e (x),
  jsonb_array_elements(s.b) WITH ORDINALITY f (y), jsonb_each(s.c) g (k)
-- columns: s.a > t.x t.n; s.b > t.m; s.c > t.value
-- case: ROWS FROM with several functions is not guessed at (postgres)
CREATE TABLE t AS SELECT r.a, r.b FROM s, ROWS FROM (unnest(s.x), unnest(s.y)) r (a, b)
-- tables: s > t
-- warnings: unreadable-statement
-- case: a table with an alias, called by its own name (mysql)
INSERT INTO t (a, b) SELECT s.a, (SELECT max(db.u.b) FROM db.u y WHERE y.k = s.k) FROM s x
-- columns: s.a > t.a; db.u.b > t.b
-- filters: db.u.k s.k
-- case: a table's name means the table without an alias (postgres)
INSERT INTO t (a) SELECT (SELECT s.a FROM old.s x WHERE x.k = s.k) FROM new.s
-- columns: new.s.a > t.a
-- tables: new.s old.s > t
-- case: a struct named like its table (bigquery)
CREATE TABLE t AS SELECT event.id FROM event e
-- columns: event.event > t.id
-- case: a qualifier that names no table (tsql)
INSERT INTO t (a, b) SELECT s.a, gone.b FROM s
-- columns: s.a > t.a
-- warnings: unknown-column
-- case: a select item's alias in ON (snowflake)
CREATE TABLE t AS SELECT upper(m.kind) AS svc, r.rate FROM m LEFT JOIN r ON svc = r.service
-- columns: m.kind > t.svc; r.rate > t.rate
-- filters: r.service
-- case: a column as the pattern of FORMAT, and a column named like a unit (tsql)
INSERT INTO t (a, b) SELECT FORMAT(v, pattern), DATEADD(day, n, d) FROM s
-- columns: s.v s.pattern > t.a; s.n s.d > t.b
-- case: a column as the unit (postgres)
INSERT INTO t (a) SELECT date_trunc(grain, d) FROM s
-- columns: s.grain s.d > t.a
-- case: a bare column after ON DUPLICATE KEY may be the query's (mysql)
INSERT INTO t (a, b) SELECT x, y FROM s ON DUPLICATE KEY UPDATE b = b + z
-- columns: s.x > t.a; s.y t.b s.z? t.z? > t.b
-- warnings: ambiguous-column
-- case: variables that a SELECT sets feed its other items (mysql)
INSERT INTO t (a, b, c, d) SELECT @last := @this, @this := day, @last + 1, @n := @n + 1 FROM s, (SELECT @n := 0) i;
SET @this = NULL;
INSERT INTO u (a, b) SELECT @this, x FROM r
-- columns: s.day > t.a t.b t.c; r.x > u.b
-- case: RETURN NEXT gives the columns of RETURNS TABLE (postgres)
CREATE FUNCTION f() RETURNS TABLE (a int, b int) AS $$ BEGIN
  SELECT x INTO a FROM s; b := a + 1; RETURN NEXT;
END $$ LANGUAGE plpgsql
-- columns: s.x > f.a f.b
-- case: a function's OUT parameter is its result (postgres)
CREATE FUNCTION f(OUT a int) AS $$ BEGIN SELECT x INTO a FROM s; END $$ LANGUAGE plpgsql;
CREATE TABLE t AS SELECT f() AS v
-- columns: s.x > t.v
-- case: a child table starts with its parent's columns (postgres)
CREATE TABLE p (a int); CREATE TABLE c (x int) INHERITS (p);
INSERT INTO c SELECT m, n FROM s
-- columns: s.m > c.a; s.n > c.x
-- tables: s p > c
-- case: an unknown object with a warehouse is no warehouse (snowflake)
CREATE ALERT a WAREHOUSE = w SCHEDULE = '1 minute' IF (EXISTS (SELECT 1 FROM s)) THEN INSERT INTO t SELECT a FROM s
-- warnings: unreadable-statement
-- case: sp_rename of a constraint makes no table (tsql)
EXEC sp_rename 'core.FK_orders_buyer', 'FK_orders_customer', 'OBJECT'
SELECT a INTO t FROM s
-- columns: s.a > t.a
-- case: tables whose location is a placeholder stay apart (spark)
CREATE TABLE a (x int) LOCATION '${location}'; CREATE TABLE b (y int) LOCATION '${location}';
INSERT INTO a SELECT p FROM s; INSERT INTO b SELECT q FROM s
-- columns: s.p > a.x; s.q > b.y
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
-- case: CACHE TABLE with its query in brackets (spark)
CACHE TABLE c OPTIONS ('storageLevel' 'DISK_ONLY') AS (WITH w AS (SELECT a FROM s) SELECT a FROM w);
CACHE TABLE s;
CREATE TABLE t AS SELECT a FROM c
-- columns: s.a > t.a
-- case: a quoted unit before the values (ansi)
CREATE TABLE t AS SELECT datediff('second', a, b) AS x, date_add('day', n, d) AS y, date_sub('day', a, c) AS z,
  date_diff('2020-01-01', e, day) AS w FROM s
-- columns: s.a s.b > t.x; s.n s.d > t.y; s.a s.c > t.z; s.e > t.w
-- case: comments with # tell MySQL (detected)
# fill it from the source
CREATE TABLE t AS SELECT a FROM s WHERE b = "x"
-- columns: s.a > t.a
-- filters: s.b
-- case: a stream has columns of its own (snowflake)
CREATE TABLE s (a int); CREATE STREAM st ON TABLE s;
INSERT INTO t (a) SELECT a FROM st WHERE METADATA$ACTION = 'INSERT'
-- columns: s.a > st.a; st.a > t.a
-- case: GROUP BY takes an output's name first (bigquery)
CREATE TABLE t AS SELECT a.dt FROM a JOIN b ON a.k = b.k GROUP BY dt
-- columns: a.dt > t.dt
-- tables: a b > t
-- case: variables set inside CASE and IF (mysql)
CREATE TABLE t AS SELECT CASE WHEN k = 1 THEN @p := CASE WHEN j THEN @q := a END ELSE @p := NULL END AS x,
  IF(m, @r := b, 0) AS y, @p AS p, @r AS r FROM s
-- columns: s.k s.j s.a > t.x; s.m s.b > t.y; s.j s.a > t.p; s.b > t.r
-- case: a string as the name of an item (tsql)
SELECT 'net' = a - b INTO t FROM s
-- columns: s.a s.b > t.net
-- case: a computed column that ALTER adds (tsql)
ALTER TABLE t ADD d int, c AS a + b PERSISTED
-- columns: t.a t.b > t.c
-- case: a table that moves to another schema (postgres)
CREATE TABLE next.t AS SELECT a FROM s; ALTER TABLE next.t SET SCHEMA live
-- columns: s.a > next.t.a; next.t.a > live.t.a
-- case: a table that is transferred to another schema (tsql)
SELECT a INTO stage.t FROM s; ALTER SCHEMA core TRANSFER stage.t; ALTER SCHEMA core TRANSFER TYPE::stage.money
-- columns: s.a > stage.t.a; stage.t.a > core.t.a
-- case: a task's new body (snowflake)
ALTER TASK k SUSPEND; ALTER TASK k MODIFY AS INSERT INTO t (a) SELECT a FROM s;
-- columns: s.a > t.a
-- case: dynamic SQL whose tables are named in part (mysql)
SET @work = CONCAT('work_', n);
SET @sql = CONCAT('REPLACE INTO ', @work, ' (a) SELECT a FROM s'); PREPARE p FROM @sql; EXECUTE p;
SET @sql = CONCAT('REPLACE INTO t (a) SELECT a FROM ', @work); PREPARE p FROM @sql; EXECUTE p;
SET @sql = CONCAT('REPLACE INTO u (a) SELECT a FROM db.', name); PREPARE p FROM @sql; EXECUTE p;
SET @sql = CONCAT('REPLACE INTO v (a) SELECT a FROM db.', name); PREPARE p FROM @sql; EXECUTE p;
-- columns: s.a > work_${n}.a; work_${n}.a > t.a
-- warnings: dynamic-sql unresolved-parameter
-- case: columns in the late arguments of functions (duckdb)
CREATE TABLE t AS SELECT time_bucket(w, at, origin) AS a, date_bin('1 day', at, origin) AS b,
  date_diff(unit, at, until) AS c, json_extract_path_text(j, 'k', field) AS d FROM s
-- columns: s.w s.at s.origin > t.a; s.at s.origin > t.b; s.unit s.at s.until > t.c; s.j s.field > t.d
-- case: a column as a unit or a zone (spark)
CREATE TABLE t AS SELECT trunc(day1, grain) AS a, date_trunc(grain, day2) AS b, date(day1, zone) AS c FROM s
-- columns: s.day1 s.grain > t.a; s.grain s.day2 > t.b; s.day1 s.zone > t.c
-- case: a bracketed alias is the only sign of T-SQL (detected)
CREATE VIEW v AS SELECT p.k [Primary], SortKey FROM s p
-- columns: s.k > v.primary; s.sortkey > v.sortkey
-- case: CONVERT is the only sign of T-SQL (detected)
CREATE VIEW v AS SELECT convert(text, a) a FROM s
-- columns: s.a > v.a
-- case: a trigger that asks which columns were set, and ends a conversation (tsql)
CREATE TRIGGER g ON s AFTER UPDATE AS
IF EXISTS (SELECT 1 FROM inserted) AND NOT (UPDATE(a)) BEGIN END CONVERSATION @h; END
ELSE INSERT INTO t (a) SELECT .dbo.f(a) FROM inserted
-- columns: s.a > t.a
-- case: the nodes of an XML variable (tsql)
DECLARE @doc xml = (SELECT body FROM s)
INSERT INTO t (a) SELECT n.c.value('@a', 'int') FROM @doc.nodes('/r') AS n (c)
-- columns: s.body > t.a
-- case: a date from columns named like units (spark)
CREATE TABLE t AS SELECT date(year, month, day) AS a, trunc(at, MONTH) AS b FROM s
-- columns: s.year s.month s.day > t.a; s.at > t.b
-- case: the fields of a Python template are placeholders (ansi)
INSERT INTO {gold}.t_{day} (a, b) SELECT a, {rate} * b FROM db.{silver} WHERE d = {day} AND tags = '{x}'
-- columns: db.${silver}.a > ${gold}.t_${day}.a; db.${silver}.b > ${gold}.t_${day}.b
-- filters: db.${silver}.d db.${silver}.tags
-- warnings: unresolved-parameter
-- case: a template's field in a quoted name (bigquery)
CREATE TABLE `{project}.mart.t` AS SELECT a FROM `{project}.raw.s`
-- columns: ${project}.raw.s.a > ${project}.mart.t.a
-- warnings: unresolved-parameter
-- case: cells pasted with their first line (databricks)
%sql
USE CATALOG c;
CREATE TABLE d.t AS SELECT a
% b AS r FROM d.s
%%sql CREATE TABLE d.u AS SELECT a FROM d.s
-- columns: c.d.s.a c.d.s.b > c.d.t.r; c.d.s.a > c.d.u.a
-- case: prose and Python name no tables (ansi)
CREATE TABLE t AS SELECT a FROM s;
Tags help where a table is put into use, far from memory;
from pyspark.sql import SparkSession
-- columns: s.a > t.a
-- warnings: unreadable-statement
-- case: the format of an unreadable table is no table (spark)
CREATE TABLE t USING iceberg AS SELECT a b c FROM s
-- tables: s > t
-- warnings: unreadable-statement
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
-- case: fields that stand for clauses cost no columns (ansi)
INSERT {mode} TABLE t SELECT {distinct} s.a, b {extra} FROM s {joins} WHERE `it's` > '{x}' {more} {limit}
-- columns: s.a > t.a; s.b > t.b
-- warnings: unresolved-parameter
-- case: an unreadable statement keeps a schema named import (ansi)
FROM import.orders o INSERT INTO t SELECT a b c;
-- tables: import.orders > t
-- warnings: unreadable-statement
