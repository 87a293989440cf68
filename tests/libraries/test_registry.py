"""A library takes one module and one row."""

import subprocess
import sys
from pkgutil import resolve_name

import pytest

import lineage_widget as lw
from lineage_widget.languages.python.contents import known_texts
from lineage_widget.languages.python.values import NOT_MODELLED
from lineage_widget.libraries import registry
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.core.tables import Table
from tests.notebook_cases import found_in


class Sheet(Table):
    def transform(self, name, call):
        if name == "keep":
            return self.select(known_texts(call.args))
        return self.frame.rename(call.kwargs.items()) if name == "relabel" else None

    def method(self, name, call):
        if name != "stash":
            return super().method(name, call)
        return self.session.steps.write("save", self.frame.op, self.session.catalog.table(call.first), "all")


class Toy(LibraryModel):
    def call(self, path, name, call):
        return Sheet.of(self.session, self.session.catalog.read_table(call.first)) if name == "grab" else NOT_MODELLED


@pytest.fixture
def toy(monkeypatch):
    row = registry.Library("toy", f"{__name__}:Toy", signs=r"\btoy\b")
    monkeypatch.setattr(registry, "REGISTRY", registry.Registry(*registry.REGISTRY.libraries, row))


def test_a_file_that_only_uses_a_new_library_is_found_and_gives_column_edges(toy, load):
    lineage = load('import toy\ntoy.grab("s").keep("a", "b").relabel(b="c").stash("t")')
    assert found_in(lineage)["columns"] == {("s.a", "t.a"), ("s.b", "t.c")}


def test_what_a_new_library_does_not_model_takes_the_general_route(toy, load):
    lineage = load('import toy\ntoy.shuffle(toy.grab("s")).to_csv("o.csv")')
    assert found_in(lineage)["tables"] == {("s", "file:o.csv")}
    assert [step.partial for step in lineage.steps()] == [True]


def test_a_write_after_a_method_that_is_not_modelled_is_kept_as_partial(toy, load):
    lineage = load('import toy\ntoy.grab("s").shuffle().stash("t")')
    assert [(step.reads, step.writes, step.partial) for step in lineage.steps()] == [(("s",), ("t",), True)]


def test_a_file_of_the_project_does_not_hide_a_library_of_its_name(toy, folder):
    root = folder({"job.py": 'import toy\ntoy.grab("s").stash("t")', "util/toy.py": "X = 1"})
    assert found_in(lw.load(root, cache=False))["tables"] == {("s", "t")}


@pytest.mark.parametrize("model", sorted({row.model for row in registry.REGISTRY.libraries} - {""}))
def test_each_row_names_a_model(model):
    assert issubclass(resolve_name(f"lineage_widget.libraries{model}"), LibraryModel)


def test_only_the_models_that_code_uses_are_imported(tmp_path):
    (tmp_path / "job.py").write_text('import polars as pl\npl.read_csv("i.csv").write_csv("o.csv")')
    script = "import sys, lineage_widget as lw; lw.load(sys.argv[1], cache=False).edges(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    imported = {
        name for name in ("polars", "pandas", "pyspark", "dlt") if f"lineage_widget.libraries.{name}" in modules
    }
    assert imported == {"polars"}
