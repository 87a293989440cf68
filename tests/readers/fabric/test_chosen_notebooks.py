"""Notebooks that only a run gives their arguments, or their lakehouse."""

import json

import pytest

import lineage_widget as lw
from tests.projects import laid_out, table_edges
from tests.readers.test_control_tables import expression, for_each, lookup, pipeline

GENERIC = """from delta.tables import DeltaTable
name = DeltaTable.forName(spark, target).detail().select("location").first()[0].split("/")[-1]
spark.table(source).write.saveAsTable(name)"""


def item(kind, name):
    return {f"{name}.{kind}/.platform": json.dumps({"metadata": {"type": kind, "displayName": name}})}


def notebook(code, parameters=""):
    text = f"# Fabric notebook source\n\n# PARAMETERS CELL {'*' * 20}\n\n{parameters}\n\n# CELL {'*' * 20}\n\n{code}\n"
    return item("Notebook", "generic") | {"generic.Notebook/notebook-content.py": text}


@pytest.fixture
def framework(tmp_path):
    arguments = {key: {"value": expression(f"@item().{key}")} for key in ("source", "target")}
    settings = {"notebookId": expression("@item().notebook"), "parameters": arguments}
    run = {"name": "Run", "type": "TridentNotebook", "typeProperties": settings}
    files = pipeline(lookup(sqlReaderQuery="SELECT * FROM cfg.loads"), for_each(run))
    files = {name: json.dumps(document) for name, document in files.items()}
    return laid_out(tmp_path, files | notebook(GENERIC, "source = None\ntarget = None"))


def test_the_gaps_of_a_notebook_that_a_control_table_chooses_name_that_table(framework):
    messages = [own.message for own in lw.load(framework).warnings() if own.file.startswith("generic")]
    assert messages
    assert all("params={'cfg.loads': rows}" in message for message in messages)


def test_its_rows_give_the_notebooks_edges(framework):
    rows = [{"notebook": "generic", "source": source, "target": target} for source, target in ("ax", "by")]
    assert table_edges(lw.load(framework, params={"cfg.loads": rows})) >= {("a", "x"), ("b", "y")}


@pytest.mark.parametrize(("prefix", "codes"), [("", ["guessed-name"]), ("lake.", [])])
def test_the_only_lakehouse_is_a_marked_guess(tmp_path, prefix, codes):
    files = item("Lakehouse", "lake") | notebook(f"spark.table('{prefix}a').write.saveAsTable('{prefix}b')")
    lineage = lw.load(laid_out(tmp_path, files))
    assert table_edges(lineage) == {("lake.a", "lake.b")}
    assert [gap.code for gap in lineage.upstream("lake.b").gaps] == codes
