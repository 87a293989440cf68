"""Reads the `cases/*.txt` of Python code. Each case is code followed by what it must give (model-labelled, from the code alone):

    ## case: what it shows
    ## file: path                       optionally, before each file; by default there is one, `main.py`
    spark.table("s").selectExpr("a + b AS c").write.saveAsTable("t")
    ## columns: s.a s.b > t.c; ...      every column edge; `?` after a source marks it ambiguous
    ## tables: s > t; ...               every edge between tables and files; by default, those of the columns
    ## filters: s.d                     the filter columns of all steps
    ## code: a > b                      every edge to or from a notebook or job
    ## params: {"x": "y"}
    ## warnings: code code              every warning's code; by default none

`columns`, `filters` and `code` are checked where they are given.
"""

import json
import re
from pathlib import Path

import pytest

import lineage_widget as lw

_EXPECTATION = re.compile(r"^## (columns|tables|filters|code|warnings|params):(.*)\n", re.MULTILINE)


def _pairs(text):
    groups = (group.split(" > ") for group in text.split(";") if group.strip())
    return {(source, target) for sources, targets in groups for source in sources.split() for target in targets.split()}


def read_cases(folder):
    for path in sorted((Path(__file__).parent / folder / "cases").glob("*.txt")):
        pieces = re.split(r"^## case: (.*)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for name, body in zip(pieces[1::2], pieces[2::2], strict=True):
            given = {}
            for key, text in _EXPECTATION.findall(body):
                given[key] = f"{given[key]};{text}" if key in given else text
            first, *rest = re.split(r"^## file: (.*)\n", _EXPECTATION.sub("", body), flags=re.MULTILINE)
            files = dict(zip(rest[::2], rest[1::2], strict=True)) | ({"main.py": first} if first.strip() else {})
            columns = _pairs(given.get("columns", ""))
            implied = {(source.rpartition(".")[0], target.rpartition(".")[0]) for source, target in columns}
            expected = {
                "tables": _pairs(given["tables"]) if "tables" in given else {(a, b) for a, b in implied if a != b},
                "warnings": set(given.get("warnings", "").split()),
            }
            if "columns" in given:
                expected["columns"] = columns
            if "code" in given:
                expected["code"] = _pairs(given["code"])
            if "filters" in given:
                expected["filters"] = set(given["filters"].split())
            yield {
                "id": f"{path.stem}: {name}",
                "files": files,
                "params": json.loads(given.get("params", "{}")),
                "expected": expected,
            }


def found_in(lineage):
    code = {node.id for node in lineage.nodes() if node.kind in ("notebook", "job")}
    edges = {(edge.source, edge.target) for edge in lineage.edges() if edge.source != edge.target}
    return {
        "tables": {pair for pair in edges if not code & {*pair}},
        "code": {pair for pair in edges if code & {*pair}},
        "columns": {
            (f"{edge.source}.{edge.source_column}{'?' * edge.ambiguous}", f"{edge.target}.{edge.target_column}")
            for edge in lineage.column_edges()
            if edge.target not in code
        },
        "filters": {column for step in lineage.steps() for column in step.filter_columns},
        "warnings": {warning.code for warning in lineage.warnings()},
    }


@pytest.fixture
def load(tmp_path):
    """Write files, given by path and content, and load the folder that holds them."""

    def write_and_load(files, **options):
        for path, content in ({"main.py": files} if isinstance(files, str) else files).items():
            file = tmp_path / "in" / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return lw.load(tmp_path / "in", cache=False, **options)

    return write_and_load


def check_case(case, load):
    lineage = load(case["files"], params=case["params"])
    found, expected = found_in(lineage), case["expected"]
    found = {key: found[key] for key in expected}
    assert found == expected, (found, expected, [warning.message for warning in lineage.warnings()])
