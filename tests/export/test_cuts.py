"""No export takes the place where it was cut off for an origin or an end."""

import json
import re
from pathlib import Path

import pytest

import lineage_widget as lw

SQL = """
CREATE TABLE bronze.orders AS SELECT cents, status, 'web' AS channel FROM shop.orders;
CREATE TABLE silver.orders AS SELECT cents / 100 AS amount, status, channel FROM bronze.orders;
CREATE TABLE gold.sales AS SELECT amount AS gross FROM silver.orders WHERE status = 'paid';
"""


@pytest.fixture
def saved(tmp_path):
    def save(name, lineage=None, **arguments):
        (lineage or lw.from_sql(SQL)).save(tmp_path / name, **arguments)
        return tmp_path / name

    return save


def cuts(lineage, **arguments):
    """Those of a page, by node and by `node.column`."""
    part = json.loads(re.search(r'id="lineage-data">(.*?)</script>', lineage.to_html(**arguments), re.S)[1])["slice"]
    found = {node["id"]: node.get("cut") for node in part["outline"]["nodes"]}
    for node in part["detail"]["nodes"]:
        found |= {f"{node['id']}.{it['name']}": it.get("cut") for it in node.get("columns", ())}
    return {name: cut for name, cut in found.items() if cut}


def test_a_page_knows_what_was_cut_and_what_truly_starts():
    assert cuts(lw.from_sql(SQL), layers=["bronze", "silver"]) == {
        "bronze.orders": [1, 0], "bronze.orders.cents": [1, 0], "bronze.orders.status": [1, 0],
        "silver.orders": [0, 1], "silver.orders.amount": [0, 1], "silver.orders.status": [0, 1],
    }  # fmt: skip


def test_a_column_that_only_filters_is_cut_from_a_source_that_is_on_the_page():
    assert cuts(lw.from_sql(SQL), focus="sales.gross") == {"silver.orders.status": [1, 0]}


def test_an_edge_between_two_listed_columns_stays(saved):
    lineage = lw.from_sql(SQL.replace("FROM bronze.orders", "FROM bronze.orders WHERE status <> 'x'"))
    part = lw.load(saved("a.json", lineage, focus="sales.gross"))
    assert [hop.node for hop in part.upstream("silver.orders.status")] == ["bronze.orders"]


def test_a_lost_edge_without_column_lineage_cuts_every_column():
    nodes = [{"id": "bronze.a", "columns": ["x"]}, {"id": "silver.b", "columns": ["x"]}]
    lineage = lw.load({"nodes": nodes, "edges": [{"from": "bronze.a", "to": "silver.b"}]})
    assert cuts(lineage, layers="silver") == {"silver.b": [1, 0], "silver.b.x": [1, 0]}


@pytest.mark.parametrize("name", ["a.json", "a.xml", "a.jsonl"])
@pytest.mark.parametrize("evidence", [True, False])
def test_a_slice_that_is_loaded_again_is_still_cut(saved, name, evidence):
    part = lw.load(saved(name, layers="silver", evidence=evidence))
    assert cuts(part) == cuts(lw.from_sql(SQL), layers="silver") != {}
    assert part.summary().roots == part.summary().dead_ends == ()
    assert part.upstream("orders.amount").notes == (
        "silver.orders.amount continues upstream, outside the slice that was saved.",
    )
    assert "continues downstream" in part.impact("orders.status").notes[0]


def test_a_cut_closes_when_the_rest_is_loaded_and_stays_in_a_slice_of_a_slice(saved):
    first, second = saved("a.json", layers=["source", "bronze", "silver"]), saved("b.json", layers=["silver", "gold"])
    assert cuts(lw.load(first, second)) == cuts(lw.load(second) | lw.from_sql(SQL)) == {}
    assert cuts(lw.load(second), layers="silver")["silver.orders"] == [1, 1]
    assert "slice" not in json.dumps(json.loads(Path(second).read_text())["nodes"])


def test_markdown_and_pictures_say_where_they_were_cut(saved):
    text = saved("a.md", layers="silver").read_text()
    assert "Left out of this export: 1 upstream node, 1 downstream node." in text
    assert "Columns whose inputs are left out: `amount`" in text
    text = saved("a.md", focus="sales.gross", layers="gold").read_text()
    assert "Continues upstream outside this export from: `gold.sales.gross`" in text and "- Nothing\n" in text
    arguments = {"focus": "gold.sales", "depth": 1}
    assert ">continues upstream<" in saved("a.svg", **arguments).read_text()
    assert "+1 upstream" in saved("a.mmd", **arguments).read_text()


def test_in_every_slice_of_the_demo_a_column_has_all_of_its_inputs_or_is_cut(saved):
    whole = lw.demo()
    slices = [{"layers": it} for it in ("bronze", "silver", "gold", "model", ["bronze", "gold"])]
    slices += [{"focus": it, "depth": n} for it in ("fct_sales.amount_eur", "fct_sales") for n in (0, 1, 2, None)]
    for arguments in slices:
        part, cut = lw.load(saved("a.json", whole, **arguments), cache=False), cuts(whole, **arguments)
        for name in (f"{node.id}.{column.name}" for node in part.nodes() for column in node.columns):
            for side, way in enumerate(("upstream", "downstream")):
                if len(part.trace(name, way, 1)) < len(whole.trace(name, way, 1)):
                    assert cut[name][side], (arguments, name, way)
