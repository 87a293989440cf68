"""What CREATE says of a table or function, to its own file and to others."""

import lineage_widget as lw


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
    alone = lw.load(tmp_path / "a.sql", dialect="tsql")
    assert sorted(warning.code for warning in alone.warnings()) == ["missing-routine", "table-function"]


def test_a_declared_table_beside_its_longer_namesake_is_reported_unless_one_feeds_the_other():
    long = lw.from_sql("CREATE TABLE shop.dbo.sales (a INT)")
    (warning,) = (lw.from_sql("\nCREATE TABLE sales (a INT)") | long).warnings()
    assert (warning.code, warning.line) == ("unlinked-name", 2)
    assert "`sales: shop.dbo.sales`" in warning.message
    assert not (lw.from_sql("CREATE TABLE sales AS SELECT a FROM shop.dbo.sales") | long).warnings()
