"""What the cases cannot say: names, evidence, ways of loading, and input that is huge or damaged."""

import json
from pathlib import Path

import pytest

import lineage_widget as lw
from lineage_widget.inputs.file import InputFile, Settings
from lineage_widget.inputs.stores import Store
from lineage_widget.languages.pipelines.runs import runs_of
from lineage_widget.platforms.fabric.onelake import workspace_of
from tests.readers.fabric.test_cases import cases, write

LOGICAL, PHYSICAL = "aaaaaaaa-bbbb-cccc-dddd-eeeeffffffff", "ffffffff-eeee-dddd-cccc-bbbbaaaaaaaa"
PAIRED, DISPUTED = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
ONELAKE = "abfss://${workspace}@onelake.dfs.fabric.microsoft.com"
DEMO = Path(lw.__file__).with_name("demo_project") / "powerbi"
SAMPLES = Path(__file__).parents[4] / "shared" / "samples" / "fabric"
TABLE = 'Sql.Database("s.example", "db"){[Schema="s", Item="a"]}[Data]'


def platform(kind, name, guid=""):
    return json.dumps({"metadata": {"type": kind, "displayName": name}, "config": {"logicalId": guid}})


def notebook(guid, name):
    return f'# META "default_lakehouse": "{guid}",\n# META "default_lakehouse_name": "{name}"'


def store(files):
    return Store({path: text.encode() for path, text in files.items()})


WORKSPACE = {
    "old.Lakehouse/.platform": platform("Lakehouse", "Gold", LOGICAL),
    "old.Lakehouse/lakehouse.metadata.json": '{"defaultSchema": "dbo"}',
    "Raw.Lakehouse/lakehouse.metadata.json": "{}",
    "a.Notebook/notebook-content.py": notebook(PAIRED, "Raw"),
    "b.Notebook/notebook-content.py": notebook(PHYSICAL, "Raw"),
    "c.Notebook/notebook-content.py": notebook(DISPUTED, "Raw"),
    "d.Notebook/notebook-content.py": notebook(DISPUTED, "Gold"),
}


@pytest.mark.parametrize(
    ("written", "default", "expected"),
    [
        ("T", "Gold", "gold.dbo.t"),
        ("sales.t", "Gold", "gold.sales.t"),
        ("gold.t", "Gold", "gold.gold.t"),
        ("raw.t", "Gold", "raw.t"),
        ("dbo.t", "Raw", "raw.t"),
        ("gold.t", "Raw", "gold.dbo.t"),
        ("elsewhere.t", "Raw", "elsewhere.t"),
        ("my workspace.gold.dbo.t", "Raw", "gold.dbo.t"),
        ("my workspace.raw.t", "Gold", "raw.t"),
        ("t", None, "t"),
        ("Tables/t", "Gold", "gold.dbo.t"),
        ("/lakehouse/default/Tables/t/day=1/part-0.parquet", "Raw", "raw.t"),
        (f"{ONELAKE}/Gold.Lakehouse/Tables/dbo/T/", None, "gold.dbo.t"),
        (f"{ONELAKE}/{PHYSICAL}/Tables/t", None, "gold.dbo.t"),
        (f"https://westus-onelake.dfs.fabric.microsoft.com/w/{LOGICAL}/Tables/dbo/t", None, "gold.dbo.t"),
        (f"{ONELAKE}/{PAIRED}/Tables/t", None, "raw.t"),
        (f"{ONELAKE}/{DISPUTED}/Tables/t", None, f"{DISPUTED}.t"),
        ("Files/in/a.csv", "Raw", "file:Raw/Files/in/a.csv"),
        (f"{ONELAKE}/raw.lakehouse/Files/in/a.csv?sig=x", None, "file:Raw/Files/in/a.csv"),
        ("s3://ann:pw@box/Tables/t", "Raw", "file:s3://box/Tables/t"),
    ],
)
def test_one_name_however_it_is_reached(written, default, expected):
    workspace = workspace_of(InputFile("x", store(WORKSPACE), Settings()))
    lakehouse = workspace.default_lakehouse({"dependencies": {"lakehouse": {"default_lakehouse_name": default}}})
    name = workspace.path(written, lakehouse) if "/" in written else workspace.table(written.split("."), lakehouse)
    assert name.id == expected


def test_the_workspace_is_read_once_for_all_files():
    files, reads = store(WORKSPACE), []
    read = files.read
    files.read = lambda path, limit=-1: reads.append(path) or read(path, limit)
    for path in WORKSPACE:
        workspace_of(InputFile(path, files, Settings()))
    assert sorted(reads) == sorted(WORKSPACE)


def test_a_notebook_gets_the_arguments_of_each_run():
    given = {"t": {"value": {"value": "@item()", "type": "Expression"}}, "password": {"value": "hunter2"}}
    run = {"name": "Run", "type": "TridentNotebook", "typeProperties": {"notebookId": LOGICAL, "parameters": given}}
    items = {"value": "@createArray('a', 'b', 'a')", "type": "Expression"}
    loop = {"name": "Each", "type": "ForEach", "typeProperties": {"items": items, "activities": [run]}}
    files = {
        "N.Notebook/.platform": platform("Notebook", "N", LOGICAL),
        "P.DataPipeline/pipeline-content.json": json.dumps({"properties": {"activities": [loop]}}),
    }
    file = InputFile("N.Notebook/notebook-content.py", store(files), Settings())
    assert runs_of(file).arguments == {"N.Notebook/": [{"t": "a"}, {"t": "b"}]}


def test_the_demo_follows_a_measure_from_the_report_to_the_source():
    lineage = lw.demo()
    hops = {(hop.node, hop.column): hop for hop in lineage.upstream("dashboard:Margins.Gross margin")}
    assert hops["shop.orders", "amount_cents"].transform == "aggregate"
    cost = hops["model:Shop.Articles", "Unit cost"]
    assert (cost.expression, cost.file, cost.line) == (
        "[Turnover] - SUMX(Purchases, RELATED(Articles[Unit cost]))",
        "powerbi/Shop.SemanticModel/definition/tables/Purchases.tmdl",
        6,
    )
    assert ("dashboard:Margins", "rows") in {(hit.node, hit.effect) for hit in lineage.impact("fct_sales.country")}
    (margin,) = (one for one in lineage._graph.nodes["model:Shop.Purchases"].columns if one.name == "Gross margin")
    assert margin.description == "Turnover, less what the articles cost us."


def test_a_job_holds_its_steps(tmp_path):
    sections = next(case.values[0] for case in cases() if "a file to a table" in case.id)
    (step,) = write(tmp_path, sections).steps()
    assert (step.kind, step.container, step.file, step.line) == ("copy", "job:P", "P.DataPipeline/pipeline-content.json", 2)  # fmt: skip


@pytest.mark.parametrize(
    ("path", "edge"),
    [
        ("Shop.SemanticModel", ("gold.dbo.fct_sales", "model:Shop.Purchases")),
        ("Shop.SemanticModel/definition/tables/Articles.tmdl", ("gold.dbo.dim_product", "model:Shop.Articles")),
        ("Margins.Report/definition.pbir", ("model:Shop.Articles", "dashboard:Margins")),
        ("Margins.Report/definition/report.json", ("model:Shop.Articles", "dashboard:Margins")),
        ("Margins.Report/definition/pages/overview", ("model:Shop.Articles", "dashboard:Margins")),
    ],
)
def test_a_part_of_a_project_keeps_its_names(path, edge):
    lineage = lw.load(DEMO / path, strict=True, cache=False)
    assert edge in {(one.source, one.target) for one in lineage.edges()}


def test_pasted_text():
    model = lw.from_text(f"table T\n\tpartition T = m\n\t\tsource = {TABLE}")
    assert [(edge.source, edge.target) for edge in model.edges()] == [("db.s.a", "model:model.T")]
    flow = lw.from_text(f"section Section1;\nshared Q = {TABLE};")
    assert [(edge.source, edge.target) for edge in flow.edges()] == [("db.s.a", "job:dataflow")]


STEPS = ", ".join(f's{n + 1} = Table.RenameColumns(s{n}, {{"c{n}", "c{n + 1}"}})' for n in range(1200))


@pytest.mark.parametrize(
    ("body", "column"),
    [
        (f"\tpartition T = m\n\t\tsource = let s0 = {TABLE}[[c0]], {STEPS} in s1200", "c1200"),
        (f"\tpartition T = m\n\t\tsource = {'(' * 3000}{TABLE}[[c0]]{')' * 3000}", "c0"),
        (f'\tpartition T = m\n\t\tsource = Table.AddColumn({TABLE}, "x", each {"if [c0] then 1 else " * 1500}0)', "x"),
        (f"\tcolumn c0\n\tmeasure m = {'ABS(' * 3000}[c0]{')' * 3000}\n\tpartition T = m\n\t\tsource = {TABLE}", "m"),
    ],
    ids=["steps", "brackets", "conditions", "dax"],
)
def test_depth_far_beyond_real_use_is_read(body, column):
    lineage = lw.from_text(f"table T\n{body}")
    assert not lineage.warnings()
    assert column in {hop.column for hop in lineage.downstream("db.s.a.c0")}


def test_m_that_doubles_its_work_is_cut_short(monkeypatch):
    monkeypatch.setattr("lineage_widget.languages.m.evaluate.MOST_STEPS", 2000)
    functions = ", ".join(f"f{n + 1} = (x) => f{n}(x) & f{n}(x)" for n in range(60))
    lineage = lw.from_text(f'table T\n\tpartition T = m\n\t\tsource = let f0 = (x) => x, {functions} in f60("a")')
    assert [warning.code for warning in lineage.warnings()] == ["step-limit"]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs the shared samples")
def test_the_samples():
    lineage = lw.load(SAMPLES, cache=False)
    edges = {(edge.source, edge.target) for edge in lineage.edges()}
    assert ("file:capacities", "file:FUAM_Lakehouse/Files/raw/capacities/capacities.json") in edges
    assert ("dbo.quota_fabric", "model:fabric.quota_fabric") in edges
    inputs = {(hop.node, hop.column) for hop in lineage.upstream("model:fabric.quota_fabric.Quota Ratio")}
    assert {("dbo.quota_fabric", "Usage"), ("dbo.quota_fabric", "Limit")} <= inputs


@pytest.mark.parametrize(
    ("kind", "clauses"), [("", ("LEFT JOIN B",)), (", JoinKind.LeftAnti", ("ANTI JOIN B",)), (", JoinKind.Inner", ())]
)
def test_a_merge_states_its_kind(tmp_path, kind, clauses):
    query = f'let B = {TABLE} in Table.NestedJoin({TABLE}, "id", B, "id", "b"{kind})'
    (tmp_path / "T.tmdl").write_text(f"table T\n\tpartition T = m\n\t\tsource = {query}\n")
    assert [step.clauses for step in lw.load(tmp_path).steps()] == [clauses]


def test_what_the_clock_cut_short_is_read_again(tmp_path, monkeypatch):
    steps = "".join(f"S{n + 1} = Table.Buffer(S{n}), " for n in range(20))
    copy = {
        "name": "c",
        "type": "Script",
        "typeProperties": {"scripts": [{"text": "INSERT u SELECT * FROM @{item()}"}]},
    }
    loop = {"name": "l", "type": "ForEach", "typeProperties": {"items": ["p"], "activities": [copy]}}
    (tmp_path / "pipeline-content.json").write_text(json.dumps({"properties": {"activities": [loop]}}))
    (tmp_path / "T.tmdl").write_text(
        f"table T\n\tpartition T = m\n\t\tsource = let S0 = {TABLE}, {steps}Z = S20 in Z\n"
    )
    (tmp_path / "n.py").write_text("for n in range(100):\n    spark.table('s').write.saveAsTable(f't{n}')\n")
    with monkeypatch.context() as patch:
        for module in ("languages.python.budget", "languages.pipelines.runs", "languages.m.evaluate"):
            patch.setattr(f"lineage_widget.{module}.MOST_SECONDS", -1)
        cut = {one.file for one in lw.load(tmp_path).warnings("step-limit")}
    assert cut == {"pipeline-content.json", "T.tmdl", "n.py"}
    again = lw.load(tmp_path)
    assert not again.warnings()
    assert {"t99", "p", "db.s.a"} <= {node.id for node in again.nodes()}
