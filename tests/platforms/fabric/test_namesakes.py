"""Fabric items that share a name, and that the input shows to be different, get different ids."""

import json

import pytest

import lineage_widget as lw
from tests.projects import laid_out, table_edges

ZEROS = "00000000-0000-0000-0000-000000000000"


def guid(digit):
    return f"{digit * 8}-{digit * 4}-4000-8000-0123456789ab"


def item(folder, logical):
    name, _, kind = folder.rpartition("/")[2].rpartition(".")
    platform = {"metadata": {"type": kind, "displayName": name}, "config": {"logicalId": guid(logical)}}
    return {f"{folder}/.platform": json.dumps(platform)}


def notebook(folder, source, target, lakehouse=None, workspace=None):
    default = {"default_lakehouse_name": "Gold"}
    default |= {"default_lakehouse": lakehouse, "default_lakehouse_workspace_id": workspace} if lakehouse else {}
    meta = json.dumps({"kernel_info": {"name": "synapse_pyspark"}, "dependencies": {"lakehouse": default}})
    read = f"spark.read.load({source!r})" if "/" in source else f"spark.table({source!r})"
    text = (
        f"# Fabric notebook source\n\n# METADATA ********************\n\n# META {meta}\n\n"
        f"# CELL ********************\n\n{read}.select('amount').write.saveAsTable({target!r})\n"
    )
    return {f"{folder}.Notebook/notebook-content.py": text}


def edges(tmp_path, files, **options):
    return table_edges(lw.load(laid_out(tmp_path, files), cache=False, **options))


EXPORTS = item("HR/Gold.Lakehouse", "a") | item("Sales/Gold.Lakehouse", "b")
HR = notebook("HR/A", "salaries", "facts", guid("1"), guid("2"))
SALES = notebook("Sales/B", "facts", "report", guid("3"), guid("4"))
APART = {("hr.gold.salaries", "hr.gold.facts"), ("sales.gold.facts", "sales.gold.report")}
TOGETHER = {("gold.salaries", "gold.facts"), ("gold.facts", "gold.report")}


@pytest.mark.parametrize(
    "notebooks",
    [
        HR | SALES,
        notebook("HR/A", "salaries", "facts") | notebook("Sales/B", "Gold.facts", "report"),
        notebook("x/A", "salaries", "facts", guid("a"), ZEROS) | notebook("x/B", "facts", "report", guid("b"), ZEROS),
    ],
    ids=["service's ids", "names", "logical ids"],
)
def test_exported_lakehouses_take_their_folders_in_front(tmp_path, notebooks):
    assert edges(tmp_path, EXPORTS | notebooks) == APART


def test_a_guid_reaches_into_the_other_workspace(tmp_path):
    second = notebook("HR/A2", "facts", "more", guid("1"), guid("2"))
    visitor = notebook("Sales/C", "facts", "copied", guid("1"), guid("2"))
    assert ("hr.gold.facts", "hr.gold.copied") in edges(tmp_path, EXPORTS | HR | SALES | second | visitor)


def test_without_exports_the_guids_stand_in_front_and_a_warning_says_how_to_join_them(tmp_path):
    lineage = lw.load(laid_out(tmp_path, HR | SALES), cache=False)
    assert table_edges(lineage) == {
        ("11111111.gold.salaries", "11111111.gold.facts"),
        ("33333333.gold.facts", "33333333.gold.report"),
    }
    (warning,) = lineage.warnings()
    assert warning.code == "unlinked-name" and "`33333333.gold.facts: 11111111.gold.facts`" in warning.message
    joined = lw.load(tmp_path, cache=False, config={"aliases": {"33333333.gold.facts": "11111111.gold.facts"}})
    assert {row.node for row in joined.upstream("report.amount")} == {"11111111.gold.facts", "11111111.gold.salaries"}
    assert not joined.warnings()


def test_two_loads_that_are_joined_equal_one(tmp_path):
    laid_out(tmp_path, EXPORTS | HR | SALES)
    assert table_edges(lw.load(tmp_path / "HR") | lw.load(tmp_path / "Sales")) == APART


@pytest.mark.parametrize(
    "files",
    [
        HR | notebook("Sales/B", "facts", "report", guid("1"), guid("2")),
        HR | notebook("Sales/B", "facts", "report"),
        HR | SALES | item("HR/Gold.Lakehouse", "a") | item("Sales/Gold.Lakehouse", "a"),
        HR | item("HR/Gold.Lakehouse", "a") | notebook("HR/B", "facts", "report", guid("c"), ZEROS),
    ],
    ids=["one GUID", "one without a GUID", "one item deployed twice", "the same workspace"],
)
def test_one_lakehouse_keeps_its_short_ids(tmp_path, files):
    assert edges(tmp_path, files) == TOGETHER


@pytest.mark.parametrize(
    "spelling",
    [
        "abfss://{}@onelake.dfs.fabric.microsoft.com/Silver.Lakehouse/Tables/dbo/t",
        "https://onelake.dfs.fabric.microsoft.com/{}/Silver.Lakehouse/Tables/dbo/t",
        "{}.Silver.dbo.t",
    ],
)
def test_workspaces_in_addresses_and_names_tell_lakehouses_apart(tmp_path, spelling):
    files = notebook("A", spelling.format("HR"), "a") | notebook("B", spelling.format("Sales"), "b")
    assert edges(tmp_path, files) == {("hr.silver.dbo.t", "gold.a"), ("sales.silver.dbo.t", "gold.b")}


def test_files_take_the_workspace_too(tmp_path):
    files = notebook("HR/A", "Files/in.csv", "a") | notebook("Sales/B", "Files/in.csv", "b")
    assert edges(tmp_path, EXPORTS | files) == {
        ("file:hr/Gold/Files/in.csv", "hr.gold.a"),
        ("file:sales/Gold/Files/in.csv", "sales.gold.b"),
    }


def test_warehouses(tmp_path):
    files = item("HR/DW.Warehouse", "a") | item("Sales/DW.Warehouse", "b")
    files["HR/DW.Warehouse/p.sql"] = "CREATE PROCEDURE dbo.fill AS INSERT INTO dbo.facts SELECT a FROM dbo.salaries"
    files["Sales/DW.Warehouse/p.sql"] = "CREATE PROCEDURE dbo.fill AS INSERT INTO report SELECT a FROM DW.dbo.facts"
    assert edges(tmp_path, files) == {
        ("hr.dw.dbo.salaries", "hr.dw.dbo.facts"),
        ("sales.dw.dbo.facts", "sales.dw.dbo.report"),
    }


def model(folder, logical, table, server="h.example.com", database="db"):
    return item(f"{folder}.SemanticModel", logical) | {
        f"{folder}.SemanticModel/definition/tables/Facts.tmdl": "table Facts\n\tcolumn a\n\t\tsourceColumn: amount\n"
        f'\tpartition p = m\n\t\tsource = Sql.Database("{server}", "{database}"){{[Schema="dbo", Item="{table}"]}}[Data]\n'
    }


MODELS = model("HR/M", "c", "salaries") | model("Sales/M", "d", "orders")
FABRIC = "x.datawarehouse.fabric.microsoft.com"


def test_semantic_models(tmp_path):
    assert edges(tmp_path, MODELS) == {
        ("db.dbo.salaries", "model:hr/M.Facts"),
        ("db.dbo.orders", "model:sales/M.Facts"),
    }


@pytest.mark.parametrize("folder", ["HR", "Sales", "BI"])
def test_a_report_reads_the_model_in_the_workspace_that_it_names(tmp_path, folder):
    connection = {"connectionString": "Data Source=powerbi://api.powerbi.com/v1.0/myorg/HR;initial catalog=M"}
    field = {"Column": {"Expression": {"SourceRef": {"Entity": "Facts"}}, "Property": "a"}}
    visual = {"visualType": "card", "query": {"queryState": {"Y": {"projections": [{"field": field}]}}}}
    report = {
        "definition.pbir": {"datasetReference": {"byConnection": connection}},
        "definition/report.json": {},
        "definition/pages/p/visuals/v/visual.json": {"visual": visual},
    }
    files = MODELS | {f"{folder}/R.Report/{name}": json.dumps(content) for name, content in report.items()}
    assert [source for source, target in edges(tmp_path, files) if target == "dashboard:R"] == ["model:hr/M.Facts"]


def test_databases_on_two_servers(tmp_path):
    files = model("A", "c", "facts", "hr.example.com") | model("B", "d", "facts", "sales.example.com")
    assert edges(tmp_path, files) == {("hr.db.dbo.facts", "model:A.Facts"), ("sales.db.dbo.facts", "model:B.Facts")}


@pytest.mark.parametrize(
    ("folder", "database", "source", "codes"),
    [
        ("Sales", "Gold", "sales.gold.facts", []),
        ("Sales", guid("9"), "sales.gold.facts", ["guessed-name"]),
        ("BI", "Gold", "gold.facts", ["ambiguous-name"]),
    ],
)
def test_a_model_reads_the_lakehouse_beside_it_or_says_that_it_cannot_tell(tmp_path, folder, database, source, codes):
    sales = notebook("Sales/B", "orders", "facts", guid("3"), guid("4"))
    lineage = lw.load(laid_out(tmp_path, EXPORTS | HR | sales | model(f"{folder}/M", "c", "facts", FABRIC, database)))
    assert (source, "model:M.Facts") in table_edges(lineage)
    assert [warning.code for warning in lineage.warnings()] == codes
