"""What column edges and steps say besides their ends: transform, formula, place, route and exposure."""

import pytest

import lineage_widget as lw


def edges(sql, **options):
    return {(edge.source_column, edge.target_column): edge for edge in lw.from_sql(sql, **options).column_edges()}


def test_transforms():
    lineage = lw.from_sql(
        """CREATE TABLE t AS WITH c AS (SELECT a, a AS b, x + 1 AS d, sum(y) AS s, count(*) AS n FROM u GROUP BY a, x)
        SELECT b AS a, a AS r, d, s * 2 AS s2, n + 1 AS n, 'web' AS k, CAST(a AS TEXT) AS txt, rank() OVER (ORDER BY a) AS place FROM c"""
    )
    table = next(node for node in lineage.nodes() if node.id == "t")
    assert {column.name: column.transform for column in table.columns} == {
        "a": "direct",
        "r": "renamed",
        "d": "derived",
        "s2": "aggregate",
        "n": "aggregate",
        "k": "constant",
        "txt": "derived",
        "place": "derived",
    }


def test_a_formula_is_as_written_and_on_its_own_line():
    found = edges(
        """-- Totals
        CREATE TABLE t AS
        SELECT DISTINCT o.id AS order_id,
          o.amount * coalesce(   -- no rate means euros
            o.rate, 1
          ) total
        FROM o"""
    )
    assert (found["id", "order_id"].expression, found["id", "order_id"].line) == ("o.id", 3)
    assert (found["rate", "total"].expression, found["rate", "total"].line) == ("o.amount * coalesce(o.rate, 1)", 4)


def test_formulas_of_ctes_are_put_in():
    found = edges(
        """CREATE TABLE t AS WITH a AS (SELECT price - tax AS net, abs(n) AS n FROM s),
        b AS (SELECT sum(net) AS total, max(net * n) AS top FROM a)
        SELECT * FROM b"""
    )
    assert found["tax", "total"].expression == "sum(price - tax)"
    assert found["n", "top"].expression == "max((price - tax) * abs(n))"
    assert (found["tax", "total"].via, found["tax", "total"].line) == (("a", "b"), 2)


def test_each_branch_of_a_union_keeps_its_formula():
    found = edges("CREATE TABLE t AS SELECT a * 2 AS v FROM s UNION ALL SELECT b FROM u")
    assert [(edge.transform, edge.expression) for edge in found.values()] == [("derived", "a * 2"), ("renamed", "b")]


def test_steps_keep_their_lines_container_and_filters():
    lineage = lw.from_sql(
        """CREATE PROCEDURE dbo.Load AS
        SELECT s.k, s.v INTO #w FROM s JOIN u ON u.k = s.k WHERE u.state != 'x' AND s.v > 0

        UPDATE t SET v = w.v FROM #w w WHERE w.k = t.k""",
        dialect="mssql",
    )
    first, second = lineage.steps()
    assert (first.kind, first.line, first.writes, first.container) == ("select_into", 2, (), "procedure:dbo.Load")
    assert (second.kind, second.line, second.reads, second.writes) == ("update", 4, ("s", "u"), ("t",))
    assert second.filters == ("u.k = s.k", "u.state != 'x' AND s.v > 0", "w.k = t.k")
    assert second.filter_columns == ("s.k", "t.k", "u.k", "u.state")
    assert [edge.via for edge in lineage.column_edges()] == [("#w",)]


def test_a_quoted_body_keeps_the_files_lines():
    sql = "SELECT 1;\nCREATE PROCEDURE p() LANGUAGE plpgsql AS $$\nBEGIN\n  INSERT INTO t SELECT a FROM s;\nEND $$;"
    assert [step.line for step in lw.from_sql(sql).steps()] == [1, 4]


def test_a_target_is_read_only_where_it_is_selected_from():
    lineage = lw.from_sql("UPDATE t SET a = b; INSERT INTO t (a) SELECT max(a) FROM t; DELETE FROM t WHERE a > 1")
    assert [step.reads for step in lineage.steps()] == [(), ("t",), ()]


def test_a_named_column_traces_through_stars_but_not_what_they_leave_out():
    lineage = lw.from_sql(
        """CREATE TABLE m AS SELECT * EXCEPT (ssn), lower(nick) AS name FROM r;
        CREATE TABLE t AS SELECT city, name FROM m""",
        dialect="bigquery",
    )
    assert [(hop.node, hop.column) for hop in lineage.upstream("t.city")] == [("m", "city"), ("r", "city")]
    assert [(hop.node, hop.column) for hop in lineage.upstream("t.name")] == [("m", "name"), ("r", "nick")]
    assert not lineage.downstream("r.ssn")


@pytest.mark.parametrize(
    ("formula", "exposure"),
    [
        ("e", "raw"),
        ("max(e)", "raw"),
        ("lag(e) OVER (ORDER BY k)", "raw"),
        ("max(k) OVER (PARTITION BY e)", "derived"),
        ("lower(e)", "derived"),
        ("count(DISTINCT e)", "aggregated"),
        ("max(sha2(lower(e), 256))", "masked"),
        ("md5(e) || e", "derived"),
    ],
)
def test_exposure(formula, exposure):
    assert edges(f"CREATE TABLE t AS SELECT {formula} AS x FROM s", dialect="spark")["e", "x"].exposure == exposure


def test_ddl_gives_types_keys_and_comments():
    lineage = lw.from_sql(
        """CREATE TABLE t (Id BIGINT NOT NULL, key STRING, geo STRUCT<lat: DOUBLE, lon: DOUBLE> COMMENT 'Where',
        total DECIMAL(18, 2) DEFAULT 0, CONSTRAINT pk PRIMARY KEY (id)) USING DELTA COMMENT 'Sales';
        INSERT INTO t (ID) SELECT a FROM s"""
    )
    table = next(node for node in lineage.nodes() if node.id == "t")
    assert [(column.name, column.type, column.primary_key, column.description) for column in table.columns] == [
        ("Id", "BIGINT", True, None),
        ("key", "STRING", False, None),
        ("geo", "STRUCT<lat: DOUBLE, lon: DOUBLE>", False, "Where"),
        ("total", "DECIMAL(18, 2)", False, None),
    ]
    assert table.description == "Sales"
    assert lineage.column_edges()[0].target_column == "Id"


def test_params_settle_names_and_dynamic_sql():
    sql = """CREATE PROC p @src sysname AS
    INSERT INTO $(db).dbo.t SELECT a FROM s
    EXEC ('INSERT INTO u SELECT b FROM ' + @src)"""
    lineage = lw.from_sql(sql, dialect="tsql", params={"DB": "dw", "src": "r"})
    assert [(edge.source, edge.target) for edge in lineage.edges()] == [("s", "dw.dbo.t"), ("r", "u")]
    assert not lineage.warnings()


def test_functions_of_other_files_are_followed(tmp_path):
    files = {
        "a.sql": "INSERT INTO t (p, q) SELECT dbo.Rate(o.c), l.price FROM o CROSS APPLY dbo.Lines(o.id) l",
        "b.sql": "CREATE FUNCTION dbo.Rate (@c int) RETURNS int AS BEGIN RETURN (SELECT r FROM fx WHERE c = @c) END",
        "c.sql": "CREATE FUNCTION dbo.Lines (@id int) RETURNS TABLE AS RETURN SELECT price FROM items WHERE id = @id",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    lineage = lw.load(tmp_path, dialect="tsql")
    assert {(hop.node, hop.column) for hop in lineage.upstream("t.p")} == {
        ("o", "c"),
        ("procedure:dbo.Rate", "value"),
        ("fx", "r"),
    }
    assert {(hop.node, hop.column) for hop in lineage.upstream("t.q")} == {("dbo.lines", "price"), ("items", "price")}
    assert not lineage.warnings()
    assert [warning.code for warning in lw.load(tmp_path / "a.sql", dialect="tsql").warnings()] == ["table-function"]


def test_an_unreadable_statement_says_where_and_why():
    lineage = lw.from_sql("SELECT 1;\nINSERT INTO t\nSELECT a\nFROM s WHERE b c;")
    (warning,) = lineage.warnings()
    assert (warning.code, warning.line) == ("unreadable-statement", 4)
    assert "starts on line 2" in warning.message
    assert "syntax error near 'c'" in warning.message
    assert [(step.reads, step.writes, step.partial) for step in lineage.steps()][1] == (("s",), ("t",), True)


@pytest.mark.parametrize(
    ("name", "dialect"),
    [("mssql", "tsql"), ("SQL Server", "tsql"), ("PostgreSQL", "postgres"), ("sparksql", "spark"), ("ansi", "ansi")],
)
def test_dialect_names(name, dialect):
    assert lw.from_sql("SELECT a FROM s", dialect=name).sources()[0].dialect == dialect


def test_every_sql_dialect_of_sqlglot_is_read():
    from sqlglot.dialects import DIALECTS

    for name in set(DIALECTS) - {"PRQL", "DAX"}:
        assert set(edges("INSERT INTO t (b) SELECT a FROM s", dialect=name)) == {("a", "b")}, name


def test_a_wrong_dialect_suggests_the_right_one():
    with pytest.raises(lw.LineageError, match="Did you mean 'snowflake'"):
        lw.from_sql("SELECT 1", dialect="snowflak")


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        ("SELECT " + " + ".join(f"c{n}" for n in range(2000)) + " AS v FROM s", 2000),
        (" UNION ALL ".join(f"SELECT a FROM s{n}" for n in range(1200)), 1200),
        (" ".join(f"SELECT a FROM s{n} UNION {'ALL' * (n % 2)}" for n in range(1200)) + " SELECT 1", 1200),
        ("WITH c0 AS (SELECT a FROM s)" + "".join(f", c{n + 1} AS (SELECT a + 1 AS a FROM c{n})" for n in range(1200)) + " SELECT * FROM c1200", 1),
        ("WITH c0 AS (SELECT a FROM s)" + "".join(f", c{n + 1} AS (SELECT x.a + y.a AS a FROM c{n} x, c{n} y)" for n in range(40)) + " SELECT * FROM c40", 1),
        ("SELECT a FROM (" * 100 + "SELECT a FROM s" + ") x" * 100, 1),
    ],
    ids=["sum", "unions", "mixed unions", "chain", "diamond", "nesting"],
)  # fmt: skip
def test_large_shapes(sql, count):
    lineage = lw.from_sql(f"CREATE TABLE t AS {sql}")
    assert (len(lineage.column_edges()), len(lineage.warnings())) == (count, 0)


def test_endless_nesting_costs_one_statement():
    lineage = lw.from_sql(f"INSERT INTO t SELECT {'(' * 5000}a{')' * 5000} FROM s; INSERT INTO u SELECT b FROM s")
    assert [(edge.source, edge.target) for edge in lineage.edges()] == [("s", "t"), ("s", "u")]
    assert [warning.code for warning in lineage.warnings()] == ["unreadable-statement"]


def test_secrets_reach_no_record(tmp_path):
    lineage = lw.from_sql(
        """CREATE TABLE t AS SELECT aes_encrypt(a, 'hunter2-key') AS a, concat('https://h/?token=hunter2-url&id=', b) AS b
        FROM read_files('https://ann:hunter2-user@h/in.csv?sig=hunter2-sig') WHERE password = 'hunter2-filter';
        COPY INTO u FROM 's3://b/u' CREDENTIALS = (AWS_SECRET_KEY = 'hunter2-option');
        SELECT a FROM t WHERE b 'hunter2-error' c d""",
        dialect="databricks",
    )
    lineage.save(tmp_path / "x-graph.json")
    assert "hunter2" not in (tmp_path / "x-graph.json").read_text()
    assert lineage.column_edges()[0].expression == "aes_encrypt(a, '***')"


def test_a_formula_over_a_union_shows_each_branchs_own():
    lineage = lw.from_sql(
        "CREATE TABLE t AS SELECT sum(v) AS total FROM "
        "(SELECT held / shares AS v FROM pools UNION ALL SELECT cash FROM accounts UNION ALL SELECT -debt FROM loans) u"
    )
    assert {edge.source_column: edge.expression for edge in lineage.column_edges()} == {
        "held": "sum(held / shares)",
        "shares": "sum(held / shares)",
        "cash": "sum(v)",
        "debt": "sum(-debt)",
    }


def test_a_declared_table_beside_its_longer_namesake_is_reported_unless_one_feeds_the_other():
    long = lw.from_sql("CREATE TABLE shop.dbo.sales (a INT)")
    (warning,) = (lw.from_sql("\nCREATE TABLE sales (a INT)") | long).warnings()
    assert (warning.code, warning.line) == ("unlinked-name", 2)
    assert "`sales: shop.dbo.sales`" in warning.message
    assert not (lw.from_sql("CREATE TABLE sales AS SELECT a FROM shop.dbo.sales") | long).warnings()


def test_impact_notes_a_step_that_only_names_the_column(tmp_path):
    made = lw.from_sql(
        "\nCREATE TABLE g AS WITH c AS (SELECT id, avg(cost) AS m FROM src GROUP BY ID) SELECT id FROM c"
    )
    made.save(tmp_path / "saved.json")
    for lineage in (made, lw.load(tmp_path / "saved.json")):
        hits = lineage.impact("src.cost")
        assert (len(hits), len(hits.notes)) == (0, 1)
        assert hits.notes[0].startswith("g (<sql>, line 2) names src.cost")
        assert not lineage.impact("src.id").notes


def test_a_field_of_a_computed_column_stays_in_the_formula():
    sql = "CREATE TABLE g AS SELECT s.bikes + 1 AS n FROM (SELECT explode(stations) AS s FROM b) x"
    (edge,) = lw.from_sql(sql, dialect="spark").column_edges()
    assert edge.expression == "explode(stations).bikes + 1"


@pytest.mark.parametrize(
    ("sql", "clauses"),
    [
        (
            "MERGE INTO t USING s ON t.k = s.k WHEN MATCHED AND s.gone THEN DELETE WHEN MATCHED THEN UPDATE SET a = s.a"
            " WHEN NOT MATCHED BY TARGET THEN INSERT (a) VALUES (s.a) WHEN NOT MATCHED BY SOURCE THEN DELETE",
            ("WHEN MATCHED THEN DELETE", "WHEN MATCHED THEN UPDATE", "WHEN NOT MATCHED THEN INSERT", "WHEN NOT MATCHED BY SOURCE THEN DELETE"),
        ),
        ("INSERT OVERWRITE TABLE t SELECT a FROM s", ("OVERWRITE",)),
        ("INSERT INTO t (a) SELECT a FROM s ON CONFLICT (a) DO NOTHING", ("ON CONFLICT DO NOTHING",)),
        ("INSERT INTO t (a) SELECT a FROM s ON CONFLICT (a) DO UPDATE SET b = 1", ("ON CONFLICT DO UPDATE",)),
    ],
)  # fmt: skip
def test_a_step_says_how_its_rows_are_written(sql, clauses):
    assert lw.from_sql(sql).steps()[0].clauses == clauses


def test_params_fill_a_schema_written_with_an_at_sign():
    lineage = lw.from_sql("INSERT INTO @cdm.t (a) SELECT a FROM @raw.s", params={"cdm": "omop"})
    assert [(edge.source, edge.target) for edge in lineage.edges()] == [("@raw.s", "omop.t")]


def test_each_clause_that_is_left_out_is_cited_on_its_line():
    lineage = lw.from_sql("CREATE TABLE t AS\nSELECT a FROM s {joins}\nWHERE a > 0\n{more}")
    assert [(one.line, one.message.split("'")[1]) for one in lineage.warnings()] == [(2, "joins"), (4, "more")]
