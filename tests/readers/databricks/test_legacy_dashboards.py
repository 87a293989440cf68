"""Legacy SQL dashboards and saved queries, and asking for a dashboard's field by its own name."""

import json
import random

import pytest

import lineage_widget as lw
from tests.projects import column_edges, table_edges
from tests.readers.databricks.test_dashboards import damaged

CHART = {"id": "v", "type": "COUNTER", "name": "Net", "options": {"counterColName": "gone"}}
SQL = "use g;\nselect sum(qty * price) as net from sales where day > '{{ start }}' and shop = {{shop}};"
QUERY = {"id": "q", "name": "shop", "query": SQL, "options": {"catalog": None}, "visualizations": [CHART]}
NET = {("g.sales.qty", "dashboard:shop.net"), ("g.sales.price", "dashboard:shop.net")}


def export(*queries, shown=("v",)):
    widgets = [{"text": "A note"}, *({"visualization_id": key} for key in shown)]
    return {"queries": list(queries), "dashboard": {"name": "shop", "widgets": widgets}, "version": "1.0"}


def other(sql):
    return {"id": "r", "name": "returns", "query": sql, "visualizations": [{"id": "w"}]}


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("a.dbdash", export(QUERY)),
        ("a.json", export(QUERY)),
        ("a.json", QUERY | {"data_source_id": "1"}),
        (
            "a.json",
            {"name": "shop", "widgets": [{"visualization": CHART | {"query": QUERY | {"data_source_id": "1"}}}]},
        ),
    ],
)
def test_each_form_traces_its_columns(folder, name, document):
    lineage = lw.load(folder({name: json.dumps(document)}))
    assert (column_edges(lineage), list(lineage.warnings())) == (NET, [])


def test_a_parameter_in_a_name_takes_its_saved_value(folder):
    query = QUERY | {"query": "select a from {{db}}.t", "options": {"parameters": [{"name": "db", "value": "g"}]}}
    assert table_edges(lw.load(folder({"a.dbdash": json.dumps(export(query))}))) == {("g.t", "dashboard:shop")}


def test_a_query_that_is_missing_is_a_gap(folder):
    lineage = lw.load(folder({"a.dbdash": json.dumps(export(QUERY, shown="vx"))}))
    assert {row.column for row in lineage.origins("shop.net")} >= {"qty", "price"}
    assert [warning.code for warning in lineage.warnings()] == ["missing-item"]


def test_namesakes_stay_apart_and_asking_for_one_gives_the_choice(folder):
    both = export(QUERY, other("select a as net from g.r union select b from g.s"), shown="vw")
    lineage = lw.load(folder({"a.dbdash": json.dumps(both)}))
    assert {row.node for row in lineage.origins("shop.returns[net]")} == {"g.r", "g.s"}
    with pytest.raises(
        lw.LineageError, match=r"more than one: dashboard:shop.returns\[net\], dashboard:shop.shop\[net"
    ):
        lineage.origins("shop.NET")


def test_the_only_field_of_a_name_is_found_without_what_stands_in_front(folder):
    """The `*` of another query is no source of it."""
    lineage = lw.load(folder({"a.dbdash": json.dumps(export(QUERY, other("select * from r"), shown="vw"))}))
    assert {(row.node, row.column) for row in lineage.origins("shop.net")} == {("g.sales", "qty"), ("g.sales", "price")}


def test_damaged_exports_are_no_fault_of_ours(folder):
    rng, whole = random.Random(3), export(QUERY, other("select * from r"), shown="vw")
    lineage = lw.load(folder({f"{number}.dbdash": json.dumps(damaged(whole, rng)) for number in range(40)}))
    assert "internal-error" not in {warning.code for warning in lineage.warnings()}
    assert "g.sales" in {source for source, _ in table_edges(lineage)}
