"""A param of `lineage.yml` is the text as typed where it is pasted, and a value where code tests it."""

import json

import pytest

import lineage_widget as lw
from lineage_widget.reading import parallel as reading
from tests.projects import loaded, table_edges

NOTEBOOK = "# Databricks notebook source\n"
PASTING = {
    "sql": {"a.sql": "CREATE TABLE t AS SELECT * FROM read_csv('in/x_${p}_y.csv')"},
    "jinja": {
        "dbt_project.yml": "name: d",
        "models/t.sql": "select * from read_csv('in/x_{{ var(\"p\") }}_y.csv')",
    },
    "python": {"n.py": NOTEBOOK + 'spark.read.csv(f"in/x_{p}_y.csv").write.saveAsTable("t")'},
    "widget": {
        "n.py": NOTEBOOK + 'spark.read.csv("in/x_" + dbutils.widgets.get("p") + "_y.csv").write.saveAsTable("t")'
    },
    "bundle": {
        "databricks.yml": "bundle: {name: b}\nresources:\n  jobs:\n    j:\n      tasks:\n      - task_key: k\n"
        "        notebook_task: {notebook_path: n.py, base_parameters: {path: 'in/x_${var.p}_y.csv'}}\n",
        "n.py": NOTEBOOK + 'spark.read.csv(dbutils.widgets.get("path")).write.saveAsTable("t")',
    },
}
TYPED = ["03", "010", "1.10", "1_000", "12:30", "0x1F", "NO", "on", "true", "False", "null", "", "2024-01-02T03:04:05Z"]


@pytest.mark.parametrize("where", PASTING)
@pytest.mark.parametrize("typed", TYPED)
def test_a_pasted_param_is_the_text_as_typed(where, typed, tmp_path, monkeypatch):
    lineage = loaded(tmp_path, monkeypatch, {**PASTING[where], "lineage.yml": f"params:\n  p: {typed}\n"})
    assert table_edges(lineage) == {(f"file:in/x_{typed}_y.csv", "t")}


@pytest.mark.parametrize(
    ("typed", "jinja", "python"),
    [
        ("true", "p and p is true and p == true and p is not string", "p and p is True and isinstance(p, bool)"),
        ("false", "not p and p is false and p is boolean", "not p and p is False and p != True"),
        ("no", "not p and p == false", "not p"),
        ("NO", "p == 'NO' and p | lower == 'no'", "p == 'NO' and p.lower() == 'no'"),
        ("03", "p == 3 and p + 1 == 4 and p == '03' and 'm' + p == 'm03'", "p == 3 and len(range(p)) == 3 and p < 4"),
        ("010", "p == 10", "int(p) == 10 and f'{p:04d}' == '0010'"),
        ("1.50", "p * 2 == 3", "p * 2 == 3"),
        ("", "not p and p is none", "not p and p is None"),
        ("[01, NO]", "p | join('_') == '01_NO'", "[f'{one}' for one in p] == ['01', 'NO']"),
        ("{NO: 01}", "p.NO | string == '01'", "str(p['NO']) == '01'"),
    ],
)
def test_a_param_still_works_as_a_value(typed, jinja, python, tmp_path, monkeypatch):
    files = {
        "lineage.yml": f"params:\n  p: {typed}\n",
        "dbt_project.yml": "name: d",
        "models/m.sql": f"{{% set p = var('p') %}}select a from {{{{ 'held' if {jinja} else 'failed' }}}}",
        "n.py": NOTEBOOK + f'spark.table("held" if {python} else "failed").write.saveAsTable("n")',
    }
    assert table_edges(loaded(tmp_path, monkeypatch, files)) == {("held", "m"), ("held", "n")}


@pytest.mark.parametrize("typed", ["false", "no"])
def test_a_param_switches_a_model_off(typed, tmp_path, monkeypatch):
    files = {
        "lineage.yml": f"params: {{p: {typed}}}",
        "dbt_project.yml": "name: d\nmodels: {d: {b: {+enabled: \"{{ var('p') }}\"}}}",
        "models/a.sql": "{{ config(enabled=var('p')) }} select x from s",
        "models/b.sql": "select x from s",
        "models/c.sql": "select x from s",
    }
    assert table_edges(loaded(tmp_path, monkeypatch, files)) == {("s", "c")}


def test_a_pipeline_pastes_params(tmp_path, monkeypatch):
    query = "SELECT a FROM s_@{pipeline().parameters.month}_@{if(pipeline().parameters.full, 'all', 'part')}"
    source = {"type": "AzureSqlSource", "sqlReaderQuery": {"type": "Expression", "value": query}}
    sink = {"type": "AzureSqlSink", "datasetSettings": {"type": "AzureSqlTable", "typeProperties": {"table": "t"}}}
    pipeline = {
        "parameters": {"month": {"type": "string"}, "full": {"type": "bool"}},
        "activities": [{"name": "Copy", "type": "Copy", "typeProperties": {"source": source, "sink": sink}}],
    }
    files = {
        "P.DataPipeline/pipeline-content.json": json.dumps({"properties": pipeline}),
        "lineage.yml": "params: {month: 03, full: false}",
    }
    assert table_edges(loaded(tmp_path, monkeypatch, files)) == {("s_03_part", "t")}


def test_such_params_are_cached_by_their_text(tmp_path, monkeypatch):
    loaded(tmp_path, monkeypatch, {**PASTING["sql"], "lineage.yml": "params: {p: 03}"})
    with monkeypatch.context() as patch:
        patch.setattr(reading, "read", None)
        patch.setattr(reading, "read_unit", None)
        assert table_edges(lw.load(tmp_path / "in")) == {("file:in/x_03_y.csv", "t")}
    assert table_edges(loaded(tmp_path, monkeypatch, {"lineage.yml": "params: {p: 3}"})) == {("file:in/x_3_y.csv", "t")}


@pytest.mark.parametrize(
    ("typed", "test"),
    [
        ("false", "not p"),
        ("true", "p is True"),
        ("null", "not p"),
        ("1.10", "p.replace('.', '_') == '1_10'"),
        ("03", "{'03': 1}.get(p) and {'03': 1}[p]"),
    ],
)
def test_a_param_in_a_parameters_cell(typed, test, tmp_path, monkeypatch):
    code = (
        "# Fabric notebook source\n\n# PARAMETERS CELL ********************\n\np = 'x'\n\n"
        f"# CELL ********************\n\nspark.table('held' if {test} else 'failed').write.saveAsTable('n')"
    )
    files = {"N.Notebook/notebook-content.py": code, "lineage.yml": f"params:\n  p: {typed}\n"}
    assert table_edges(loaded(tmp_path, monkeypatch, files)) == {("held", "n")}
