"""No export names a person's folder, and none without evidence names a CTE."""

import json
import re
from pathlib import Path

import pytest

import lineage_widget as lw
from lineage_widget.diagram.local import LocalPaths

SUFFIXES = ("html", "svg", "mmd", "csv", "json", "md", "xml", "jsonl")
FOLDERS = [
    "/Workspace/Users/zelda@corp.com", "/Workspace/Repos/zelda.q@corp.com", "/Repos/zelda@corp.com", "/Users/zelda",
    "dbfs:/Users/zelda@corp.com", "/dbfs/Users/zelda@corp.com", "file:/Workspace/Users/zelda@corp.com", "/home/zelda",
    "/c/Users/zelda", "/mnt/c/Users/Q Lee Zelda", "/cygdrive/d/users/zelda", r"C:\Users\zelda", "c:/users/zelda",
    "../Users/zelda", r"..\..\Users\zelda", "./../home/zelda", "file:///C:/Users/zelda", "file:///home/zelda",
    "file://localhost/Users/zelda", r"\\files\users\zelda", r"\\pc\c$\Users\zelda", r"\\wsl$\Ubuntu\home\zelda",
    "/Volumes/Macintosh HD/Users/zelda", "/System/Volumes/Data/Users/zelda", "/export/home/zelda", "/nfs/homes/zelda",
    "hdfs://nn:8020/user/zelda", "dbfs:/user/zelda", "/user/zelda", r"C:\Documents and Settings\zelda",
    "/Volumes/main/scratch/files/zelda@corp.com", "s3://bucket/scratch/zelda@corp.com", "Users/zelda@corp.com",
    "https://corp-my.sharepoint.com/personal/zelda_corp_com", "/mnt/batch/clusters/x/code/Users/zelda",
    "/Workspace/Users/o''zelda@corp.com", "/Workspace/Users/zelda%40corp.com", "/Users/Zoë.zelda",
]  # fmt: skip


def exports(lineage, folder, **arguments):
    for suffix in SUFFIXES:
        lineage.save(folder / f"out.{suffix}", **arguments)
        yield suffix, (folder / f"out.{suffix}").read_text(encoding="utf-8")


def assert_hidden(word, lineage, folder, **arguments):
    for suffix, text in exports(lineage, folder, **arguments):
        assert not re.findall(f".{{0,40}}{word}.{{0,20}}", text, re.I), suffix


@pytest.mark.parametrize("folder", FOLDERS[::2] + [pytest.param(it, marks=pytest.mark.slow) for it in FOLDERS[1::2]])
def test_a_persons_folder_is_hidden_in_ids_and_names_and_files_stay_apart(folder, tmp_path):
    paths = [folder, f"{folder}/a.csv", f"{folder}/in/a.csv"]
    paths += [it.replace("elda", "eldax") for it in paths]
    sql = "".join(
        f"CREATE TABLE t{at} AS SELECT x FROM read_csv('{path}') WHERE y > 0;" for at, path in enumerate(paths)
    )
    lineage = lw.from_sql(sql, dialect="duckdb")
    assert_hidden("zelda", lineage, tmp_path, focus=f"{lineage.upstream('t0')[0].node}.x")
    assert_hidden("zelda", lineage, tmp_path)
    saved = lw.load(tmp_path / "out.json")
    assert len({saved.upstream(f"t{at}.x")[0].node for at in range(6)}) == 6 and len(saved.nodes()) == 12
    assert all(step.filter_columns == (f"{step.reads[0]}.y",) for step in saved.steps())


@pytest.mark.parametrize(
    "folder", [*FOLDERS[1::2], "~zelda", *(pytest.param(it, marks=pytest.mark.slow) for it in FOLDERS[::2])]
)
def test_it_is_hidden_in_formulas_warnings_and_properties(folder, tmp_path):
    sql = f"""CREATE TABLE t AS SELECT x || '{folder}/in' AS y, '{folder}/a.csv' FROM read_csv('C:/a.csv')
        WHERE f = '{folder}/in/a.csv'"""
    node = {"id": "gold.a", "description": f"Copied from {folder}/in by hand.", "dirs": {f"{folder}/": [f"{folder}/"]}}
    described = lw.load({"version": 1, "nodes": [node], "warnings": [f"No file '{folder}/b'."]})
    assert_hidden("zelda", lw.from_sql(sql, dialect="duckdb") | described, tmp_path)


def test_it_is_hidden_in_the_names_of_input_files_and_of_code(tmp_path):
    for person in ("zelda@corp.com", "zeldax@corp.com"):
        (folder := tmp_path / "in" / "Users" / person).mkdir(parents=True)
        (folder / "q.sql").write_text("SELECT a FROM b")
        (folder / "etl.py").write_text(
            "# Databricks notebook source\n# MAGIC %run /Workspace/Users/zelda@corp.com/lib/gone\n\n"
            "# COMMAND ----------\n\nspark.table('b').write.saveAsTable('c')"
        )
    lineage = lw.load(tmp_path / "in")
    assert_hidden("zelda", lineage, tmp_path, jobs=lineage.steps()[0].container)
    assert_hidden("zelda", lineage, tmp_path)
    assert len(lw.load(tmp_path / "out.json").nodes()) == len(lineage.nodes())


def test_a_loaded_home_folder_is_hidden_where_it_tells_namesakes_apart():
    paths = LocalPaths((), [Path("/home/zelda"), Path("/home/bob")])
    assert re.fullmatch(r"query:local-\w+/q.sql", paths.record("query:zelda/q.sql"))


@pytest.mark.parametrize(
    "text",
    [
        "url = '/home/faq'", "path IN ('/users/new', '/home/faq')", "url LIKE '/users/%/orders'", "a/b + users/total",
        "file:/mnt/lake/users/2024/a.csv", "file:/Volumes/main/users/raw/a.csv", "file:s3://bucket/users/2024/a.csv",
        "file:abfss://home@lake.dfs.core.windows.net/users/a/b.csv", "file:https://api.example.com/users/1/orders",
        "file:dbfs:/user/hive/warehouse/t", "file:/lakehouse/default/Files/Users/2024/a.csv", "file:/data/users/a.csv",
        "Users/Tables/accounts.sql", "file:/Workspace/Shared/etl/a.csv", "email = 'ann@corp.com'",
        "file:wasbs://c@acct.blob.core.chinacloudapi.cn/a.csv", "file:abfss://ws@onelake.dfs.fabric.microsoft.com/l/a",
    ],
)  # fmt: skip
def test_shared_storage_and_web_paths_stay(text):
    assert LocalPaths([text]).text(text) == text


CTES = """
CREATE TABLE t AS WITH hush_a AS (SELECT id, x FROM s), hush_b AS (SELECT DISTINCT id FROM u)
SELECT hush_a.x, hush_a.x + hush_c.n AS y, sum(hush_a.x), hush_b.* FROM hush_a LEFT JOIN hush_b ON hush_a.id = hush_b.id
JOIN (SELECT n FROM v) AS hush_c ON hush_c.n = hush_a.id WHERE hush_a.nope > 0 GROUP BY 1, 2 ORDER BY hush_a.x LIMIT 3;
CREATE TEMP TABLE hush_d AS SELECT x FROM t;
CREATE TABLE w AS SELECT x FROM hush_d;
"""


@pytest.mark.parametrize("focus", [None, "t", "w.x"])
def test_without_evidence_no_export_names_a_cte(focus, tmp_path):
    lineage = lw.from_sql(CTES)
    assert "hush_a" in json.dumps(lineage.column_edges().to_dicts())
    assert_hidden("hush", lineage, tmp_path, focus=focus, evidence=False)
