"""Generated paths: linking never fails, and loses no step."""

import random

import pytest

import lineage_widget as lw

ROOTS = [
    "", "/", "dbfs:/", "/mnt/raw/", "@st/", "s3a://raw/", "s3://", "../", "/Volumes/a/b/c/", "synfs:/1/",
    "abfss://raw@a.dfs.core.windows.net/", "https://${x}.blob.core.windows.net/raw/", "https://a.dfs.core.windows.net",
]  # fmt: skip
PARTS = ["a", "b.csv", "*", "**", "*.csv", "day=1", "day=*", "2026", "${p}", ".", "", "[", "%2", "_x", "part-0"]


@pytest.mark.parametrize("seed", range(8))
def test_each_table_keeps_its_step_among_any_paths(seed, folder):
    chance = random.Random(seed)

    def path():
        return repr(chance.choice(ROOTS) + "/".join(chance.choices(PARTS, k=chance.randint(1, 3))))

    lines = ["# Databricks notebook source"]
    for n in range(25):
        lines += [f"spark.table('s{n}').write.csv({path()})", f"spark.read.csv({path()}).write.saveAsTable('t{n}')"]
        lines += [f"dbutils.fs.{chance.choice(['cp', 'cp', 'mount'])}({path()}, {path()})"]
    lineage = lw.load(folder({"a.py": "\n".join(lines)}), cache=False)
    assert [warning.traceback for warning in lineage.warnings() if warning.traceback] == []
    assert {f"s{n}" for n in range(25)} <= {edge.source for edge in lineage.edges()}
    assert {f"t{n}" for n in range(25)} <= {edge.target for edge in lineage.edges()}


def test_the_key_in_a_mounts_address_reaches_no_export_or_cache(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LINEAGE_WIDGET_CACHE", str(tmp_path / "out/cache"))
    code = (
        "# Databricks notebook source\nsecret_key = 'hunter2/hunter2'\n"
        "dbutils.fs.mount(f's3a://id:{secret_key}@in', '/mnt/in')\nspark.read.csv('/mnt/in/a').write.saveAsTable('t')"
    )
    source = "CREATE EXTERNAL DATA SOURCE d WITH (LOCATION = 'https://a.blob.core.windows.net/c?sig=hunter2')"
    lineage = lw.load(folder({"a.py": code, "b.sql": source}))
    lineage.save(tmp_path / "out/saved.json")
    assert [row.node for row in lineage.origins("t")] == ["file:s3a://in/a"]
    assert not any(b"hunter2" in path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
