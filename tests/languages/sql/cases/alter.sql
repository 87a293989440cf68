-- case: MySQL's RENAME and multi-table DELETE (mysql)
RENAME TABLE t TO t_old, t_new TO t;
DELETE a, b FROM a JOIN b ON a.k = b.k JOIN c ON c.k = a.k
-- columns: t.* > t_old.*; t_new.* > t.*
-- tables: t > t_old; t_new > t; c > a b; a > b; b > a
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
-- columns: s.a > s.b; s.b > v.b; s.c > v.c; s.e > v.e
-- case: sp_rename of a constraint makes no table (tsql)
EXEC sp_rename 'core.FK_orders_buyer', 'FK_orders_customer', 'OBJECT'
SELECT a INTO t FROM s
-- columns: s.a > t.a
-- case: a computed column that ALTER adds (tsql)
ALTER TABLE t ADD d int, c AS a + b PERSISTED
-- columns: t.a t.b > t.c
-- case: a table that moves to another schema (postgres)
CREATE TABLE next.t AS SELECT a FROM s; ALTER TABLE next.t SET SCHEMA live
-- columns: s.a > next.t.a; next.t.a > live.t.a
-- case: a table that is transferred to another schema (tsql)
SELECT a INTO stage.t FROM s; ALTER SCHEMA core TRANSFER stage.t; ALTER SCHEMA core TRANSFER TYPE::stage.money
-- columns: s.a > stage.t.a; stage.t.a > core.t.a
-- case: CHANGE COLUMN with no new name (databricks)
CREATE TABLE s (a int, b int);
ALTER TABLE s CHANGE COLUMN a COMMENT 'x'; ALTER TABLE s CHANGE a TYPE bigint; ALTER TABLE s CHANGE a AFTER b;
CREATE VIEW v AS SELECT * FROM s
-- columns: s.a > v.a; s.b > v.b
-- case: sp_rename of a table whose name starts like a default's (tsql)
EXEC sp_rename 'dbo.df_new', 'df_sales', 'OBJECT'
-- columns: dbo.df_new.* > dbo.df_sales.*
