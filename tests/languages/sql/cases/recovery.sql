-- case: an unreadable statement keeps tables whose schema is a parameter (ansi)
INSERT INTO @cdm.t SELECT a FROM @raw.s WHERE a = 1 {@version == 3} ? {AND b = 1}
-- tables: @raw.s > @cdm.t
-- warnings: unreadable-statement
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
-- case: an unreadable statement keeps a schema named import (ansi)
FROM import.orders o INSERT INTO t SELECT a b c;
-- tables: import.orders > t
-- warnings: unreadable-statement
-- case: a broken statement keeps its tables (ansi)
CREATE TABLE a AS SELECT x FROM s;
CREATE TABLE b AS WITH c AS (SELECT 1 FROM u) SELECT x +* , extract(day FROM d) FROM a JOIN c ON WHERE;
CREATE TABLE d AS SELECT x FROM a
-- columns: s.x > a.x; a.x > d.x
-- tables: s > a; a u > b; a > d
-- warnings: unreadable-statement
-- case: an unclosed bracket or quote costs one statement (ansi)
INSERT INTO a SELECT coalesce(x, 1 FROM s;
INSERT INTO b SELECT 'oops FROM s;
INSERT INTO c SELECT x, 'fine' AS y FROM s;
-- columns: s.x > c.x
-- tables: s > a b c
-- warnings: unreadable-statement unclosed-quote
-- case: a lost END costs nothing after GO (tsql)
CREATE PROC p AS BEGIN IF 1 = 1 BEGIN INSERT INTO a SELECT x FROM s END
GO
INSERT INTO b SELECT y FROM s
-- columns: s.x > a.x; s.y > b.y
-- case: text after AS is no table (ansi)
CREATE TABLE z AS SELCT 1;
INSERT INTO b SELECT y FROM u
-- columns: u.y > b.y
-- warnings: unreadable-statement
-- case: a mistyped first word (ansi)
SELEC x FROM s;
INSERT INTO b SELECT y FROM u
-- columns: u.y > b.y
-- warnings: unreadable-statement
