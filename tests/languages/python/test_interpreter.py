import re
from pathlib import Path

import pytest

from lineage_widget.languages import python, scala
from lineage_widget.libraries.pyspark.dataframe import DataFrame
from tests.notebook_cases import found_in

COPY = 'spark.table("s").write.saveAsTable("t")\n'


def test_the_language_names_no_data_library():
    names = re.compile(r"(?i)spark|pandas|polars|pydantic|dataframe|asDict|fieldNames|SaveMode|toDF")
    paths = [*Path(python.__file__).parent.glob("*.py"), Path(scala.__file__)]
    assert [path.name for path in paths if names.search(path.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ('spark.table("s").write.saveAsTable(\n    "t",\n)\nx = 1', (1, 3)),
        ('for _ in [1]:\n    spark.table("s").write.saveAsTable(\n        "t")\n    x = 1', (2, 3)),
        ('@dlt.table\ndef t():\n    return spark.table("s")\nx = 1', (1, 3)),
    ],
)
def test_a_step_ends_where_its_statement_does(load, code, lines):
    assert [(step.line, step.end_line) for step in load(code).steps()] == [lines]


def test_a_fault_of_ours_costs_one_statement_and_keeps_its_traceback(load, monkeypatch):
    monkeypatch.setattr(DataFrame, "item", lambda self, key: {}[key])
    lineage = load('spark.table("r")["a"]\n' + COPY)
    [warning] = lineage.warnings()
    assert (warning.code, warning.line, "in subscript" in warning.traceback) == ("reader-failed", 1, True)
    assert found_in(lineage)["tables"] == {("s", "t")}


def test_a_loop_may_hand_its_whole_configuration_to_each_call(load, monkeypatch):
    monkeypatch.setattr("lineage_widget.languages.python.limits.MOST_STEPS", 8000)
    config = {f"t{number}": list("abcdefghijklmnopqrstuvwxyz") for number in range(60)}
    lineage = load(f"C = {config}\nfor t in C:\n    print(len(C))\n    spark.table('s').write.saveAsTable(t)")
    assert (len(lineage.edges()), list(lineage.warnings())) == (60, [])
