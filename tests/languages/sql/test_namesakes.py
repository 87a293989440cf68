"""Tables whose names differ only in quotes and letter case."""

import pytest

import lineage_widget as lw
from tests.projects import column_edges, laid_out, table_edges


def edges(tmp_path, files, **options):
    return table_edges(lw.load(laid_out(tmp_path, files), cache=False, **options))


QUOTED = {
    "a.sql": 'CREATE TABLE "Orders" AS SELECT id FROM salaries; CREATE TABLE orders AS SELECT id FROM shop;',
    "b.sql": 'CREATE VIEW report AS SELECT id FROM Orders; CREATE VIEW pay AS SELECT id FROM "Orders";',
}


@pytest.mark.parametrize("dialect", ["postgres", "snowflake", "oracle", None])
def test_a_quoted_name_is_another_table_where_the_dialect_says_so(tmp_path, dialect):
    lineage = lw.load(laid_out(tmp_path, QUOTED), cache=False, dialect=dialect)
    assert table_edges(lineage) == {
        ("salaries", '"Orders"'),
        ('"Orders"', "pay"),
        ("shop", "orders"),
        ("orders", "report"),
    }
    assert [row.node for row in lineage.upstream('"Orders".id')] == ["salaries"]
    assert [row.node for row in lineage.upstream("orders.id")] == ["shop"]


@pytest.mark.parametrize("dialect", ["tsql", "duckdb"])
def test_quotes_make_no_difference_in_other_dialects(tmp_path, dialect):
    assert {("orders", "pay"), ("orders", "report")} <= edges(tmp_path, QUOTED, dialect=dialect)


def test_a_quoted_name_without_a_rival_keeps_its_id(tmp_path):
    files = {"a.sql": 'CREATE TABLE "Orders" AS SELECT id FROM s; CREATE VIEW v AS SELECT id FROM "Orders"'}
    assert edges(tmp_path, files, dialect="postgres") == {("s", "orders"), ("orders", "v")}


@pytest.mark.parametrize(
    "query",
    [
        'SELECT "Orders".a, orders.b FROM "Orders" JOIN orders ON "Orders".id = orders.id',
        'SELECT x.a, Orders.b FROM "Orders" x JOIN Orders ON true',
        'WITH orders AS (SELECT b FROM orders) SELECT x.a, o.b FROM "Orders" x JOIN orders o ON true',
    ],
)
def test_both_spellings_in_one_query(tmp_path, query):
    lineage = lw.load(laid_out(tmp_path, {"a.sql": f"CREATE VIEW v AS {query}"}), dialect="postgres")
    assert column_edges(lineage) == {('"Orders".a', "v.a"), ("orders.b", "v.b")}
    assert not lineage.warnings()


def test_code_that_loses_the_spelling_is_warned_of(tmp_path):
    code = "import pandas as pd\npd.read_sql('SELECT id FROM \"Orders\"', con).to_sql('out', con)"
    lineage = lw.load(laid_out(tmp_path, QUOTED | {"n.py": code}), dialect="postgres")
    assert ("guessed-name", "n.py") in [(warning.code, warning.file) for warning in lineage.warnings()]
