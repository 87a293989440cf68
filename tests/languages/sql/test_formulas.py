"""What a column edge says besides its ends: transform, formula, route and exposure."""

import pytest

import lineage_widget as lw
from tests.languages.sql.case_files import edges_by_column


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
    found = edges_by_column(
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
    found = edges_by_column(
        """CREATE TABLE t AS WITH a AS (SELECT price - tax AS net, abs(n) AS n FROM s),
        b AS (SELECT sum(net) AS total, max(net * n) AS top FROM a)
        SELECT * FROM b"""
    )
    assert found["tax", "total"].expression == "sum(price - tax)"
    assert found["n", "top"].expression == "max((price - tax) * abs(n))"
    assert (found["tax", "total"].via, found["tax", "total"].line) == (("a", "b"), 2)


def test_each_branch_of_a_union_keeps_its_formula():
    found = edges_by_column("CREATE TABLE t AS SELECT a * 2 AS v FROM s UNION ALL SELECT b FROM u")
    assert [(edge.transform, edge.expression) for edge in found.values()] == [("derived", "a * 2"), ("renamed", "b")]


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
    assert (
        edges_by_column(f"CREATE TABLE t AS SELECT {formula} AS x FROM s", dialect="spark")["e", "x"].exposure
        == exposure
    )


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


def test_a_field_of_a_computed_column_stays_in_the_formula():
    sql = "CREATE TABLE g AS SELECT s.bikes + 1 AS n FROM (SELECT explode(stations) AS s FROM b) x"
    (edge,) = lw.from_sql(sql, dialect="spark").column_edges()
    assert edge.expression == "explode(stations).bikes + 1"


def test_a_formula_keeps_the_arguments_of_a_table_function_on_several_lines():
    sql = "CREATE TABLE t AS SELECT (SELECT max(a) FROM d.f(\nTABLE s, 3)) + b AS z FROM r"
    formula = edges_by_column(sql, dialect="bigquery")["b", "z"].expression
    assert formula.split() == ["(SELECT", "max(a)", "FROM", "d.f(", "TABLE", "s,", "3))", "+", "b"]
