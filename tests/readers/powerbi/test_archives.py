"""`.pbix` and `.pbit` files, and TMSL scripts."""

import json
import os
import random
import sys

import pytest

import lineage_widget as lw
from lineage_widget.readers.powerbi import backup
from tests.projects import column_edges, left_on_disk
from tests.readers.databricks.test_dashboards import damaged
from tests.readers.powerbi import archives as parts
from tests.readers.unread.samples import zipped

GUID = "4d43ebf1-7d15-4716-b220-0b7d511a7845"
TEMPLATE = zipped(parts.layout() | parts.schema())
MODEL = {("dw.gold.sales.net", "model:Shop.Sales.Net"), ("model:Shop.Sales.Net", "model:Shop.Sales.Total")}
WHOLE = {*MODEL, ("model:Shop.Sales.Total", "dashboard:Shop.Total")}


def result(lineage):
    return column_edges(lineage), [warning.code for warning in lineage.warnings()]


def pbix(model=None):
    return zipped(parts.layout() | {"DataModel": model or parts.compressed(parts.backup(parts.definition()))})


@pytest.mark.parametrize("report", [parts.layout(), parts.pbir()])
def test_a_template(report, folder):
    assert result(lw.load(folder({"Shop.PBIT": zipped(report | parts.schema())}))) == (WHOLE, [])


@pytest.mark.parametrize("query", ["SELECT * FROM [Sales (2)]", "SELECT * FROM [a = b]", "SELECT net FROM gold.sales"])
def test_an_older_file_keeps_its_queries_apart(query, folder):
    section = f'section Section1;\n[Description = "x"]\nshared #"a = b" = {parts.QUERY};\nshared Sales = (#"a = b");'
    members = parts.layout() | parts.schema({"query": query, "dataSource": "d"}) | parts.mashup(section)
    assert result(lw.load(folder({"Shop.pbit": zipped(members)}))) == (WHOLE, [])


def test_a_query_that_is_lost_is_no_table(folder):
    members = parts.layout() | parts.schema({"query": "SELECT * FROM [Sales]"}) | {"DataMashup": b"damaged"}
    lineage = lw.load(folder({"Shop.pbit": zipped(members)}))
    assert ({node.kind for node in lineage.nodes()}, result(lineage)[1]) == ({"model-object", "dashboard"}, ["unsupported-partition"])  # fmt: skip


@pytest.mark.parametrize(("kind", "pack"), [("Type", parts.compressed), ("BindingType", bytes)])
def test_a_compressed_model_is_read_without_its_rows(kind, pack, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LINEAGE_WIDGET_CACHE", str(tmp_path / "kept"))
    lineage = lw.load(folder({"Shop.pbix": pbix(pack(parts.backup(parts.definition(kind))))}))
    assert result(lineage) == (WHOLE, [])
    assert {node.id: len(node.columns) for node in lineage.nodes() if node.kind == "model-object"} == {"model:Shop.Sales": 2}  # fmt: skip
    assert parts.ROW not in left_on_disk(tmp_path, lineage)


def test_without_the_extra_the_report_is_read_and_installing_it_adds_the_model(folder, monkeypatch):
    root = folder(
        {"Shop.pbix": pbix(), "a.sql": "CREATE TABLE dw.gold.sales (net INT); CREATE TABLE dw.gold.other (a INT)"}
    )
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pbixray", None)
        lineage = lw.load(root)
    assert result(lineage) == (WHOLE - MODEL, ["missing-extra"])
    assert "lineage-widget[pbix]" in lineage.upstream("dashboard:Shop.Total").gaps[0].remedy
    assert [lineage.downstream(f"dw.gold.{name}").complete for name in ("sales", "other")] == [False, True]
    assert result(lw.load(root)) == (WHOLE, [])


@pytest.mark.parametrize(
    ("catalog", "published", "codes"),
    [("Shop", "", []), (GUID, GUID, []), (GUID, "", ["guessed-name"]), ("Other", "", ["missing-item"])],
)
def test_a_live_connection_leads_to_its_model(catalog, published, codes, folder):
    live = parts.connection(f"Data Source=pbiazure://api.powerbi.com;Initial Catalog={catalog};Password=x", GUID)
    ids = {"Connections": json.dumps({"RemoteArtifacts": [{"DatasetId": published}]})}
    lineage = lw.load(folder({"Thin.pbix": zipped(parts.layout() | live), "m/Shop.pbit": zipped(parts.schema() | ids)}))
    model = "Other" if catalog == "Other" else "Shop"
    assert result(lineage) == ({*MODEL, (f"model:{model}.Sales.Total", "dashboard:Thin.Total")}, codes)
    assert lineage.upstream("dashboard:Thin.Total").complete == (not codes)


PROJECT = {
    "Shop.SemanticModel/model.bim": parts.schema()["DataModelSchema"],
    "Shop.Report/report.json": parts.layout()["Report/Layout"],
    "Shop.Report/definition.pbir": {"datasetReference": {"byPath": {"path": "../Shop.SemanticModel"}}},
}


@pytest.mark.parametrize("twin", [{"Shop.pbit": TEMPLATE}, PROJECT, dict(list(PROJECT.items())[:1])])
def test_a_file_beside_the_same_project_does_not_double_it(twin, folder):
    lineage = lw.load(folder({"Shop.pbix": pbix(), **twin}))
    assert (result(lineage), len(lineage.steps())) == ((WHOLE, []), 3)


@pytest.mark.parametrize(("table", "reports"), [("Sales", 1), ("Costs", 2)])
def test_a_project_in_another_folder_is_told_by_its_tables(table, reports, folder):
    diagram = {"DiagramLayout": parts.wide({"diagrams": [{"nodes": [{"nodeIndex": table}]}]})}
    files = {f"src/{path}": content for path, content in PROJECT.items()}
    lineage = lw.load(folder(files | {"out/Shop.pbit": zipped(parts.layout() | parts.schema() | diagram)}))
    assert sum(node.kind == "dashboard" for node in lineage.nodes()) == reports


def test_files_of_one_name_in_two_folders_stay_apart(folder):
    other = zipped(parts.layout() | parts.schema({"type": "m", "expression": parts.QUERY.replace("sales", "costs")}))
    lineage = lw.load(folder({"a/Shop.pbit": TEMPLATE, "b/Shop.pbit": other}))
    origins = [[row.node for row in lineage.origins(f"dashboard:{own}/Shop.Total")] for own in "ab"]
    assert origins == [["dw.gold.sales"], ["dw.gold.costs"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEMPLATE[:200], "cut short"),
        (b".pfile\3\0\0\0", "sensitivity label"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (zipped({"a.txt": "a"}), "no report and no model"),
    ],
)
def test_a_file_that_cannot_be_opened_costs_only_itself(content, cause, folder):
    lineage = lw.load(folder({"Shop.pbit": TEMPLATE, "bad.pbix": content}))
    (warning,) = lineage.warnings()
    assert (column_edges(lineage), warning.file, cause in warning.message) == (WHOLE, "bad.pbix", True)


def test_a_password_is_named(folder):
    locked = TEMPLATE.replace(b"PK\1\2\x14\3\x14\0\0\0", b"PK\1\2\x14\3\x14\0\1\0")
    warnings = lw.load(folder({"Shop.pbit": TEMPLATE, "bad.pbix": locked})).warnings()
    assert {"needs a password" in warning.message for warning in warnings} == {True}


@pytest.mark.parametrize(("size", "code"), [(3 << 30, "file-too-large"), (99 << 20, "file-too-large"), (9, "unreadable-file")])  # fmt: skip
def test_a_model_that_cannot_be_unpacked_leaves_the_report(size, code, folder):
    lineage = lw.load(folder({"Shop.pbix": pbix(parts.compressed(parts.backup(parts.definition()), size))}))
    assert result(lineage) == (WHOLE - MODEL, [code])


def test_a_damaged_report_leaves_the_model(folder):
    lineage = lw.load(folder({"Shop.pbit": zipped({"Report/Layout": parts.wide('{"a": ')} | parts.schema())}))
    assert result(lineage) == (MODEL, ["invalid-json"])
    assert not lineage.downstream("model:Shop.Sales.Total").complete


DATABASE = {"name": "Shop", "model": {"tables": [parts.table()]}}
_PLACE = {"database": "Shop", "table": "Sales"}
_STEPS = [
    {"create": {"parentObject": {"database": "Shop"}, "table": parts.table() | {"partitions": []}}},
    {"createOrReplace": {"object": _PLACE, "partition": parts.table()["partitions"][0]}},
    {"refresh": {"type": "full", "objects": [_PLACE]}},
]


@pytest.mark.parametrize(
    ("path", "script"),
    [
        ("a.xmla", {"createOrReplace": {"object": {"database": "Shop"}, "database": DATABASE}}),
        ("a.json", {"create": {"database": DATABASE}}),
        ("a.tmsl", {"createOrReplace": {"object": _PLACE, "table": parts.table()}}),
        ("a.json", {"sequence": {"operations": _STEPS}}),
    ],
)
def test_a_script_defines_a_model(path, script, folder):
    assert result(lw.load(folder({path: script, "refresh.xmla": _STEPS[2]}))) == (MODEL, [])


def flipped(data, rng):
    changed = bytearray(data)
    for _ in range(3):
        changed[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(changed)


def test_no_damage_makes_the_readers_fail(folder):
    rng, files, old = random.Random(1), {}, parts.schema({"query": "SELECT * FROM [Sales]"})
    for number in range(20):
        queries = flipped(parts.mashup(f"section S; shared Sales = {parts.QUERY};")["DataMashup"], rng)
        files[f"zip{number}.pbit"] = flipped(TEMPLATE, rng)
        files[f"queries{number}.pbit"] = zipped(old | {"DataMashup": queries})
        files[f"{number}.xmla"] = json.dumps(damaged({"sequence": {"operations": _STEPS}}, rng))
    assert "reader-failed" not in result(lw.load(folder(files)))[1]


@pytest.mark.slow
def test_a_damaged_model_ends_and_prints_nothing(folder, monkeypatch, capfd):
    """The decompressor never returns from some of these."""
    monkeypatch.setattr(backup, "_SECONDS", 5)
    rng, whole = random.Random(1), parts.compressed(parts.backup(parts.definition()))
    for number in range(12):
        model = flipped(whole, rng) if number % 3 else parts.backup(flipped(parts.definition(), rng))
        lineage = lw.load(folder({"Shop.pbix": pbix(model)}, str(number)), progress=False)
        assert "dashboard:Shop" in {node.id for node in lineage.nodes()}
        assert "reader-failed" not in result(lineage)[1]
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif("POWER_BI_FILES" not in os.environ, reason="Set POWER_BI_FILES to a folder of real files.")
def test_real_files():
    lineage = lw.load(os.environ["POWER_BI_FILES"])
    assert {"dashboard", "model-object"} <= {node.kind for node in lineage.nodes()}
    assert {"reader-failed", "unreadable-file", "missing-extra"}.isdisjoint(result(lineage)[1])
