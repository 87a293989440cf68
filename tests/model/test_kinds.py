"""Frames, ML models and charts, through lookups, the figure and each format that loads back."""

import pytest

import lineage_widget as lw

KINDS = {
    "frame:orders": ("frame", "consumer"),
    "ml-model:churn": ("ml-model", "model"),
    "chart:out/spend.png": ("chart", "consumer"),
}


@pytest.fixture(scope="module")
def lineage():
    tables = lw.from_sql("CREATE TABLE shop.orders (amount INT)")
    return tables.edit(add=[("shop.orders", node) for node in KINDS])


def placed(lineage):
    return {node.id: (node.kind, node.layer) for node in lineage.nodes() if node.id != "shop.orders"}


def test_the_prefix_gives_the_kind_and_its_lane(lineage):
    assert placed(lineage) == KINDS
    assert {edge.kind for edge in lineage.edges()} == {"reads"}


def test_a_variable_beats_the_ending_of_a_table(lineage):
    assert [hop.node for hop in lineage.upstream("orders")] == ["shop.orders"]
    assert [hop.node for hop in lineage.upstream("spend.png")] == ["shop.orders"]
    assert {row.node for row in lineage.impact("orders.amount")} >= {"ml-model:churn", "chart:out/spend.png"}


@pytest.mark.parametrize(
    ("name", "format"), [("a-graph.json", None), ("a.xml", None), ("a.json", "sqlflow"), ("a.jsonl", None)]
)
def test_they_load_back(lineage, tmp_path, name, format):
    lineage.save(tmp_path / name, format=format)
    loaded = lw.load(tmp_path / name, cache=False)
    assert placed(loaded) == KINDS
    assert {edge.target for edge in loaded.edges()} == set(KINDS)


def test_the_figure_names_each_kind(lineage):
    figure = lineage.to_svg()
    assert all(f">{word}<" in figure for word in ("frame", "ML model", "chart"))
