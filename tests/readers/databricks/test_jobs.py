"""Jobs outside a bundle, the parameters of SQL tasks, and the tables that Databricks itself copies."""

import json
import random

import pytest

import lineage_widget as lw
from tests.projects import column_edges, table_edges
from tests.readers.databricks.test_dashboards import damaged

CODE = "# Databricks notebook source\nspark.table(dbutils.widgets.get('env') + '.s.a').write.saveAsTable('b')"
RUN = {"notebook_task": {"notebook_path": "/Workspace/Users/me/load", "base_parameters": {"env": "prod"}}}
JOB = {"name": "Nightly", "tasks": [{"task_key": "t", **RUN}]}


def members(lineage):
    return {(edge.source, edge.target) for edge in lineage.edges() if edge.source.startswith("job:")}


@pytest.mark.parametrize(
    ("path", "document"),
    [
        ("a.json", JOB),
        ("a.json", {"job_id": 1, "settings": JOB}),
        ("a.json", {"job_id": 1, "new_settings": JOB}),
        ("a.json", {"jobs": [{"job_id": 1, "settings": JOB}]}),
        ("a.json", [JOB]),
        ("a.json", {"name": "Nightly", **RUN}),
        ("Nightly.json", {"tasks": JOB["tasks"]}),
        ("a.yml", {"resources": {"jobs": {"n": JOB}}}),
        ("a.yml", {"environments": {"default": {"workflows": [JOB]}}}),
    ],
)
def test_each_form_of_export(path, document, folder):
    lineage = lw.load(folder({f"jobs/{path}": document, "notebooks/load.py": CODE}))
    assert (table_edges(lineage), members(lineage)) == ({("prod.s.a", "b")}, {("job:Nightly", "notebook:load")})
    assert not lineage.warnings()


def test_a_workspace_path_that_fits_two_notebooks_is_a_gap(folder):
    lineage = lw.load(folder({"j.json": JOB, "a/load.py": CODE, "b/load.py": CODE}))
    assert (members(lineage), "missing-notebook" in {gap.code for gap in lineage.gaps()}) == (set(), True)


def test_a_job_starts_an_exported_pipeline_by_its_id(folder):
    library = {"glob": {"include": "/Workspace/Users/me/etl/steps/**"}}
    files = {
        "p.json": {"id": "ab-1", "name": "Steps", "catalog": "c", "schema": "s", "libraries": [library]},
        "j.json": {"name": "Nightly", "tasks": [{"task_key": "t", "pipeline_task": {"pipeline_id": "ab-1"}}]},
        "src/steps/b.sql": "CREATE OR REFRESH MATERIALIZED VIEW b AS SELECT id FROM a",
    }
    lineage = lw.load(folder(files))
    assert (table_edges(lineage), list(lineage.warnings())) == ({("c.s.a", "c.s.b")}, [])
    assert ("job:Nightly", "job:Steps") in members(lineage)


def test_a_broken_export_is_named(folder):
    lineage = lw.load(folder({"j.json": json.dumps(JOB)[:-1], "a.sql": "CREATE TABLE b AS SELECT 1 AS n"}))
    assert [(warning.file, warning.code) for warning in lineage.warnings()] == [("j.json", "invalid-json")]


@pytest.mark.parametrize(
    "source",
    [
        "{{env}}.s.a",
        "`{{ env }}`.s.a",
        "IDENTIFIER({{env}} || '.s.a')",
        "IDENTIFIER('{{env}}.s.a')",
        "IDENTIFIER(:env || '.s.a')",
        "IDENTIFIER(CONCAT(:env, '.s.a'))",
        "{{whole}}",
    ],
)
def test_parameters_of_a_sql_task(source, folder):
    task = {"task_key": "t", "sql_task": {"file": {"path": "q.sql"}, "parameters": {"whole": "prod.s.a"}}}
    job = {"parameters": [{"name": "env", "default": "prod"}], "tasks": [task]}
    sql = f"-- It's {{{{env}}}}.\nCREATE TABLE b AS SELECT id FROM {source} WHERE day = {{{{ day }}}}"
    lineage = lw.load(folder({"j.json": job, "q.sql": sql}))
    assert (column_edges(lineage), list(lineage.warnings())) == ({("prod.s.a.id", "b.id")}, [])


@pytest.mark.parametrize("options", [{"exclude_columns": ["SSN"]}, {"include_columns": ["id"]}])
@pytest.mark.parametrize("is_for_all", [False, True])
def test_managed_ingestion_leaves_columns_out(options, is_for_all, folder):
    table, stated = {"source_schema": "dbo", "source_table": "people"}, {"table_configuration": options}
    definition = {"objects": [{"table": table}], **stated} if is_for_all else {"objects": [{"table": table | stated}]}
    pipeline = {"name": "p", "catalog": "c", "schema": "s", "ingestion_definition": definition}
    lineage = lw.load(folder({"p.json": pipeline, "a.sql": "CREATE TABLE dbo.people (id INT, ssn INT)"}))
    assert column_edges(lineage) == {("dbo.people.id", "c.s.people.id")}


@pytest.mark.parametrize(
    "resources",
    [
        {"synced_database_tables": {"t": {"name": "pg.public.a", "spec": {"source_table_full_name": "c.s.a"}}}},
        {"postgres_synced_tables": {"t": {"synced_table_id": "pg.public.a", "source_table_full_name": "c.s.a"}}},
    ],
)
def test_a_synced_table_is_a_copy(resources, folder):
    lineage = lw.load(folder({"databricks.yml": {"resources": resources}, "a.sql": "CREATE TABLE c.s.a (id INT)"}))
    assert (column_edges(lineage), list(lineage.warnings())) == ({("c.s.a.id", "pg.public.a.id")}, [])


def test_no_shape_makes_the_reader_fail(folder):
    rng, table = random.Random(1), {"source_table": "a", "table_configuration": {"include_columns": ["a"]}}
    whole = {
        "jobs": [{"job_id": 1, "settings": JOB}],
        "spec": {"ingestion_definition": {"objects": [{"table": table}]}},
    }
    lineage = lw.load(folder({f"{number}.json": json.dumps(damaged(whole, rng)) for number in range(60)}))
    assert "reader-failed" not in {warning.code for warning in lineage.warnings()}
