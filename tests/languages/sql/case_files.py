"""Reads `cases/*.sql`. Each case is SQL followed by what it must give (model-labelled, from the SQL alone):

-- case: what it shows (dialect)
INSERT INTO t SELECT a + b AS c FROM s WHERE d > 0
-- columns: s.a s.b > t.c; ...      every column edge; `?` after a source marks it ambiguous
-- tables: s > t; ...               every table edge; by default, those that the column edges imply
-- filters: s.d                     optionally, the filter columns of all steps
-- warnings: code code              every warning's code; by default none
"""

import re
from pathlib import Path

import lineage_widget as lw

FOLDER = Path(__file__).parent
_EXPECTATION = re.compile(r"^-- (columns|tables|filters|warnings):(.*)$", re.MULTILINE)


def _pairs(text):
    groups = (group.split(" > ") for group in text.split(";") if group.strip())
    return {(source, target) for sources, targets in groups for source in sources.split() for target in targets.split()}


def _table(column):
    return column.rpartition(".")[0]


def read_cases():
    for path in sorted((FOLDER / "cases").glob("*.sql")):
        pieces = re.split(r"^-- case: (.*) \((\w+)\)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for name, dialect, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            given = {}
            for key, text in _EXPECTATION.findall(body):
                given[key] = f"{given.get(key, '')};{text}"
            columns = _pairs(given.get("columns", ""))
            implied = {(_table(source), _table(target)) for source, target in columns if "." in target}
            tables = _pairs(given["tables"]) if "tables" in given else implied
            yield {
                "id": f"{path.stem}: {name}",
                "dialect": None if dialect == "detected" else dialect,
                "sql": _EXPECTATION.sub("", body),
                "columns": {(source.rstrip("?"), target) for source, target in columns},
                "ambiguous": {(source[:-1], target) for source, target in columns if source.endswith("?")},
                "tables": {(source, target) for source, target in tables if source != target},
                "filters": set(given["filters"].replace(";", " ").split()) if "filters" in given else None,
                "warnings": set(given.get("warnings", "").replace(";", " ").split()),
            }


def found_in(lineage):
    """The same facts of a Lineage. The output of a bare SELECT has no table."""
    code = {node.id for node in lineage.nodes() if node.kind in ("notebook", "procedure", "job", "query")}

    def pair(edge):
        target = edge.target_column if edge.target in code else f"{edge.target}.{edge.target_column}"
        return f"{edge.source}.{edge.source_column}".lower(), target.lower()

    edges = [(edge.source, edge.target) for edge in lineage.edges()]
    return {
        "reads": {table for step in lineage.steps() for table in step.reads},
        "writes": {table for step in lineage.steps() for table in step.writes} - code,
        "columns": {pair(edge) for edge in lineage.column_edges()},
        "ambiguous": {pair(edge) for edge in lineage.column_edges() if edge.ambiguous},
        "tables": {(a.lower(), b.lower()) for a, b in edges if a != b and not {a, b} & code},
        "filters": {column.lower() for step in lineage.steps() for column in step.filter_columns},
        "warnings": {warning.code for warning in lineage.warnings()},
    }


def edges_by_column(sql, **options):
    return {(edge.source_column, edge.target_column): edge for edge in lw.from_sql(sql, **options).column_edges()}
