import json
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

import lineage_widget as lw
from tests.exchange.facts import codes, columns, edges, ids, node


def thing(id, name, type, *names, **more):
    return {
        "id": str(id),
        "name": name,
        "type": type,
        "columns": [{"id": f"{id}_{it}", "name": it} for it in names],
        **more,
    }


def end(text):
    parent, column = text.split(".")
    return {"id": f"{parent}_{column}", "column": column.upper(), "parentId": parent, "parentName": "IGNORED"}


def relationships(*rows):
    return [
        {"id": str(number), "type": type, "target": end(target), "sources": [end(it) for it in sources]}
        for number, (type, target, *sources) in enumerate(rows, 1)
    ]


def flat(objects, *rows):
    return {"dbvendor": "dbvmssql", "dbobjs": objects, "relationships": relationships(*rows)}


def totals(rows="RelationRows"):
    """CREATE VIEW totals AS SELECT region, sum(amount) total FROM sales.orders WHERE paid GROUP BY region"""
    objects = [
        thing(1, "[Sales].[Orders]", "table", "region", "amount", "paid", schema="[Sales]"),
        thing(2, "RS-1", "select_list", "region", "total", rows),
        thing(3, "FUNCTION-1", "function", "SUM"),
        thing(4, "totals", "view", "region", "total", rows),
    ]
    flows = relationships(
        ("fdd", "2.region", "1.region"), ("fdd", "3.SUM", "1.amount"), ("fdr", "3.SUM", "1.region"),
        ("fdd", "2.total", "3.SUM"), ("fdr", f"2.{rows}", "1.paid"), ("fdd", "4.region", "2.region"),
        ("fdd", "4.total", "2.total"), ("fdr", f"4.{rows}", f"2.{rows}"),
    )  # fmt: skip
    return objects, flows


def shapes():
    objects, flows = totals()
    old_objects, old_flows = totals("PseudoRows")
    own = {"name": "[Sales]", "tables": [{**objects[0], "name": "[Orders]", "schema": None}]}
    default = {"name": "DEFAULT", "views": objects[3:], "others": objects[1:3]}
    servers = {
        "nested": {"databases": [{"name": "DEFAULT", "schemas": [own, default]}]},
        "no databases": {"schemas": [own, default]},
        "no schemas": {"databases": [own, default]},
    }
    yield "oldest", {"dbobjs": old_objects, "relations": old_flows}
    yield "middle", {"dbobjs": objects, "relationships": flows}
    for name, server in servers.items():
        yield name, {"dbobjs": {"servers": [{"name": "DEFAULT_SERVER", **server}]}, "relationships": flows}


def as_xml(objects, flows):
    root = ElementTree.Element("dlineage")
    for it in objects:
        tag = it["type"] if it["type"] in ("table", "view") else "resultset"
        element = ElementTree.SubElement(root, tag, {key: value for key, value in it.items() if key != "columns"})
        element.extend([ElementTree.Element("column", column) for column in it["columns"]])
    for flow in flows:
        element = ElementTree.SubElement(root, "relation", id=flow["id"], type=flow["type"])
        for tag, it in (("target", flow["target"]), *(("source", source) for source in flow["sources"])):
            ElementTree.SubElement(element, tag, id=it["id"], column=it["column"], parent_id=it["parentId"])
    return ElementTree.tostring(root, encoding="unicode")


TEXTS = {name: json.dumps(model) for name, model in shapes()}
TEXTS |= {f"{name}, wrapped": json.dumps({"code": 200, "data": {"sqlflow": model}}) for name, model in shapes()}
TEXTS["xml"] = '\n<?xml version="1.0" encoding="UTF-8"?>' + as_xml(*totals())


@pytest.mark.parametrize("shape", TEXTS)
def test_every_shape_gives_end_to_end_edges(shape, tmp_path):
    (tmp_path / ("model.xml" if shape == "xml" else "model.json")).write_text(TEXTS[shape])
    (tmp_path / "pom.xml").write_text("<project/>")
    for lineage in (lw.from_text(TEXTS[shape]), lw.load(tmp_path)):
        assert ids(lineage) == ["sales.orders", "totals"]
        assert columns(lineage) == {
            ("sales.orders.region", "totals.region"): "unknown",
            ("sales.orders.amount", "totals.total"): "aggregate",
        }
        assert [step.filter_columns for step in lineage.steps()] == [("sales.orders.paid",)]
        assert [column.name for column in node(lineage, "totals").columns] == ["region", "total"]
        assert {edge.via for edge in lineage.column_edges()} == {("RS-1",)}
        assert [(hit.node, hit.effect) for hit in lineage.impact("orders.paid")] == [("totals", "rows")]
        assert codes(lineage) == []


def test_a_result_set_that_feeds_nothing_is_a_query():
    lineage = lw.load(flat([thing(1, "t", "table", "a"), thing(2, "RS-1", "select_list", "b")], ("fdd", "2.b", "1.a")))
    assert [(it.id, it.kind) for it in lineage.nodes()] == [("query:RS-1", "query"), ("t", "table")]
    assert list(columns(lineage)) == [("t.a", "query:RS-1.b")]


def test_keys_and_joins_are_no_flows():
    model = flat(
        [thing(1, "a", "table", "x"), thing(2, "b", "table", "x")],
        *((it, "2.x", "1.x") for it in ("fdd", "er", "join")),
    )
    model["relationships"][0]["effectType"] = "foreign_key"
    assert edges(lw.load(model)) == set()


def test_long_chains_and_loops_of_intermediates_end():
    objects = [
        thing(0, "a", "table", "x"),
        *(thing(n, f"RS-{n}", "select_list", "x") for n in range(1, 3000)),
        thing(3000, "b", "table", "x"),
    ]
    rows = [("fdd", f"{n}.x", f"{n - 1}.x", *([f"{n - 2}.x"] if n > 1 else [])) for n in range(1, 3001)]
    assert list(columns(lw.load(flat(objects, *rows, ("fdd", "1.x", "2999.x"))))) == [("a.x", "b.x")]


def test_a_duplicate_and_a_dangling_id_are_named():
    objects = [thing(1, "a", "table", "x"), thing(2, "b", "table", "x", "y"), thing(1, "c", "table", "z")]
    text = json.dumps(flat(objects, ("fdd", "2.x", "1.x"), ("fdd", "2.y", "1.nope")), indent=1)
    lineage = lw.from_text(text)
    duplicate, dangling = lineage.warnings()
    assert (duplicate.code, dangling.code) == ("duplicate-id", "dangling-id")
    assert "'1'" in duplicate.message and "'a' and 'c'" in duplicate.message
    assert "'1_nope'" in dangling.message and "1_nope" in text.split("\n")[dangling.line - 1]
    assert list(columns(lineage)) == [("a.x", "b.x")]


@pytest.mark.parametrize(
    ("doctype", "named"),
    [('<!DOCTYPE dlineage [<!ENTITY a "aaaa">]>', "entity 'a'"), ('<!DOCTYPE dlineage SYSTEM "own.dtd">', "DTD")],
)
def test_xml_with_a_dtd_is_refused_by_name(doctype, named):
    with pytest.raises(lw.LineageError, match=named):
        lw.from_text(doctype + as_xml(*totals()))


def test_a_broken_model_in_a_folder_is_reported(tmp_path):
    (tmp_path / "a.sql").write_text("INSERT INTO b SELECT x FROM a")
    (tmp_path / "cut.json").write_text(TEXTS["nested"][:-20])
    (tmp_path / "cut.xml").write_text(TEXTS["xml"][:-20])
    assert codes(lw.load(tmp_path)) == ["invalid-json", "invalid-xml"]


def test_export_edit_by_hand_load_and_draw(tmp_path):
    lw.from_sql("CREATE TABLE s.b AS SELECT x, y FROM s.a WHERE z > 0").save(tmp_path / "m.json", format="sqlflow")
    model = json.loads((tmp_path / "m.json").read_text())
    a, b = tables = model["dbobjs"]["servers"][0]["databases"][0]["schemas"][0]["tables"]
    listed = [*tables, *a["columns"], *b["columns"], *model["relationships"], *model["processes"]]
    assert len({int(it["id"]) for it in listed}) == len(listed)

    a["name"] = "orders"
    b["displayName"] = "Daily sales"
    tables.append({"id": 900, "name": "report", "type": "view", "columns": [{"id": 901, "name": "total"}]})
    del model["relationships"][1]
    source = {"id": b["columns"][0]["id"], "parentId": b["id"]}
    model["relationships"].append(
        {"id": 902, "type": "fdd", "target": {"id": 901, "parentId": 900}, "sources": [source]}
    )
    edited = lw.from_text(json.dumps(model))
    assert columns(edited) == {("s.orders.x", "s.b.x"): "direct", ("s.b.x", "s.report.total"): "unknown"}
    assert codes(edited) == []
    edited.save(tmp_path / "m.svg")
    assert "Daily sales" in (tmp_path / "m.svg").read_text()


def test_real_outputs(tmp_path):
    """SQLFLOW_PUBLIC is a checkout of sqlparser/sqlflow_public."""
    if not (root := os.environ.get("SQLFLOW_PUBLIC")):
        pytest.skip("SQLFLOW_PUBLIC is not set")
    files = [it for it in Path(root).rglob("*") if it.suffix in (".json", ".xml") and it.is_file()]
    files = [it for it in files if any(mark in it.read_bytes() for mark in (b'"dbobjs"', b"<dlineage"))]
    assert files
    for file in files:
        lineage = lw.load(file)
        assert set(codes(lineage)) <= {"sqlflow-warning", "unknown-column"}, file
        lineage.save(tmp_path / "again.xml")
        again = lw.load(tmp_path / "again.xml")
        assert (ids(again), columns(again)) == (ids(lineage), columns(lineage)), file


def test_a_listed_table_of_an_unknown_type_is_a_table():
    listed = {"tables": [thing(1, "a", "external_table", "x")], "views": [thing(2, "b", "Secure View", "x")]}
    lineage = lw.load(flat(listed, ("fdd", "2.x", "1.x")))
    assert (edges(lineage), node(lineage, "b").kind) == ({("a", "b")}, "view")
