-- case: stages (snowflake)
CREATE STAGE st URL = 's3://b/in/' CREDENTIALS = (AWS_KEY_ID = 'x');
CREATE TABLE t (a INT, b INT);
COPY INTO t FROM (SELECT $2, s.$1:v::int FROM @st (FILE_FORMAT => f) s) ON_ERROR = CONTINUE;
COPY INTO @out/t/ FROM (SELECT a FROM t) OVERWRITE = TRUE;
CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO u FROM @st
-- columns: file:s3://b/in.$2 > t.a; file:s3://b/in.$1 > t.b; t.a > file:@out/t.a; file:s3://b/in.* > u.*
-- case: a folder in a stage comes from the stage (snowflake)
CREATE EXTERNAL TABLE e (a INT AS (value:a::int)) WITH LOCATION = @st/x/ FILE_FORMAT = (TYPE = JSON)
-- columns: file:@st/x.value > e.a
-- case: COPY INTO and path tables (databricks)
COPY INTO t FROM (SELECT a::int AS b FROM '/Volumes/c/s/v/in') FILEFORMAT = CSV;
INSERT INTO delta.`/mnt/out` SELECT x FROM parquet.`abfss://c@acct.dfs.core.windows.net/p`;
CREATE TABLE u AS SELECT y FROM STREAM read_files('s3://b/y', format => 'csv');
INSERT OVERWRITE DIRECTORY '/export' USING parquet SELECT y FROM u
-- columns: file:/volumes/c/s/v/in.a > t.b; file:abfss://c@acct.dfs.core.windows.net/p.x > file:/mnt/out.x; file:s3://b/y.y > u.y; u.y > file:/export.y
-- case: a table's own location is the table (databricks)
CREATE TABLE t (a INT) USING DELTA LOCATION '/mnt/t';
CREATE TABLE u AS SELECT * FROM delta.`/mnt/t`;
CREATE TABLE c (b INT) USING CSV OPTIONS (path '/in/c.csv');
CREATE TEMP VIEW v USING json OPTIONS (path '/in/v');
INSERT INTO t SELECT z FROM v
-- columns: t.a > u.a; file:/in/c.csv.b > c.b; file:/in/v.z > t.a
-- case: external tables and LOAD DATA (hive)
CREATE EXTERNAL TABLE e (a INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' STORED AS TEXTFILE LOCATION 'hdfs:///in';
LOAD DATA LOCAL INPATH '/tmp/x' OVERWRITE INTO TABLE t
-- columns: file:hdfs:///in.a > e.a; file:/tmp/x.* > t.*
-- case: BULK INSERT and OPENROWSET (tsql)
CREATE TABLE t (a INT)
BULK INSERT t FROM 'C:\in\t.csv' WITH (FIRSTROW = 2)
SELECT * INTO u FROM OPENROWSET(BULK 'https://acct.blob.core.windows.net/c/u.csv?sig=secret', FORMAT = 'CSV') WITH (p INT 1, q INT 2) AS r
COPY INTO v (x 1) FROM 'https://h/v.csv' WITH (FILE_TYPE = 'CSV')
-- columns: file:c:/in/t.csv.a > t.a; file:https://acct.blob.core.windows.net/c/u.csv.p > u.p; file:https://acct.blob.core.windows.net/c/u.csv.q > u.q; file:https://h/v.csv.x > v.x
-- case: a linked server (tsql)
INSERT INTO t (a) SELECT q.p FROM OPENQUERY(erp, 'SELECT x AS p FROM sales.s') q
-- columns: erp.sales.s.x > t.a
-- case: COPY both ways (postgres)
COPY t (a, b) FROM '/in/t.csv' WITH (FORMAT csv);
COPY (SELECT a FROM t) TO '/out/t.csv';
COPY u (c) FROM stdin;
it's data
\.
INSERT INTO v SELECT c FROM u;
-- columns: file:/in/t.csv.a > t.a; file:/in/t.csv.b > t.b; t.a > file:/out/t.csv.a; u.c > v.c
-- case: UNLOAD (redshift)
UNLOAD ('SELECT a FROM t WHERE k = ''x''') TO 's3://b/t_' IAM_ROLE 'arn'
-- columns: t.a > file:s3://b/t_.a
-- case: EXPORT and LOAD DATA (bigquery)
LOAD DATA INTO d.t FROM FILES (format = 'CSV', uris = ['gs://b/in.csv']);
EXPORT DATA OPTIONS (uri = 'gs://b/out') AS SELECT a FROM d.t
-- columns: file:gs://b/in.csv.* > d.t.*; d.t.a > file:gs://b/out.a
-- case: file readers (duckdb)
CREATE TABLE t AS SELECT c.a, p.b FROM 'in/c.csv' c, read_parquet(['x.parquet', 'y.parquet']) p;
COPY t TO 'out.csv'
-- columns: file:in/c.csv.a > t.a; file:x.parquet.b file:y.parquet.b > t.b; t.a > file:out.csv.a; t.b > file:out.csv.b
-- case: an external table of several files (bigquery)
CREATE EXTERNAL TABLE d.e (a INT64) OPTIONS (format = 'CSV', uris = ['gs://b/one', 'gs://b/two'])
-- columns: file:gs://b/one.a file:gs://b/two.a > d.e.a
