"""A factory's Lookup over a control table."""

import json

import pytest

import lineage_widget as lw
from tests.projects import laid_out
from tests.readers.data_factory.factory import (
    STORES,
    activity,
    copy,
    dw,
    edges,
    erp,
    expression,
    load,
    pipeline,
)

ROWS = {"rows.sql": "INSERT dbo.loads (source, target, active) VALUES ('a', 'x', 1), ('b', 'y', 1), ('c', 'z', 0)"}
QUERY = "SELECT source, target FROM dbo.loads WHERE active = 1"
PAIRS = {"erp.dbo.a -> dw.dbo.x", "erp.dbo.b -> dw.dbo.y"}


def loader(**source):
    lookup = activity("Lookup", "List", source={"type": "AzureSqlSource", **source}, dataset=dw("loads"))
    lookup["typeProperties"]["firstRowOnly"] = False
    each = copy(erp(expression("@item().source")), dw(expression("@item().target")))
    return pipeline(
        "p", lookup, activity("ForEach", items=expression("@activity('List').output.value"), activities=[each])
    )


def copies(lineage):
    return {edge for edge in edges(lineage) if edge.startswith("erp.")}


@pytest.mark.parametrize(
    ("source", "more"),
    [
        ({}, {"erp.dbo.c -> dw.dbo.z"}),
        ({"sqlReaderQuery": QUERY}, set()),
        ({"sqlReaderStoredProcedureName": "[dbo].[list_loads]"}, set()),
    ],
)
def test_each_row_gives_its_own_edge(source, more):
    files = loader(**source) | ROWS | {"list.sql": f"CREATE PROCEDURE dbo.list_loads AS {QUERY}"}
    assert copies(load(files)) == PAIRS | more


def test_without_rows_the_gap_names_the_table_and_params_give_them(tmp_path):
    files = STORES | loader(sqlReaderQuery=QUERY)
    root = laid_out(tmp_path, {name: json.dumps(document) for name, document in files.items()})
    messages = [warning.message for warning in lw.load(root).warnings()]
    assert messages
    assert all("params={'dbo.loads': rows}" in message for message in messages)
    rows = [{"source": source, "target": target, "active": 1} for source, target in ("ax", "by")]
    assert copies(lw.load(root, params={"dbo.loads": rows})) == PAIRS
