import itertools
import shutil

import pytest

import lineage_widget as lw

VIEW = "-- Größe\nCREATE VIEW v AS\nSELECT prénom FROM t\n"
CHAIN = {
    "1.sql": "CREATE TABLE dbo.c AS SELECT * FROM b",
    "2.sql": "CREATE TABLE dbo.b AS SELECT x + 1 AS y FROM a",
    "3.sql": "CREATE TABLE dbo.a (x INT)",
}


def facts(lineage):
    return [
        list(rows()) for rows in (lineage.nodes, lineage.edges, lineage.steps, lineage.column_edges, lineage.warnings)
    ]


def files(lineage):
    return [source.file for source in lineage.sources()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_files_as_people_save_them(folder, encoding):
    lineage = lw.load(folder({"V.SQL": VIEW.replace("\n", "\r\n").encode(encoding)}), strict=True)
    assert [(edge.source_column, edge.line) for edge in lineage.column_edges()] == [("prénom", 3)]


def test_order_and_joining_change_nothing(folder):
    root = folder(CHAIN)
    whole = facts(lw.load(root))
    assert [(edge.source, edge.target_column) for edge in whole[3]] == [("dbo.b", "y"), ("dbo.a", "y")]
    for a, b, c in itertools.permutations(root / name for name in CHAIN):
        assert facts(lw.load(a, b, c)) == facts(lw.load(a) | lw.load(b, c) | lw.load(a)) == whole


def test_globs_and_zips(folder, tmp_path):
    root = folder({"a.sql": VIEW, "sub/b.sql": "CREATE TABLE t (prénom TEXT)"})
    assert files(lw.load(root / "*.sql")) == ["a.sql"]
    assert files(lw.load(root / "**" / "*.sql")) == ["a.sql", "sub/b.sql"]
    assert facts(lw.load(shutil.make_archive(tmp_path / "z", "zip", root))) == facts(lw.load(root))


def test_clutter_is_skipped_and_broken_files_cost_themselves(folder):
    clutter = dict.fromkeys(
        [".git/a.sql", "node_modules/a.sql", "env/a.sql", "env/pyvenv.cfg", "x.json", "x.csv"], VIEW
    )
    root = folder({**clutter, "v.sql": VIEW, "blob.sql": bytes(range(256)), "cut-graph.json": '{\n"nodes": ['})
    (root / "loop").symlink_to(root)
    lineage = lw.load(root)
    assert files(lineage) == ["blob.sql", "cut-graph.json", "v.sql"]
    assert [(one.code, one.line) for one in lineage.warnings()] == [("unreadable-file", None), ("invalid-json", 2)]
    with pytest.raises(lw.LineageError, match=r"cut-graph\.json, line 2"):
        lw.load(root, strict=True)


def test_a_wrong_path_or_an_empty_input_raises(folder):
    root = folder({"models/notes.txt": "hello"})
    with pytest.raises(lw.LineageError, match=r"Closest: .*models"):
        lw.load(root / "modles")
    with pytest.raises(lw.LineageError, match="Found no lineage"):
        lw.load(root)


def test_the_demo_follows_a_number_from_source_to_report():
    lineage = lw.demo()
    assert not lineage.warnings()
    assert {node.layer for node in lineage.nodes()} == {"source", "bronze", "silver", "gold", "model", "consumer"}
    path = {(hop.node, hop.column) for hop in lineage.trace("fct_sales.amount_eur")}
    assert {("shop.orders", "amount_cents"), ("finance.fx_rates", "rate_to_eur"), ("model.Sales", "Revenue")} <= path


def test_a_saved_graph_loads_back_equal_alone_and_beside_its_source(tmp_path):
    lineage = lw.demo()
    lineage.save(tmp_path / "demo-graph.json")
    saved = lw.load(tmp_path)
    assert facts(saved) == facts(lineage | saved) == facts(lineage)
