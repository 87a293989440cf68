"""Record what Python answers, for both languages to be held to: `python -m tests.export.record`.

Read the difference before you commit it. `js/test/twins.test.ts` fails until TypeScript gives the same.
"""

import hashlib
import json
import random
import sys
import tempfile
from pathlib import Path

import msgspec

import lineage_widget as lw
from lineage_widget.diagram.options import ViewOptions
from lineage_widget.diagram.slice import slice_of
from lineage_widget.diagram.wire import Slice, View
from lineage_widget.export.csv import write_csv
from lineage_widget.export.export import Export
from lineage_widget.export.figure.graph import SliceGraph
from lineage_widget.export.figure.layout import lay_out, route_paths
from lineage_widget.export.figure.sankey import flow_of
from lineage_widget.export.figure.scene import scene_of
from lineage_widget.export.mermaid import flowchart
from lineage_widget.export.scene import view_of
from lineage_widget.queries.lookup import find

CASES = Path(__file__).with_name("cases")
SHOP = """
CREATE TABLE shop.orders (id INT PRIMARY KEY, customer INT, cents INT, status TEXT, placed DATE, note TEXT, tax INT);
CREATE TABLE bronze.orders AS SELECT * FROM shop.orders;
CREATE VIEW bronze.rates AS SELECT * FROM bank.rates;
CREATE TABLE silver.orders AS SELECT id, customer, cents / 100.0 AS amount, status FROM bronze.orders WHERE tax > 0;
CREATE TABLE silver.people AS SELECT p.id, name AS "=A1 <b>#x;" FROM crm.people p JOIN crm.homes h ON p.id = h.id;
CREATE PROCEDURE load_sales AS BEGIN
  INSERT INTO gold.sales (id, euros, source)
  SELECT o.id, -o.amount * r.rate, 'web, "shop"' FROM silver.orders o JOIN bronze.rates r ON o.id = r.id
  JOIN silver.people p ON p.id = o.customer WHERE o.status = 'paid';
END
GO
CREATE TABLE gold.a_summary_with_a_name_too_long_for_any_card AS SELECT sum(euros) AS total FROM gold.sales;
INSERT INTO gold.sales (euros) SELECT total FROM gold.a_summary_with_a_name_too_long_for_any_card;
INSERT INTO silver.orders (amount) SELECT euros FROM gold.sales;
INSERT INTO silver.people (id) SELECT id + 1 FROM silver.people;
"""


def shop():
    return lw.from_sql(SHOP, dialect="tsql")


def tangle(size, seed):
    """Tables in four layers and three domains, with edges that skip lanes, stay in one and run backwards."""
    rng = random.Random(seed)
    layers = ("source", "bronze", "silver", "gold")
    ids = [f"{layers[at * 4 // size]}.t{at}" for at in range(size)]
    ends = [(rng.randrange(at), at) for at in range(size // 4, size) for _ in range(2)] + [(size - 1, size // 2)]
    document = {"nodes": [{"id": it} for it in ids], "edges": [{"from": ids[a], "to": ids[b]} for a, b in ends]}
    return lw.load(document, config={"domains": {"north": ["*1", "*2", "*3"], "south": ["*4", "*5"]}})


def laid_out(part, view):
    graph = SliceGraph(msgspec.convert(part, Slice))
    scene = scene_of(graph, msgspec.convert(view, View))
    layout, flow = lay_out(scene), flow_of(scene)
    return msgspec.json.decode(
        msgspec.json.encode(
            {
                "cards": [
                    [
                        card.id,
                        card.subtitle,
                        card.state,
                        card.hidden,
                        [f"{it.name} {it.mark or ''} {it.state}" for it in card.rows],
                        *box,
                    ]
                    for card, *box in layout.cards
                ],
                "wires": [f"{route.wire.kind} {route.wire.state} {route_paths(route)[0]}" for route in layout.routes],
                "lanes": layout.lanes,
                "size": [layout.width, layout.height],
                "bars": [
                    [card.id, name, *box] for (card, *box), name in zip(flow.layout.cards, flow.names, strict=True)
                ],
                "bands": [
                    [hashlib.sha256(outline.encode()).hexdigest()[:8], backward] for _, outline, backward in flow.bands
                ],
            }
        )
    )


def pictures(lineage, *calls):
    """Each call is a focus and the other arguments of `show`."""
    graph = lineage._graph
    part = slice_of(graph, work=0)
    cases = []
    for focus, arguments in calls:
        target, options = focus and find(graph, focus), ViewOptions.of(arguments).within(graph)
        view = view_of(target, options)
        case = {"view": view, "layout": laid_out(part, view)}
        if len(graph.nodes) <= 60:
            case["mermaid"] = flowchart(sliced := SliceGraph(part), scene_of(sliced, view))
        if len(graph.nodes) <= 60 and set(arguments) <= {"direction", "depth"}:
            hops = lineage.trace(focus, options.direction, options.depth) if focus else ()
            case["csv"] = write_csv(Export(graph, target, options, hops=hops)).decode()
        cases.append(case)
    return {"slice": part, "cases": cases}


def union(files):
    """The slice of the files loaded together. A browser numbers no lines of a fragment, and looks for no gaps or parts."""
    with tempfile.TemporaryDirectory() as folder:
        for name, document in files.items():
            Path(folder, name).write_text(json.dumps(document))
        part = msgspec.json.decode(
            msgspec.json.encode(slice_of(lw.load(folder, cache=False)._graph, budget=sys.maxsize))
        )
    for entry in (*part["detail"]["nodes"], *part["outline"].get("warnings", ())):
        entry.pop("gaps", None)
        entry.pop("nodes", None)
        if entry.get("file") in files:
            entry.pop("line", None)
    for entry in (part["outline"], part["detail"], *part["outline"]["nodes"]):
        for key in ("coverage", "gaps", "gap_count", "doubts", "final", "folds", "parts", "part", "guesses"):
            entry.pop(key, None)
    return part


def saved(lineage, **arguments):
    with tempfile.TemporaryDirectory() as folder:
        lineage.save(Path(folder, "a.json"), **arguments)
        document = json.loads(Path(folder, "a.json").read_text())
    return document | {"metadata": {"generator": "lineage-widget"}}


def fragment_sets():
    edited = saved(shop(), focus="gold.sales", direction="upstream", depth=3)
    edited["nodes"] = [node for node in edited["nodes"] if node["id"] != "silver.people"]
    edited["edges"] = [edge for edge in edited["edges"] if edge["from"] != "shop.orders"]
    next(node for node in edited["nodes"] if node["id"] == "silver.orders")["columns"].pop(0)
    return json.loads((CASES / "fragments.json").read_text()) | {
        "two overlapping slices": {
            "a-graph.json": saved(shop(), focus="gold.sales.euros", direction="upstream", depth=2),
            "b-graph.json": saved(shop(), layers=["source", "bronze", "silver"]),
        },
        "edited by hand": {"a-graph.json": edited},
    }


def write(path, records):
    lines = (f"{json.dumps(name)}: {msgspec.json.encode(record).decode()}" for name, record in records.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    calls = [
        (None, {}),
        (None, {"layers": ["silver", "gold"]}),
        (None, {"jobs": "load_sales"}),
        ("load_sales", {"kinds": "table"}),
        ("load_sales", {"depth": 1}),
        ("gold.sales", {}),
        ("silver.orders", {"direction": "upstream", "depth": 1}),
        ("gold.sales.euros", {}),
        ("silver.orders.status", {"direction": "downstream"}),
        ("silver.people.=A1 <b>#x;", {}),
    ]
    layouts = {
        "shop": pictures(shop(), *calls),
        "tangle": pictures(tangle(28, 1), (None, {"domains": []})),
        "groups": pictures(tangle(130, 2), ("gold.t129", {}), ("bronze.t40", {})),
    }
    write(CASES / "layouts.json", layouts)
    unions = {name: {"files": files, "slice": union(files)} for name, files in fragment_sets().items()}
    write(CASES / "unions.json", unions)
