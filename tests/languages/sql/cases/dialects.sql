-- case: the family of dictGet (clickhouse)
CREATE VIEW v AS SELECT dictGetStringOrDefault('d', 'a', k, z) AS p, joinGet(w.j, 'b', k) AS q, dictGet('d', ('c', 'e'), 1) AS r
FROM s WHERE dictHas('f', k) AND k IN blocked
-- columns: d.a s.k s.z > v.p; w.j.b s.k > v.q; d.c d.e > v.r
-- tables: d w.j s f blocked > v
-- case: dictionaries over a table, a query and a file (detected)
CREATE DICTIONARY d (id UInt64, a String) PRIMARY KEY id SOURCE(MYSQL(port 3306 db 'w' table 's')) LAYOUT(FLAT()) LIFETIME(1);
CREATE DICTIONARY e (id UInt64) PRIMARY KEY id SOURCE(CLICKHOUSE(QUERY 'SELECT k AS id FROM u')) LAYOUT(FLAT()) LIFETIME(1);
CREATE DICTIONARY f (id UInt64) PRIMARY KEY id SOURCE(FILE(path 'x.tsv' format 'TSV')) LAYOUT(FLAT()) LIFETIME(1);
-- columns: w.s.id > d.id; w.s.a > d.a; u.k > e.id; file:x.tsv.id > f.id
-- case: engines and functions that show another table (clickhouse)
CREATE TABLE d (a Int8) ENGINE = Distributed(c, w, s, rand());
CREATE TABLE m (a Int8, b Int8 MATERIALIZED a + 1) ENGINE = MergeTree() ORDER BY a;
CREATE VIEW v AS SELECT a FROM remote('host', w.u);
ALTER TABLE n UPDATE a = b WHERE c = 1; ALTER TABLE n REPLACE PARTITION 1 FROM o
-- columns: w.s.a > d.a; m.a > m.b; w.u.a > v.a; n.b > n.a; o.* > n.*
-- case: a stream as an engine (clickhouse)
CREATE TABLE k (a Int8) ENGINE = Kafka SETTINGS kafka_topic_list = 'x'
-- warnings: outside-source
-- case: abbreviations and locks (teradata)
CT t AS (LOCK ROW FOR ACCESS SEL a FROM s) WITH DATA;
REPLACE VIEW v AS LOCKING TABLE w.s FOR ACCESS MODE LOCKING u IN READ NOWAIT SEL a FROM w.s;
INS x (p) SEL b FROM u; INS y (1, 2); DEL z ALL;
MERGE INTO m USING u ON m.k = u.k WHEN MATCHED THEN UPD SET p = u.b WHEN NOT MATCHED THEN INS (q) VALUES (u.c);
UPD n SET p = q WHERE k = 1 ELSE INS n (k) VALUES (1);
-- columns: s.a > t.a; w.s.a > v.a; u.b > x.p m.p; u.c > m.q; n.q > n.p
-- case: a lock tells the dialect (detected)
REPLACE VIEW v AS LOCKING ROW FOR ACCESS SEL a FROM s
-- columns: s.a > v.a
-- case: the latest whole row (bigquery)
CREATE TABLE t AS SELECT r.a, r.b AS c FROM (SELECT ARRAY_AGG(x ORDER BY d DESC LIMIT 1)[OFFSET(0)] r FROM s x GROUP BY k);
CREATE TABLE u AS SELECT ANY_VALUE(x).a, MAX_BY(x, d).b FROM s x;
CREATE TABLE v AS SELECT a FROM (SELECT ARRAY_AGG(x LIMIT 1)[OFFSET(0)].* FROM s x GROUP BY k);
CREATE TABLE w AS SELECT y.x.a FROM (SELECT x FROM s x) y
-- columns: s.a s.d > t.a; s.b s.d > t.c u.b; s.a > u.a v.a w.a
-- case: a partition that is read, and one that is filled (postgres)
CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
INSERT INTO p SELECT a FROM s; CREATE VIEW v AS SELECT a FROM p1;
CREATE TABLE q (a int); CREATE TABLE q1 (b int) INHERITS (q); INSERT INTO q1 SELECT a, b FROM u;
CREATE TABLE q2 (a int); ALTER TABLE q2 INHERIT q; INSERT INTO q2 SELECT c FROM u
-- columns: s.a > p.a; p.a > p1.a; p1.a > v.a; u.a > q1.a; u.b > q1.b; q1.a q2.a > q.a; u.c > q2.a
-- tables: s > p; p > p1; p1 > v; u > q1 q2; q > q1; q1 q2 > q
-- case: a partition that nothing fills is no origin (postgres)
CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p DEFAULT; INSERT INTO p SELECT a FROM s
-- columns: s.a > p.a
-- tables: s > p; p > p1
-- case: an exchanged partition goes both ways (oracle)
ALTER TABLE p EXCHANGE PARTITION p1 WITH TABLE x; CREATE TABLE t AS SELECT a FROM x
-- columns: x.* > p.*; p.* > x.*; x.a > t.a
-- case: a history table (tsql)
CREATE TABLE t (a int) WITH (SYSTEM_VERSIONING = ON (HISTORY_TABLE = dbo.h))
-- columns: t.a > dbo.h.a
-- case: a column that is converted from another (postgres)
ALTER TABLE t ALTER COLUMN a TYPE int USING b + 1, ALTER c TYPE int USING c::int
-- columns: t.b > t.a
-- case: loads whose files have no quotes, or come through a program (postgres)
\copy t (a) FROM data/t.csv CSV HEADER
\copy u (a) FROM PROGRAM 'gzip -dc u.csv.gz' CSV
-- columns: file:data/t.csv.a > t.a; file:u.csv.gz.a > u.a
-- case: IMPORT (ansi)
IMPORT FROM CSV FILE '/in/t.csv' INTO t (a) WITH THREADS 8
-- columns: file:/in/t.csv.a > t.a
-- case: a client's variable has the value that it was last given (postgres)
\set tab s
CREATE TABLE t AS SELECT a FROM :tab;
\set tab 'u'
CREATE TABLE v AS SELECT a FROM :tab;
-- columns: s.a > t.a; u.a > v.a
-- case: ROWS FROM with several functions (postgres)
CREATE TABLE t AS SELECT r.x, r.y FROM s, ROWS FROM (unnest(s.a), json_array_elements(s.b)) AS r (x, y)
-- columns: s.a > t.x; s.b > t.y
-- case: EXCLUDE after the list (redshift)
CREATE TABLE t AS SELECT a, b EXCLUDE b FROM s
-- columns: s.a > t.a
-- case: CORRESPONDING keeps the columns that both sides have (bigquery)
CREATE TABLE t AS SELECT a, b FROM s UNION ALL CORRESPONDING SELECT c, a FROM u
-- columns: s.a u.a > t.a
-- case: a bare column that the file shows to be one table's (tsql)
INSERT t (p, q) SELECT a, b FROM s JOIN u ON s.k = u.k WHERE s.a > 0
INSERT u (b) VALUES (1)
-- columns: s.a > t.p; u.b > t.q
-- case: a bare column of an inner query may be the outer one's, so it shows nothing (tsql)
INSERT t (p) SELECT a FROM s JOIN u ON s.k = u.k
DELETE w WHERE EXISTS (SELECT 1 FROM s WHERE a = 1)
-- columns: s.a? u.a? > t.p
-- tables: s u > t; s > w
-- warnings: ambiguous-column
-- case: a rule is not passed over because it names a table like a kind of object (postgres)
CREATE RULE audit AS ON UPDATE TO s DO ALSO NOTIFY changed; CREATE TABLE s (a int)
-- warnings: unreadable-statement
-- case: ALTER TABLE with SET and DROP PERIOD is one statement (tsql)
ALTER TABLE t SET (SYSTEM_VERSIONING = OFF) ALTER TABLE t DROP PERIOD FOR SYSTEM_TIME
ALTER TABLE t SET (SYSTEM_VERSIONING = ON (HISTORY_TABLE = h))
-- columns: t.* > h.*
-- case: a partition that is attached with bounds (postgres)
ALTER TABLE ONLY p ATTACH PARTITION p1 FOR VALUES FROM (1) TO (2)
-- columns: p1.* > p.*
-- case: a table that only a column names is joined (teradata)
UPD m.f SET a = m.r.b WHERE m.f.k = m.r.k;
LOCKING DATABASE m ACCESS INS m.w (i, j) SEL t.id, u.x FROM m.t WHERE t.k = u.k;
-- columns: m.r.b > m.f.a; m.t.id > m.w.i; u.x > m.w.j
-- case: a dictionary's formulas run in its source (clickhouse)
CREATE DICTIONARY w.d (id UInt64, town String EXPRESSION upper(n)) PRIMARY KEY id
SOURCE(MYSQL(host 'h' db 'crm' table 'towns')) LAYOUT(FLAT()) LIFETIME(0)
-- columns: crm.towns.id > w.d.id; crm.towns.n > w.d.town
-- case: IN a table of the same database (clickhouse)
CREATE VIEW w.v AS SELECT a FROM w.h WHERE k IN w.allowed AND k IN h.ids
-- columns: w.h.a > w.v.a
-- tables: w.h w.allowed > w.v
-- case: an unused column is gone (oracle)
CREATE TABLE p (id int, ssn int);
ALTER TABLE p SET UNUSED (ssn);
CREATE VIEW v AS SELECT * FROM p;
-- columns: p.id > v.id
-- case: a qualifier that is no table (postgres)
CREATE TABLE t AS SELECT a, q.b FROM s
-- columns: s.a > t.a
-- warnings: unknown-column
