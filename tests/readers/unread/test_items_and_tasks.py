"""Every type of Fabric item, Databricks task and bundle resource is read, harmless or a gap."""

import pytest

import lineage_widget as lw
from lineage_widget.platforms.databricks.unread_parts import HARMLESS_RESOURCES, HARMLESS_TASKS
from lineage_widget.platforms.fabric.unread_items import HARMLESS, READ
from tests.readers.unread.test_formats import KNOWN, short_downstream


def item(type, files=None, name="Thing", stating=".platform"):
    metadata = {"type": type, "displayName": name}
    own = {stating: {"metadata": metadata} if stating == ".platform" else metadata, **(files or {})}
    return {f"{name}.{type}/{path}": content for path, content in own.items()}


def subjects(lineage):
    return [warning.subject for warning in lineage.warnings()]


@pytest.mark.parametrize("stating", [".platform", "item.metadata.json"])
@pytest.mark.parametrize("type", ["GraphQLApi", "Reflex", "NotYetInvented"])
def test_an_item_is_one_gap_of_the_tables_in_its_files(type, stating, folder):
    files = {"settings.json": {"name": "date", "tableName": "buoys"}, "deep/a.usql": "@x = SELECT a FROM y;"}
    lineage = lw.load(folder(KNOWN | item(type, files, stating=stating)))
    assert (subjects(lineage), short_downstream(lineage)) == ([f"Fabric {type}"], ["buoys"])


def test_items_that_are_read_or_hold_no_lineage_are_no_gap(folder):
    assert "Environment" in HARMLESS
    files = {path: content for type in (*HARMLESS, *READ) for path, content in item(type).items()}
    assert not lw.load(folder(KNOWN | files)).warnings()


def test_a_mirror_is_a_gap_of_its_own_tables_though_it_lists_none(folder):
    lineage = lw.load(
        folder(
            KNOWN | item("SnowflakeDatabase", {"settings.json": {}}, "Raw") | {"b.sql": "INSERT INTO b SELECT x FROM a"}
        )
    )
    assert (lineage.upstream("out.v_tides").complete, lineage.upstream("b").complete) == (False, True)


def test_the_code_of_a_spark_job_is_read_and_stays_complete(folder):
    code = {"Main/main.py": 'spark.table("raw.buoys").write.saveAsTable("mart.list")'}
    lineage = lw.load(folder(item("SparkJobDefinition", code)))
    assert (subjects(lineage), lineage.upstream("mart.list").complete) == (["Fabric SparkJobDefinition"], True)


def test_a_change_within_an_item_is_seen_by_the_next_load(folder):
    root = folder(KNOWN | item("Reflex", {"a.json": {"q": "buoys"}}))
    assert short_downstream(lw.load(root)) == ["buoys"]
    (root / "Thing.Reflex" / "b.json").write_text('{"q": "tides"}')
    assert short_downstream(lw.load(root)) == ["buoys", "tides"]


def bundle(folder, resources):
    root = {"bundle": {"name": "b"}, "variables": {"t": {"default": "raw.buoys"}}, "resources": resources}
    code = 'spark.table("raw.tides").write.saveAsTable("mart.list")'
    return lw.load(folder(KNOWN | {"databricks.yml": root, "load.py": code}))


def job(task):
    known = {"task_key": "load", "spark_python_task": {"python_file": "load.py"}}
    return {"jobs": {"j": {"tasks": [known, {"task_key": "other", **task}]}}}


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize(
    "kind", ["spark_jar_task", "spark_submit_task", "dbt_task", "sql_task", "run_job_task", "not_yet_invented_task"]
)
def test_a_task_is_a_gap_of_the_tables_in_its_settings_and_not_of_the_other_tasks(kind, nested, folder):
    task = {kind: {"parameters": ["${var.t}"]}}
    lineage = bundle(folder, job({"for_each_task": {"inputs": "[1, 2]", "task": task}} if nested else task))
    assert (subjects(lineage), short_downstream(lineage)) == ([f"Databricks {kind}"], ["buoys"])
    assert lineage.upstream("mart.list").complete
    assert not lineage.downstream("job:j").complete


def test_a_missing_notebook_leaves_the_other_tasks_complete(folder):
    lineage = bundle(folder, job({"notebook_task": {"notebook_path": "gone.py"}}))
    assert ([gap.code for gap in lineage.gaps()], lineage.upstream("mart.list").complete) == (
        ["missing-notebook"],
        True,
    )


@pytest.mark.parametrize("kind", ["quality_monitors", "synced_database_tables", "dashboards", "not_yet_invented"])
def test_a_resource_is_a_gap_of_the_tables_in_its_settings(kind, folder):
    lineage = bundle(folder, {kind: {"r": {"spec": {"source_table": "${var.t}"}}}})
    assert (subjects(lineage), short_downstream(lineage)) == ([f"Databricks {kind}"], ["buoys"])


def test_harmless_tasks_and_resources_are_no_gap(folder):
    resources = {kind: {"r": {"name": "buoys"}} for kind in HARMLESS_RESOURCES}
    assert not bundle(folder, resources | job({kind: {"left": "buoys"} for kind in HARMLESS_TASKS})).warnings()


def test_a_job_in_json_that_a_bundle_includes_is_read(folder):
    files = {
        "databricks.yml": "include: [j.json]",
        "j.json": {"resources": job({})},
        "load.py": "spark.table('a').write.saveAsTable('b')",
    }
    lineage = lw.load(folder(files))
    assert ("job:j" in {node.id for node in lineage.nodes()}, list(lineage.warnings())) == (True, [])
