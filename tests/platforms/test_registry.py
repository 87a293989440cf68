"""A platform is one class and one row."""

import json

import pytest

import lineage_widget as lw
from lineage_widget.model.names import Name
from lineage_widget.platforms import registry
from lineage_widget.platforms.platform import Launch, Platform

CODE = "spark.table(table).select('a').write.saveAsTable('copy')"


class Toy(Platform):
    name = "toy"
    source_titles = ("Toy",)
    metadata_section = "toy"
    injects_arguments = True

    def qualify(self, file, name, store, dialect):
        return Name(f"pool.{name.id}")

    def launches(self, file, path):
        return [Launch({"table": table}) for table in file.other("schedule.txt").split()]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("n.py", f"# Toy notebook source\n\n# CELL ********\n\n{CODE}\n"),
        ("n.ipynb", json.dumps({"metadata": {"toy": {}}, "cells": [{"cell_type": "code", "source": CODE}]})),
    ],
)
def test_a_new_platform_tells_names_and_starts_its_notebooks(tmp_path, path, text):
    (tmp_path / path).write_text(text)
    (tmp_path / "schedule.txt").write_text("orders refunds")
    registry.PLATFORMS.append(Toy())
    try:
        lineage = lw.load(tmp_path, cache=False)
    finally:
        registry.PLATFORMS.pop()
    assert {(edge.source, edge.target) for edge in lineage.edges()} == {
        ("pool.orders", "pool.copy"),
        ("pool.refunds", "pool.copy"),
    }
    assert [source.dialect for source in lineage.sources()] == ["spark"]
