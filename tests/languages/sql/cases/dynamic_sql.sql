-- case: string building in SELECT, and sp_executesql with an output (tsql)
DECLARE @m INT, @list NVARCHAR(MAX) = '', @sql NVARCHAR(MAX)
SELECT @list = @list + name + ',' FROM n
SELECT @sql = N'SELECT @out = max(a) FROM ' + N's'
EXEC sys.sp_executesql @sql, N'@out INT OUTPUT', @out = @m OUTPUT
INSERT t (p, q) VALUES (@m, @list)
-- columns: s.a > t.p; n.name > t.q
-- case: dynamic SQL whose tables are named in part (mysql)
SET @work = CONCAT('work_', n);
SET @sql = CONCAT('REPLACE INTO ', @work, ' (a) SELECT a FROM s'); PREPARE p FROM @sql; EXECUTE p;
SET @sql = CONCAT('REPLACE INTO t (a) SELECT a FROM ', @work); PREPARE p FROM @sql; EXECUTE p;
SET @sql = CONCAT('REPLACE INTO u (a) SELECT a FROM db.', name); PREPARE p FROM @sql; EXECUTE p;
SET @sql = CONCAT('REPLACE INTO v (a) SELECT a FROM db.', name); PREPARE p FROM @sql; EXECUTE p;
-- columns: s.a > work_${n}.a; work_${n}.a > t.a
-- warnings: dynamic-sql unresolved-parameter
-- case: dynamic SQL from literals (tsql)
DECLARE @t sysname = 's', @sql nvarchar(max)
SET @sql = N'INSERT INTO x (p) SELECT a FROM ' + QUOTENAME(@t)
SET @sql += ' WHERE ok = 1'
EXEC sp_executesql @sql
IF @full = 1 SET @t = 'u'
EXEC ('INSERT INTO y (p) SELECT b FROM ' + @t)
-- columns: s.a > x.p; s.b u.b > y.p
-- case: dynamic SQL with an unknown table (tsql)
CREATE PROCEDURE p @t sysname AS
EXEC ('INSERT INTO x SELECT a FROM ' + @t)
INSERT INTO y SELECT b FROM s
-- columns: s.b > y.b
-- warnings: dynamic-sql
-- case: dynamic SQL with an unknown value (tsql)
CREATE PROCEDURE p @d varchar(9) AS EXEC ('INSERT INTO x SELECT a FROM s WHERE d > ''' + @d + '''')
-- columns: s.a > x.a
-- case: dynamic SQL that plainly moves no data (postgres)
CREATE PROCEDURE p(r text) LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'GRANT USAGE ON SCHEMA s TO ' || r; INSERT INTO t (a) SELECT b FROM s; END $$;
-- columns: s.b > t.a
