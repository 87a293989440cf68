"""An answer that is not complete says so first, however it is shown, and one that is says nothing."""

import pytest

import lineage_widget as lw

SQL = """
CREATE TABLE clean (id INT);
CREATE TABLE gold.sure AS SELECT id FROM clean;
CREATE TABLE gold.paid AS SELECT id * 2 AS id FROM ${env}.orders;
"""


@pytest.fixture(scope="module")
def lineage():
    return lw.from_sql(SQL).edit(add=[("gold.paid", "dashboard:Paid"), ("gold.sure", "dashboard:Sure")])


def test_a_lineage_says_how_much_was_traced(lineage):
    assert repr(lineage) == "<Lineage: 6 nodes, 4 edges, 100% traced, 1 gap>"
    guessed = lw.from_sql("CREATE TABLE t AS SELECT a.x, a.y, z FROM a, b")
    assert repr(guessed).endswith("66% traced, 1 gap>")


@pytest.mark.parametrize(
    "ask",
    [
        lambda lineage, name: lineage.upstream(f"gold.{name}.id"),
        lambda lineage, name: lineage.origins(f"gold.{name}.id"),
        lambda lineage, name: lineage.rollup(target=f"gold.{name}"),
        lambda lineage, name: lineage.business(f"dashboard:{name}"),
        lambda lineage, name: lineage.business_360(f"dashboard:{name}"),
    ],
)
def test_text_and_html_say_it_first_and_once(lineage, ask):
    short, whole = ask(lineage, "paid"), ask(lineage, "sure")
    assert repr(short).startswith("Not complete: 1 gap") and str(short).startswith("Not complete")
    html = short._repr_html_()
    assert html.count("Not complete") == 1 and html.index("Not complete") < html.index("<table")
    assert "Not complete" not in repr(whole) + whole._repr_html_()


def test_a_dataframe_has_it_in_its_attrs(lineage):
    short, whole = (lineage.upstream(name).to_pandas().attrs for name in ("gold.paid", "gold.sure"))
    assert (short["complete"], short["gaps"][0]["code"]) == (False, "unresolved-parameter")
    assert whole == {"complete": True, "gaps": []} and not lineage.nodes().to_pandas().attrs


def test_a_note_that_is_also_a_gap_is_printed_once(lineage):
    assert str(lineage.edit(add=[("table:crm", "clean")]).upstream("clean.id")).count("crm -> clean") == 1


@pytest.mark.parametrize("suffix", ["md", "svg", "mmd", "csv"])
def test_a_focused_export_says_it(lineage, suffix, tmp_path):
    file, mark = tmp_path / f"a.{suffix}", "not_complete" if suffix == "csv" else "Not complete: 1 gap"
    for focus, is_marked in (("gold.paid.id", True), ("gold.sure.id", False)):
        lineage.save(file, focus=focus, direction="upstream")
        assert (mark in file.read_text()[:400]) == is_marked


def test_a_static_picture_says_it(lineage):
    caption = lineage.show("gold.paid.id", mode="static")._repr_mimebundle_()["text/plain"]
    assert caption.startswith("Not complete: 1 gap") and caption.endswith("100% traced, 1 gap")


def test_a_diff_says_it_where_a_change_meets_a_gap_or_brings_one():
    old = lw.from_sql(SQL)
    assert old.diff(lw.from_sql(SQL.replace("SELECT id FROM clean", "SELECT id + 1 AS id FROM clean"))).impact.complete
    changed = old.diff(lw.from_sql(SQL + "CREATE TABLE t AS SELECT z FROM a, b"))
    assert [gap.code for gap in changed.impact.gaps] == ["ambiguous-column"]
    assert changed.to_markdown().splitlines()[2].startswith("> **Not complete: 1 gap")
    assert "Both versions have 1 gap" in old.diff(old).to_markdown()


def test_a_role_goes_through_hidden_nodes_diffs_and_openlineage(tmp_path):
    sql = "CREATE TABLE m AS SELECT {} AS x, rank() OVER (ORDER BY w) AS r FROM t; CREATE TABLE u AS SELECT x FROM m"
    choosing, adding = (lw.from_sql(sql.format(formula)) for formula in ("CASE WHEN k THEN v END", "k + v"))
    assert {e.source_column: e.role for e in choosing.edit(hide=["m"]).column_edges()} == {
        "k": "condition",
        "v": "value",
    }
    assert [(e.change, e.source_column, e.kind) for e in choosing.diff(adding).edges] == [
        ("changed", "k", "condition → value")
    ]
    choosing.save(file := tmp_path / "a.jsonl")
    assert all(f'"INDIRECT", "subtype": "{kind}"' in file.read_text() for kind in ("CONDITIONAL", "WINDOW"))
    plain = lw.from_text(file.read_text().replace("lineageWidget", "other"))
    assert {e.source_column for e in plain.column_edges() if e.role == "condition"} == {"k", "w"}
