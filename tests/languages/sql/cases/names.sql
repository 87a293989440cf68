-- case: names that are keywords (tsql)
INSERT INTO dbo.[Order] ([From], [Select], [End]) SELECT o.[Go], o.Open_, [Begin] FROM dbo."Update" o
-- columns: dbo.update.go > dbo.order.from; dbo.update.open_ > dbo.order.select; dbo.update.begin > dbo.order.end
-- case: columns named like clauses (postgres)
UPDATE t SET output = s.option, comment = s.value FROM s WHERE s.k = t.k;
INSERT INTO u (value, log) SELECT output, start FROM t;
MERGE INTO log USING t ON log.k = t.k WHEN MATCHED THEN UPDATE SET output = log(t.a)
-- columns: s.option > t.output; s.value > t.comment; t.output > u.value; t.start > u.log; t.a > log.output
-- case: a table named like a modifier (ansi)
CREATE TABLE stream AS SELECT a FROM source; CREATE VIEW tag AS SELECT a FROM stream s; INSERT INTO first SELECT a FROM tag
-- columns: source.a > stream.a; stream.a > tag.a; tag.a > first.a
-- case: a table and a column named out (ansi)
CREATE TABLE t AS WITH c AS (SELECT out, o.out AS b FROM s.out o) SELECT * FROM c out
-- columns: s.out.out > t.out t.b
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
-- case: GROUP BY takes an output's name first (bigquery)
CREATE TABLE t AS SELECT a.dt FROM a JOIN b ON a.k = b.k GROUP BY dt
-- columns: a.dt > t.dt
-- tables: a b > t
-- case: a string as the name of an item (tsql)
SELECT 'net' = a - b INTO t FROM s
-- columns: s.a s.b > t.net
-- case: a column that is called limit (tsql)
UPDATE t SET a = s.a, limit = s.b FROM s WHERE s.k = t.k
-- columns: s.a > t.a; s.b > t.limit
-- case: a sequence is no column (tsql)
INSERT INTO t (k, j, v) SELECT NEXT VALUE FOR seq.keys, NEXT VALUE FOR other, a FROM s
-- columns: s.a > t.v
-- case: a field of a column that is named like another table (postgres)
CREATE TABLE t AS SELECT (c.address).city FROM customers c JOIN address a ON a.k = c.k
-- columns: customers.address > t.city
-- tables: customers address > t
-- case: ON cannot mean an aggregate's alias (snowflake)
CREATE TABLE x (a int, b int, k int); CREATE TABLE y (j int);
CREATE TABLE t AS SELECT a, sum(b) AS k FROM x JOIN y ON k = y.j GROUP BY a;
CREATE TABLE u AS SELECT sum(q.b) AS k FROM q JOIN y ON k = y.j
-- columns: x.a > t.a; x.b > t.k; q.b > u.k
-- tables: x y > t; q y > u
-- filters: x.k y.j q.k
