"""A focused export shows all that shapes its number or counts what it lacks, and holds nothing unrelated."""

import json

import pytest

import lineage_widget as lw
from tests.export.test_writers import page_data

TABLES = """
CREATE TABLE orders (id INT, profit INT, hush_note TEXT);
CREATE TABLE items AS SELECT order_id, hush_price FROM hush_source WHERE hush_flag;
"""


def loaded(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return lw.load(folder, cache=False)


def writes(html, node):
    return [it for it in page_data(html)["slice"]["detail"]["writes"] if it["node"] == node]


@pytest.mark.parametrize("focus", ["kpi.total", "top.total"])
@pytest.mark.parametrize(
    ("query", "filters", "clauses"),
    [
        ("SELECT sum(o.profit) total FROM orders o JOIN items i ON o.id = i.order_id", ["o.id = i.order_id"], []),
        ("SELECT sum(o.profit) total FROM orders o CROSS JOIN items i", [], []),
        ("SELECT profit total FROM orders WHERE EXISTS (SELECT 1 FROM items)", ["EXISTS(SELECT 1 FROM items)"], []),
        ("SELECT count(*) total, max(hush_price) m FROM items", [], []),
        (
            "WITH u AS (SELECT id, profit, profit * 2 AS fc FROM orders), s AS (SELECT * FROM u WHERE fc >= 100) "
            "SELECT DISTINCT s.profit total FROM s LEFT JOIN items i ON s.id = i.order_id",
            ["fc >= 100", "s.id = i.order_id"],
            ["LEFT JOIN items", "DISTINCT"],
        ),
    ],
)
def test_each_step_above_a_column_is_whole(query, filters, clauses, focus):
    lineage = lw.from_sql(f"{TABLES} CREATE VIEW kpi AS {query}; CREATE VIEW top AS SELECT total FROM kpi")
    html = lineage.to_html(focus)
    [write] = writes(html, "kpi")
    assert (write.get("filters", []), write.get("clauses", [])) == (filters, clauses)
    assert "items" in write["reads"] and "hush" not in html


def test_a_table_that_only_feeds_another_column_is_counted_and_not_named():
    sql = f"{TABLES} CREATE VIEW kpi AS SELECT o.profit, h.hush_rate FROM orders o CROSS JOIN hush h"
    html = lw.from_sql(sql).to_html("kpi.profit")
    assert writes(html, "kpi")[0]["clauses"] == ["Left out of this export: 1 table that this step reads."]
    assert "hush" not in html


def test_a_delete_on_the_path_is_there_and_an_update_of_another_column_is_not():
    html = lw.from_sql(f"""{TABLES}
        CREATE TABLE kpi AS SELECT id, profit, hush_note FROM orders;
        DELETE FROM kpi WHERE id IN (SELECT order_id FROM items);
        UPDATE kpi SET hush_note = 'x' WHERE hush_note IS NULL;
    """).to_html("kpi.profit")
    assert [it["kind"] for it in writes(html, "kpi")] == ["create_table", "delete"] and "hush" not in html


BELOW = """
CREATE TABLE kpi AS SELECT DISTINCT o.profit FROM orders o LEFT JOIN hush h ON h.hush_key = o.id WHERE o.profit > 0
"""
LACKS = "Left out of this export: 1 filter or join, 1 other clause, 1 table that this step reads."


@pytest.mark.parametrize("focus", ["orders.profit", "orders"])
def test_a_step_that_is_cut_counts_what_it_lacks_also_in_markdown_and_a_fragment(tmp_path, focus):
    lineage = lw.from_sql(BELOW)
    html = lineage.to_html(focus)
    [write] = writes(html, "kpi")
    assert (write["filters"], write["clauses"]) == (["o.profit > 0"], ["DISTINCT", LACKS]) and "hush" not in html
    lineage.save(tmp_path / "a.json", focus=focus)
    lw.load(tmp_path / "a.json", cache=False).save(tmp_path / "a.md")
    assert LACKS in (tmp_path / "a.md").read_text()
    assert LACKS in writes(lw.load(tmp_path / "a.json", cache=False).to_html(evidence=False), "kpi")[0]["clauses"]


def test_without_evidence_the_predicates_are_counted():
    [write] = writes(lw.from_sql(BELOW).to_html("kpi.profit", evidence=False), "kpi")
    assert write["clauses"] == ["Left out of this export: 2 filters or joins, 2 other clauses."]


@pytest.mark.parametrize("focus", ["v.a", "v"])
@pytest.mark.parametrize("file", ["a.sql", "other.sql"])
def test_only_the_warnings_of_the_slices_own_steps_are_kept(tmp_path, file, focus):
    files = {"a.sql": "CREATE TABLE t (a INT);\nCREATE VIEW v AS SELECT a FROM t\nWHERE typo > 0;\n", "other.sql": ""}
    files[file] += "SELECT hush FROM t;\n"
    lineage = loaded(tmp_path, files)
    warnings = page_data(lineage.to_html(focus))["slice"]["outline"]["warnings"]
    # The other query's use of `t` is still in doubt where the slice has all of that table's columns.
    assert (
        len(lineage.warnings()) == 2
        and ["'typo'" in it["message"] for it in warnings] == [True, False][: 1 + (focus == "v")]
    )
    assert "hush" not in str(warnings)


def test_a_warning_about_another_column_of_the_same_step_is_left_out():
    lineage = lw.from_sql("CREATE VIEW v AS SELECT a, hush FROM t", schema={"t": ["a"]})
    assert len(lineage.warnings()) == 1 and "hush" not in lineage.to_html("v.a")


def visual(kind, shown, filtered=None):
    def field(name):
        return {"field": {"Column": {"Expression": {"SourceRef": {"Entity": "T"}}, "Property": name}}}

    query = {"queryState": {"Values": {"projections": [field(shown)]}}, "sortDefinition": {"sort": [field(shown)]}}
    filters = {"filters": [field(filtered)] if filtered else []}
    return json.dumps({"visual": {"visualType": kind, "query": query}, "filterConfig": filters})


def test_a_report_field_rests_on_its_own_visual_and_the_slicers_and_on_no_other_visual_or_measure(tmp_path):
    columns = "".join(f"\tcolumn {name}\n" for name in ("x", "own", "region", "hush_filter"))
    visuals = {"a": visual("card", "A", "own"), "s": visual("slicer", "region")}
    visuals["hush"] = visual("card", "hush_b", "hush_filter")
    files = {
        "m.SemanticModel/definition/tables/T.tmdl": (
            f"table T\n{columns}\tmeasure A = SUM(T[x])\n\tmeasure hush_b = COUNTROWS(hush_table)\n"
        ),
        "m.SemanticModel/definition/tables/U.tmdl": "table hush_table\n\tcolumn y\n",
        "r.Report/definition.pbir": '{"datasetReference": {"byPath": {"path": "../m.SemanticModel"}}}',
        "r.Report/definition/report.json": "{}",
        **{f"r.Report/definition/pages/p/visuals/{name}/visual.json": text for name, text in visuals.items()},
    }
    lineage = loaded(tmp_path, files)
    assert {(row.column, row.effect) for row in lineage.trust_chain("dashboard:r.A")} == {
        ("A", "value"), ("x", "value"), ("own", "rows"), ("region", "rows"),
    }  # fmt: skip
    for focus in ("dashboard:r.A", "model:m.T.x"):
        assert "hush" not in lineage.to_html(focus)
