import pickle
import sys

import networkx
import pandas as pd
import polars as pl
import pytest

import lineage_widget as lw
from lineage_widget.api.query_methods import OPERATIONS

SQL = """
CREATE TABLE orders (id INT PRIMARY KEY, cents INT);
CREATE TABLE sales AS SELECT cents / 100 AS amount FROM orders;
INSERT INTO sales SELECT cents FROM orders;
CREATE VIEW rates AS SELECT * FROM bank.rates;
CREATE VIEW fx AS SELECT rate FROM rates;
"""


def test_columns_are_flat_rows():
    rows = lw.from_sql(SQL).edit(nodes={"orders.id": {"tags": ["pii"], "description": "The key"}}).columns()
    assert {
        "node": "orders", "column": "id", "type": "INT", "description": "The key", "tags": ["pii"],
        "primary_key": True, "transform": None,
    } in rows.to_dicts()  # fmt: skip
    assert [row.transform for row in rows if row.node == "sales"] == ["derived"]


@pytest.mark.parametrize("columns", [False, True])
def test_networkx_reaches_what_a_trace_does_and_can_save_it(columns, tmp_path):
    for lineage in (lw.demo(), lw.from_sql(SQL)):
        graph = lineage.to_networkx(columns=columns)
        names = [f"{it.node}.{it.column}" for it in lineage.columns()] if columns else [it.id for it in lineage.nodes()]
        code = {step.container for step in lineage.steps()}
        for name in set(names) - code:
            hops = {f"{hop.node}.{hop.column}" if columns else hop.node for hop in lineage.upstream(name)}
            assert networkx.ancestors(graph, name) == hops, name
        networkx.write_graphml(graph, tmp_path / "a.graphml")


def test_of_two_edges_between_columns_networkx_has_the_stronger():
    edge = lw.from_sql(SQL).to_networkx(columns=True)["orders.cents"]["sales.amount"]
    assert (edge["transform"], edge["expression"], edge["role"]) == ("derived", "cents / 100", "value")


def test_without_networkx_one_line_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(lw.LineageError, match="pip install networkx"):
        lw.from_sql(SQL).to_networkx()


def all_rows():
    lineage = lw.demo() | lw.from_sql("CREATE VIEW v AS SELECT id FROM ${schema}.t")
    given = {
        "text": "sales", "name": "amount_eur", "a": "fct_sales.amount_eur", "b": "shop.orders", "tag": "pii",
        "other": lw.from_sql(SQL), "folder": ".",
    }  # fmt: skip
    for name, operation in OPERATIONS.items():
        for x in ["Net Revenue"] if name.startswith("business") else ["fct_sales", "fct_sales.amount_eur"]:
            arguments = {it.name: {**given, "x": x}[it.name] for it in operation.parameters if it.required}
            answer = operation.method(lineage, **arguments)
            yield from [answer] if isinstance(answer, lw.Rows) else answer._lists().values()


def test_pandas_and_polars_take_every_kind_of_rows():
    nested = {"Node": {"columns", "properties"}, "Column": {"properties"}, "Stop": {"formulas", "filters"}}
    for rows in all_rows():
        for make in (pd.DataFrame, pl.DataFrame):
            assert len(make(rows[:0])) == 0
            if rows:
                frame, first = make(rows), rows._fields[0]
                left_out = (nested | {"Leg": {"filters"}}).get(rows._type.__name__, set())
                assert list(frame.columns) == [field for field in rows._fields if field not in left_out]
                assert list(frame[first]) == [getattr(row, first) for row in rows]


def test_rows_from_another_process_make_a_frame_too(monkeypatch):
    rows = lw.from_sql(SQL).columns()
    sent = pickle.dumps(rows)
    monkeypatch.delattr(rows._type, "__dataclass_fields__")
    assert list(pd.DataFrame(pickle.loads(sent))["column"]) == [row.column for row in rows]
