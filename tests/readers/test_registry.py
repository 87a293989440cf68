"""A format that spans files needs its module and its rows in the registry, and nothing else."""

import sys
from pathlib import Path

import pytest

import lineage_widget as lw
from lineage_widget import readers
from lineage_widget.readers import registry
from tests.projects import column_edges, left_on_disk, loaded, table_edges

MODULE = "lineage_widget.readers.toy"
DDL = {"raw.sql": "CREATE TABLE raw (id INT)"}
FILES = {"names.toy": "name 1 raw\nname 2 sales From Server=db;Pwd=hushone;", "load.toy": "copy 1 2", **DDL}


@pytest.fixture(autouse=True)
def _toy_format(monkeypatch):
    reader = registry.Reader(("*.toy",), "readers.toy:read")
    combiner = registry.Combiner("readers.toy:combine", "toy")
    monkeypatch.setattr(readers, "__path__", [*readers.__path__, str(Path(__file__).with_name("toy_formats"))])
    monkeypatch.setattr(registry, "READERS", (*registry.READERS, reader))
    monkeypatch.setattr(registry, "COMBINERS", (combiner, *registry.COMBINERS))
    yield
    sys.modules.pop(MODULE, None)
    registry.function_named.cache_clear()
    registry._rows.cache_clear()


def rows(lineage):
    tables = (lineage.nodes(), lineage.edges(), lineage.column_edges(), lineage.warnings(), lineage.sources())
    return [table.to_dicts() for table in tables]


def test_a_toy_format_gives_the_same_graph_cold_and_from_the_cache(tmp_path, monkeypatch):
    cold = loaded(tmp_path, monkeypatch, FILES)
    assert (table_edges(cold), column_edges(cold)) == ({("raw", "sales")}, {("raw.id", "sales.id")})
    assert not cold.warnings()
    assert rows(lw.load(tmp_path / "in")) == rows(cold)
    assert sys.modules[MODULE].FILES_READ == ["load.toy", "names.toy"]


def test_a_change_in_one_file_reaches_the_cached_others(tmp_path, monkeypatch):
    loaded(tmp_path, monkeypatch, FILES)
    changed = loaded(tmp_path, monkeypatch, {"names.toy": "name 1 raw\nname 2 orders"})
    assert column_edges(changed) == {("raw.id", "orders.id")}
    assert sys.modules[MODULE].FILES_READ.count("load.toy") == 1


def test_a_payload_is_scrubbed_without_its_format_doing_anything(tmp_path, monkeypatch):
    lineage = loaded(tmp_path, monkeypatch, FILES)
    assert lineage.info("sales").description == "From Server=db;Pwd=***;"
    assert "hushone" not in left_on_disk(tmp_path, lineage)


def test_a_format_is_not_imported_for_other_inputs(tmp_path, monkeypatch):
    loaded(tmp_path, monkeypatch, DDL)
    assert MODULE not in sys.modules


def test_a_hook_that_fails_costs_only_its_own_work(tmp_path, monkeypatch):
    lineage = loaded(tmp_path, monkeypatch, {"load.toy": "copy 1 2", "b.sql": "CREATE TABLE b AS SELECT x FROM a"})
    (warning,) = lineage.warnings()
    assert (warning.code, warning.file) == ("reader-failed", "load.toy")
    assert MODULE in warning.traceback
    assert ("a", "b") in table_edges(lineage)
