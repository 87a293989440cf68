"""A placeholder for a clause is left out with a warning. It is no alias, and invents no column."""

import pytest

import lineage_widget as lw
from tests.projects import column_edges, loaded

COPIED = {("orders.a", "t.a")}


@pytest.mark.parametrize("placeholder", ["${more}", "$(more)", "&{more}", "<% more %>", "{more}", "${hivevar:more}"])
@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE t AS SELECT orders.a FROM orders @",
        "CREATE TABLE t AS SELECT orders.a FROM orders @ @ ORDER BY b",
        "CREATE TABLE t AS SELECT o.a FROM orders o\n@\nWHERE b = 'it''s' @",
        "CREATE TABLE t AS SELECT q.a FROM (SELECT orders.a FROM orders @) q",
        "CREATE TABLE t AS SELECT orders.a FROM x JOIN orders @ ON x.id = orders.id",
        "UPDATE t SET a = orders.a FROM orders @",
    ],
)
def test_a_clause_is_left_out_with_a_warning(statement, placeholder):
    lineage = lw.from_sql(statement.replace("@", placeholder))
    assert column_edges(lineage) == COPIED
    assert {(warning.code, "more" in warning.message) for warning in lineage.warnings()} == {
        ("unresolved-parameter", True)
    }


def test_so_it_is_in_a_notebook_and_in_dynamic_sql(tmp_path, monkeypatch):
    query = "CREATE TABLE t AS SELECT orders.a FROM orders "
    notebook = f"# Databricks notebook source\n# MAGIC %sql\n# MAGIC {query}${{more}}"
    collected = f'# Databricks notebook source\nmore = spark.table("c").first().w\nspark.sql(f"{query}{{more}}")'
    assert column_edges(loaded(tmp_path / "1", monkeypatch, {"n.py": notebook})) == COPIED
    assert column_edges(loaded(tmp_path / "2", monkeypatch, {"n.py": collected})) >= COPIED
    assert column_edges(lw.from_sql(f"EXEC('{query}' + @more)", dialect="tsql")) == COPIED


@pytest.mark.parametrize("clause", ["$more", "&more", ":more", "@more", "%(more)s"])
def test_no_other_kind_of_variable_invents_a_column(clause):
    lineage = lw.from_sql(f"CREATE TABLE t AS SELECT orders.a FROM orders {clause}")
    assert column_edges(lineage) == COPIED or (not column_edges(lineage) and lineage.warnings())


def test_a_placeholder_that_qualifies_a_column_is_an_alias():
    assert column_edges(lw.from_sql("CREATE TABLE t AS SELECT ${o}.a FROM orders ${o}")) == COPIED


def test_a_given_clause_is_read():
    lineage = lw.from_sql("CREATE TABLE t AS SELECT orders.a FROM orders ${more}", params={"more": "WHERE b > 1"})
    assert (lineage.steps()[0].filters, len(lineage.warnings())) == (("b > 1",), 0)


def test_each_clause_that_is_left_out_is_cited_on_its_line():
    lineage = lw.from_sql("CREATE TABLE t AS\nSELECT a FROM s {joins}\nWHERE a > 0\n{more}")
    assert [(warning.line, warning.subject) for warning in lineage.warnings()] == [(2, "joins"), (4, "more")]


@pytest.mark.parametrize("placeholder", ["${more}", "{more}"])
def test_a_placeholder_after_a_star_costs_no_columns(placeholder):
    lineage = lw.from_sql(f"CREATE TABLE t AS SELECT * {placeholder} FROM (SELECT a FROM orders) q")
    assert (column_edges(lineage), [warning.subject for warning in lineage.warnings()]) == (COPIED, ["more"])
