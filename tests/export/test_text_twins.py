"""Python still writes the texts that `js/test/text_twins.test.ts` holds the Export menu to.

`python -m tests.export.test_text_twins` records them. Read the difference before you commit it.
"""

import json

import lineage_widget as lw
from lineage_widget.diagram.options import ViewOptions
from lineage_widget.diagram.slice import slice_of
from lineage_widget.export.csv import write_csv
from lineage_widget.export.export import prepare
from lineage_widget.export.mermaid import write_mermaid
from lineage_widget.export.scene import view_of
from tests.export import record

MORE = """
CREATE TABLE silver.refunds AS SELECT CASE WHEN status = 'é' THEN cents END AS cents FROM bronze.orders;
CREATE TABLE gold.open AS SELECT r.cents + t.x AS x FROM silver.refunds r CROSS JOIN ${schema}.t AS t;
"""
CALLS = [
    (None, {}),
    ("load_sales", {"depth": 1}),
    ("gold.sales", {}),
    ("silver.orders", {"direction": "upstream", "depth": 1}),
    ("gold.sales.euros", {}),
    ("gold.sales.euros", {"depth": 1}),
    ("shop.orders.status", {"direction": "downstream"}),
    ("gold.open.x", {}),
    ("silver.people.=A1 <b>#x;", {}),
]


def graph():
    return (record.shop() | lw.from_sql(MORE)).edit(add=[("gold.open", "dashboard:Board")])._graph


def cases(graph):
    for focus, arguments in CALLS:
        export = prepare(graph, focus, ViewOptions.of(arguments), True, ())
        case = {"view": view_of(export.focus, export.options), "csv": write_csv(export).decode()}
        # Around a column, the screen shows fewer of the tables that only decide rows.
        if not (export.focus and export.focus.column):
            case["mermaid"] = write_mermaid(export).decode().rpartition("---\n")[2]
        yield case


def test_the_texts_are_the_recorded_ones():
    recorded = json.loads((record.CASES / "texts.json").read_text("utf-8"))["cases"]
    for now, case in zip(cases(graph()), recorded, strict=True):
        assert (now["csv"], now.get("mermaid")) == (case["csv"], case.get("mermaid"))


if __name__ == "__main__":
    record.write(record.CASES / "texts.json", {"slice": slice_of(graph(), work=0), "cases": list(cases(graph()))})
