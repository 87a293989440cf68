"""A column's trace that ends at an edge without column lineage says so, in every form of the answer."""

import json

import pytest

import lineage_widget as lw

NOTE = "Not followed column by column, as its columns are unknown: {} -> {}"


@pytest.fixture(scope="module")
def lineage():
    sql = lw.from_sql("CREATE VIEW b AS SELECT x FROM a; CREATE VIEW c AS SELECT x FROM b")
    return sql.edit(add=[("table:<i>crm", "a"), ("c", "dashboard:Board")])


def test_each_direction_names_its_own_edges(lineage):
    above, below = NOTE.format("<i>crm", "a"), NOTE.format("c", "dashboard:Board")
    assert lineage.upstream("b.x").notes == (above,)
    assert lineage.downstream("b.x").notes == (below,)
    assert lineage.trace("b.x").notes == lineage.trace("b.x")[:1].notes == (above, below)


def test_an_empty_answer_says_why_however_it_is_shown(lineage):
    rows = lineage.upstream("a.x")
    assert rows == []
    assert "<i>crm -> a" in repr(rows) and "&lt;i&gt;crm -&gt; a" in rows._repr_html_()
    assert rows.to_pandas().attrs["notes"] == (NOTE.format("<i>crm", "a"),)


def test_nothing_is_noted_beyond_the_depth_or_for_a_node(lineage):
    assert [len(lineage.upstream("c.x", depth).notes) for depth in (0, 1, 2, 3)] == [0, 0, 0, 1]
    assert lineage.trace("b").notes == ()


def test_many_notes_are_all_kept_and_few_are_shown():
    wide = lw.from_sql("CREATE TABLE t (x INT)").edit(add=[("t", f"dashboard:D{n}") for n in range(25)])
    rows = wide.downstream("t.x")
    assert (len(rows.notes), repr(rows).splitlines()[-1]) == (25, "And 15 more notes.")


def test_a_column_that_no_other_feeds_gives_its_formula():
    lineage = lw.from_sql(
        "CREATE VIEW n AS SELECT count(*) AS k, 'eur' AS unit FROM t; CREATE VIEW v AS SELECT k, unit FROM n"
    )
    counts = "n.k is count(*), which uses no column but counts rows. Its step reads t; see its trust chain."
    assert lineage.upstream("n.k").notes == lineage.upstream("v.k").notes == (counts,)
    assert lineage.upstream("n.unit").notes == ("n.unit is 'eur', which uses no column.",)
    assert lineage.upstream("v.unit").notes == lineage.downstream("n.k").notes == ()


@pytest.mark.parametrize(
    "hidden",
    [
        "-- depends_on: {{ ref('rates') }}",
        "{% set r = ref('rates') %}",
        "{% if false %}select r from {{ ref('rates') }} union{% endif %}",
    ],
)
def test_a_dbt_dependency_whose_use_is_hidden_is_never_passed_over(hidden, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "dbt_project.yml").write_text("name: shop")
    (tmp_path / "models" / "rates.sql").write_text("select r from raw.rates")
    (tmp_path / "models" / "orders.sql").write_text("select x, unused from raw.orders")
    (tmp_path / "models" / "sales.sql").write_text(hidden + "\nselect x from {{ ref('orders') }}")
    lineage = lw.load(tmp_path)
    assert [(hit.node, hit.column, hit.ambiguous) for hit in lineage.impact("rates.r")] == [("sales", None, True)]
    assert lineage.upstream("sales.x").notes == (NOTE.format("rates", "sales"),)
    assert lineage.impact("orders.unused") == []


def test_printing_shows_whole_rows():
    rows = lw.demo().trace("revenue_by_month.net_revenue")
    assert len(rows) > 10 and all("line=" in line for line in str(rows).splitlines()[1:])
    assert len(str(rows).splitlines()) == len(rows) + 1


def test_a_listed_column_that_no_step_gives_says_so():
    lineage = lw.from_sql("CREATE TABLE s (a INT); CREATE TABLE m (a INT, b INT); INSERT INTO m (b) SELECT a FROM s")
    assert lineage.upstream("m.a").notes == (
        "m.a is listed, but no step that writes m gives it. The list may be out of date.",
    )
    assert lineage.upstream("m.b").notes == lineage.upstream("s.a").notes == ()


IDLE = "CREATE TABLE t (a INT{}); CREATE VIEW v AS WITH w AS (SELECT a, b FROM t) SELECT a FROM w"


def test_a_diff_says_what_still_names_a_dropped_column():
    change = lw.from_sql(IDLE.format(", b INT")).diff(lw.from_sql(IDLE.format("")))
    told = "v (<sql>, line 1) names t.b to no effect"
    assert told in change.impact.notes[0] and told in change.to_markdown() and "names t.b" in change._repr_html_()


def test_a_column_under_a_star_is_named_in_any_letter_case():
    lineage = lw.from_sql(
        "CREATE VIEW t AS SELECT * FROM s; CREATE VIEW v AS WITH w AS (SELECT a, b FROM t) SELECT a FROM w"
    )
    assert [note.partition(" to no")[0] for note in lineage.impact("s.B").notes] == ["v (<sql>, line 1) names t.b"]


def test_a_hop_in_a_notebook_gives_the_cell_that_its_line_counts_in(tmp_path):
    cells = ["x = 1", "y = 2\nspark.sql('CREATE TABLE b AS SELECT x FROM a')"]
    notebook = {"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": it} for it in cells]}
    (tmp_path / "load.ipynb").write_text(json.dumps(notebook))
    lineage = lw.load(tmp_path)
    assert [(hop.cell, hop.line) for x in ("b", "b.x") for hop in lineage.upstream(x)] == [(2, 2), (2, 2)]


def test_a_dbt_model_that_only_counts_rows_uses_no_column():
    lineage = lw.from_text("-- model: a\nselect 1 as x\n-- model: b\nselect count(*) as n from {{ ref('a') }}")
    assert (lineage.impact("a.x"), [hit.node for hit in lineage.impact("a")]) == ([], ["b"])


def test_upstream_says_where_rows_come_from_an_unknown_library(tmp_path):
    (tmp_path / "n.py").write_text("""import broker
spark.createDataFrame([(b.close,) for b in broker.bars()], ["close"]).write.saveAsTable("t")
spark.table("t").select("close").write.saveAsTable("u")""")
    lineage = lw.load(tmp_path)
    assert [gap.file for gap in lineage.upstream("u").gaps] == [lineage.sources()[0].file]
    assert not lineage.upstream("u.close").complete
    assert lineage.downstream("t").complete
