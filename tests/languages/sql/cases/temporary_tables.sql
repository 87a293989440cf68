-- case: a table variable joined and updated through its alias (tsql)
DECLARE @t AS TABLE (k INT PRIMARY KEY, v INT NULL), @n INT = 0;
INSERT @t (k) SELECT k FROM s
UPDATE x SET v = (SELECT sum(q) FROM u WHERE u.k = x.k) FROM @t AS x
INSERT INTO t SELECT x.k, x.v FROM @t x
-- columns: s.k > t.k; u.q > t.v
-- case: MERGE into a temporary table, and SELECT INTO over a union (tsql)
SELECT k, a AS v INTO #w FROM s UNION ALL SELECT k, b FROM u
MERGE #w AS w USING r ON r.k = w.k WHEN MATCHED THEN UPDATE SET v = r.c WHEN NOT MATCHED THEN INSERT VALUES (r.k, r.d);
;WITH c AS (SELECT * FROM #w) SELECT v INTO t FROM c
-- columns: s.a u.b r.c r.d > t.v
-- case: an UPDATE of every row replaces a temporary column (tsql)
SELECT a AS v, b AS w INTO #x FROM s
UPDATE #x SET v = w * 2
ALTER TABLE #x ADD z INT
UPDATE #x SET z = u.c FROM u
SELECT * INTO t FROM #x
-- columns: s.b > t.v t.w; u.c > t.z
-- case: a volatile table (teradata)
CREATE MULTISET VOLATILE TABLE w, NO LOG AS (SEL a FROM s) WITH DATA PRIMARY INDEX (a) ON COMMIT PRESERVE ROWS;
INS INTO t SEL a FROM w
-- columns: s.a > t.a
-- case: CACHE TABLE with its query in brackets (spark)
CACHE TABLE c OPTIONS ('storageLevel' 'DISK_ONLY') AS (WITH w AS (SELECT a FROM s) SELECT a FROM w);
CACHE TABLE s;
CREATE TABLE t AS SELECT a FROM c
-- columns: s.a > t.a
-- case: temporary tables are local to their procedure (tsql)
CREATE PROC one AS
SELECT a INTO #w FROM s
INSERT INTO x (p) SELECT a FROM #w
GO
CREATE OR ALTER PROCEDURE two @d AS date, @n int = 1 OUTPUT WITH EXECUTE AS OWNER AS
SET NOCOUNT ON
IF OBJECT_ID('tempdb..#w') IS NOT NULL DROP TABLE #w
SELECT b AS a INTO #w FROM u WHERE d > @d
INSERT INTO y (p) SELECT #w.a FROM #w
GO
-- columns: s.a > x.p; u.b > y.p
-- case: a temporary table is read as it stands at the time (tsql)
CREATE TABLE #w (id INT IDENTITY, k INT, v INT)
INSERT #w SELECT k, a FROM s
INSERT x (v) SELECT v FROM #w
UPDATE w SET v = u.b FROM #w w JOIN u ON u.k = w.k
INSERT y (v) SELECT v FROM #w
TRUNCATE TABLE #w
INSERT #w (v) SELECT c FROM r
INSERT z (v) SELECT v FROM #w
-- columns: s.a > x.v y.v; u.b > y.v; r.c > z.v
-- case: both arms of a branch fill a temporary table (tsql)
IF EXISTS (SELECT 1 FROM flags) BEGIN SELECT a AS v INTO #w FROM s END
ELSE IF @x = 2 SELECT b AS v INTO #w FROM u
ELSE BEGIN SELECT CASE WHEN c > 0 THEN c ELSE 0 END AS v INTO #w FROM r; END;
INSERT INTO t (v) SELECT v FROM #w
-- columns: s.a u.b r.c > t.v
-- case: a temporary table of the caller (tsql)
CREATE PROC p AS INSERT INTO t (a) SELECT b FROM #given
-- columns: #given.b > t.a
-- warnings: unknown-temp-table
-- case: temporary views (spark)
CREATE OR REPLACE TEMP VIEW v AS SELECT a, b FROM s;
CREATE OR REPLACE TEMP VIEW v AS SELECT a + b AS c FROM v;
CREATE GLOBAL TEMPORARY VIEW g (d) AS SELECT c FROM v;
CACHE TABLE h AS SELECT d FROM global_temp.g;
CREATE TABLE t AS SELECT * FROM h;
OPTIMIZE t ZORDER BY (d); GRANT SELECT ON TABLE t TO everyone
-- columns: s.a s.b > t.d
