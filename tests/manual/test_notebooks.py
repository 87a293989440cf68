import doctest
import shutil
import tempfile

import nbformat
import pytest
from nbclient import NotebookClient

import lineage_widget as lw
from tests.manual.pages import NOTEBOOKS, ROOT, cells
from tests.manual.platforms import stand_ins
from tests.manual.test_code import run_page

PLATFORMS = ROOT / "examples" / "upstream-tables.ipynb"
#: Something that each must show, from the demo's source or the export.
SHOWN = {
    "quickstart": "shop.orders",
    "explain-a-number": "gold.dbo.fct_sales: o.status = 'paid'",
    "report": "Monthly revenue",
    "upstream-tables": "net * 1.21",
}


@pytest.mark.parametrize("file", NOTEBOOKS, ids=lambda file: file.stem)
def test_it_runs_in_a_kernel(file, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("DATABRICKS_RUNTIME_VERSION", raising=False)
    folder = shutil.copytree(file.parent, tmp_path / "examples")
    notebook = nbformat.read(file, 4)
    nbformat.validate(notebook)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": folder}}, store_widget_state=False).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert any(
        SHOWN[file.stem] in text
        for one in outputs
        for text in (one.get("text", ""), *map(str, one.get("data", {}).values()))
    )


def upstream_on_a_platform(names):
    for cell in cells(PLATFORMS, "code"):
        exec(cell, names)
    return {hop.node for hop in names["lineage"].upstream("gold.sales")}


def test_the_fabric_branch_against_a_stand_in():
    with stand_ins() as names:
        assert upstream_on_a_platform(names) == {"gold.orders", "bronze.orders"}


@pytest.mark.slow
def test_the_databricks_branch_and_the_examples_of_from_spark_on_local_spark(tmp_path, monkeypatch):
    from tests.live.local_spark import local_spark

    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "stand-in")
    monkeypatch.chdir(tmp_path)
    with tempfile.TemporaryDirectory() as folder, local_spark(folder) as (_, spark), stand_ins(spark) as names:
        for statement in (
            "CREATE DATABASE silver",
            "CREATE DATABASE gold",
            "CREATE TABLE silver.orders (id INT, net DOUBLE) USING parquet",
            "CREATE VIEW gold.sales AS SELECT id, net * 1.21 AS gross FROM silver.orders",
        ):
            spark.sql(statement)
        assert upstream_on_a_platform(dict(names)) == {"silver.orders"}
        example = doctest.DocTestParser().get_doctest(lw.from_spark.__doc__, dict(names), "from_spark", None, 0)
        assert doctest.DocTestRunner().run(example).failed == 0
        run_page(ROOT / "docs" / "databricks-live.md", names, tmp_path)
