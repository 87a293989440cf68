"""Synapse's notebooks, SQL scripts and lake databases, and ARM templates of all that a factory or workspace holds."""

import pytest

from tests.readers.data_factory.factory import (
    STORES,
    activity,
    codes,
    columns,
    copy,
    dw,
    edges,
    erp,
    load,
    pipeline,
    reference,
    resource,
)  # fmt: skip
from tests.readers.fuzz.platforms import loaded


def notebook(name, *cells, parameters=""):
    listed = [{"cell_type": "code", "source": [parameters], "metadata": {"tags": ["parameters"]}}] * bool(parameters)
    listed += [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return resource("notebook", name, nbformat=4, metadata={"language_info": {"name": "python"}}, cells=listed)


def script(name, query, database="master"):
    return resource("sqlscript", name, content={"query": query, "currentConnection": {"databaseName": database}})


_RUN = activity("SynapseNotebook", notebook=reference("tidy", "Notebook"), parameters={"t": {"value": "pilots"}})
WORKSPACE = (
    pipeline("p", _RUN)
    | notebook("names", "zone = 'cur'")
    | notebook(
        "tidy",
        "%run /utils/names",
        "spark.read.synapsesql(f'pool.dbo.{t}').select('badge').write.saveAsTable(f'{zone}.{t}')",
        "mssparkutils.notebook.run('utils/count', 90, {'of': t})",
        parameters="t = 'unused'",
    )
    | notebook("count", "spark.sql(f'CREATE TABLE cur.n AS SELECT count(badge) n FROM cur.{of}')", parameters="of = ''")
    | script("views", "CREATE VIEW rpt.n AS\r\nSELECT n FROM cur.dbo.n\r\nGO", "serve")
)
WORKSPACE_COLUMNS = {
    "pool.dbo.pilots.badge > cur.pilots.badge",
    "cur.pilots.badge > cur.n.n",
    "cur.n.n > serve.rpt.n.n",
}


def test_a_number_passes_notebooks_and_a_serverless_view():
    lineage = load(WORKSPACE)
    assert (columns(lineage), codes(lineage)) == (WORKSPACE_COLUMNS, [])
    assert "job:p -> notebook:tidy" in edges(lineage, contains=True)


def test_a_mount_leads_to_its_storage():
    code = "mssparkutils.fs.mount('abfss://c@a.dfs.core.windows.net', '/in')\njob = mssparkutils.env.getJobId()\n"
    lineage = load(notebook("n", code + "spark.read.csv(f'synfs:/{job}/in/a.csv').write.saveAsTable('d.t')"))
    assert edges(lineage) == {"file:abfss://c@a.dfs.core.windows.net/a.csv -> d.t"}


def test_a_scripts_copy_in_a_sql_file_makes_the_same_view():
    view = "CREATE VIEW gold.v AS SELECT a FROM lake.dbo.t"
    lineage = load(script("v", view, "serve") | {"v.sql": view})
    assert (edges(lineage), codes(lineage)) == ({"lake.dbo.t -> serve.gold.v"}, [])


def test_a_lake_databases_table_has_its_columns_and_its_folder():
    storage = {
        "Columns": [{"Name": "a", "OriginDataTypeName": {"TypeName": "long"}}],
        "Source": {"Location": "abfss://raw@lake.dfs.core.windows.net/t"},
    }
    table = resource("database/db/table", "t", Name="t", Namespace={"DatabaseName": "db"}, StorageDescriptor=storage)
    fill = pipeline("p", copy(erp("s"), reference("lake", folder="t", name="")))
    lineage = load(table | fill | script("v", "CREATE VIEW v AS SELECT * FROM db.dbo.t"))
    assert columns(lineage) == {"erp.dbo.s.* > db.t.*", "db.t.a > v.a"}


def template(files, provider="DataFactory/factories", **parameters):
    resources = [
        {
            "name": f"[concat(parameters('factoryName'), '/{body['name']}')]",
            "type": f"Microsoft.{provider}/{path.partition('/')[0]}s",
            "properties": body["properties"],
        }
        for path, body in files.items()
    ]
    parameters["factoryName"] = {"type": "string", "defaultValue": "f"}
    schema = "http://schema.management.azure.com/schemas/2015-01-01/deploymentTemplate.json#"
    return {"$schema": schema, "parameters": parameters, "resources": resources}


COPY = pipeline("p", copy(erp("s"), dw("t")))
FULL = {"out/ARMTemplateForFactory.json": template(STORES | COPY)}
LINKED = {f"out/linkedTemplates/ArmTemplate_{n}.json": template(part) for n, part in enumerate((STORES, COPY))}
_INNER = {"type": "Microsoft.Resources/deployments", "properties": {"template": template(STORES | COPY)}}
NESTED = {"main.json": template({}) | {"resources": [_INNER]}}


@pytest.mark.parametrize("files", [FULL, LINKED, NESTED, FULL | LINKED, FULL | LINKED | STORES | COPY])
def test_a_factory_counts_once_in_whichever_forms_it_is_there(files):
    lineage = loaded(files)
    assert [step.container for step in lineage.steps() if "dw.dbo.t" in step.writes] == ["job:p"]
    assert (edges(lineage), codes(lineage)) == ({"erp.dbo.s -> dw.dbo.t"}, [])


def test_the_git_form_beats_a_stale_template():
    assert edges(load(FULL | pipeline("p", copy(erp("s"), dw("new"))))) == {"erp.dbo.s -> dw.dbo.new"}


def test_a_templates_parameters_and_escapes():
    secured = resource(
        "linkedService", "Erp", type="SqlServer", typeProperties={"connectionString": "[parameters('c')]"}
    )
    step = copy(erp("[format('{0}_x', parameters('t'))]"), dw("[[t]"))
    files = {
        "ARMTemplateForFactory.json": template(
            STORES | secured | pipeline("p", step),
            c={"type": "secureString"},
            t={"type": "string", "defaultValue": "s"},
        ),
        "ARMTemplateParametersForFactory.json": {
            "parameters": {"c": {"value": "Initial Catalog=crm;Password=hunter2"}}
        },
    }
    assert edges(loaded(files)) == {"crm.dbo.s_x -> dw.dbo.[t]"}


@pytest.mark.parametrize("beside", [{}, WORKSPACE])
def test_a_workspaces_template_holds_its_notebooks_and_scripts(beside):
    lineage = loaded({"ws/TemplateForWorkspace.json": template(WORKSPACE, "Synapse/workspaces")} | beside)
    assert (columns(lineage), codes(lineage)) == (WORKSPACE_COLUMNS, [])
    assert sorted(node.id for node in lineage.nodes() if node.kind == "notebook") == [
        "notebook:count", "notebook:names", "notebook:tidy",
    ]  # fmt: skip


def test_a_notebook_that_is_run_in_many_long_ways_is_cut_short_with_a_gap(monkeypatch):
    monkeypatch.setattr("lineage_widget.readers.notebooks.allowance.MOST_STEPS_OF_RUNS", 1_000)
    call = activity("SynapseNotebook", notebook=reference("n", "Notebook"), parameters={"t": {"value": "@item()"}})
    code = "for i in range(100): x = i + 1\nspark.table(f'a.t{t}').write.saveAsTable('b.t')"
    lineage = load(pipeline("p", activity("ForEach", items="@range(0, 50)", activities=[call])) | notebook("n", code))
    assert 0 < len(edges(lineage)) < 50
    assert not lineage.upstream("b.t").complete
