"""Score the SQL engine beside sqlglot.lineage and sqllineage. A case counts only on an exact match.

    python -m benchmarks.accuracy [CASES.jsonl ...] [--tpc-ds SQLGLOT_CHECKOUT] [--misses]

The project's own cases are always scored. A further file has one case a line: `id`, `dialect`, `sql`, optionally
`schema`, and any of `reads`, `writes`, `tables` and `columns`, as in tests/languages/sql/faults.jsonl.
sqllineage is scored where it is installed.
"""

import argparse
import ast
import json
import logging
import re
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage

import lineage_widget as lw
from tests.languages.sql.case_files import FOLDER, found_in, read_cases

Case = dict[str, Any]
Answer = dict[str, set[Any]]
KEYS = ("reads", "writes", "tables", "columns")
SQLFLUFF_DIALECTS = {None: "ansi", "spark": "sparksql", "fabric": "tsql"}


def ours(case: Case) -> Answer:
    return found_in(lw.from_sql(case["sql"], dialect=case["dialect"], schema=case.get("schema")))


def _name(table: exp.Table) -> str:
    return ".".join(part.name for part in table.parts).lower()


def _nested(schema: dict[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for table, columns in schema.items():
        *folders, name = table.split(".")
        place = tree
        for folder in folders:
            place = place.setdefault(folder, {})
        place[name] = dict.fromkeys(columns, "unknown")
    return tree


def sqlglot_origins(query: exp.Expr, schema: dict[str, Any], dialect: str | None) -> dict[str, set[str]]:
    return {
        name: {
            f"{_name(node.expression)}.{exp.to_column(node.name, dialect=dialect).name}".lower()
            for node in output.walk()
            if isinstance(node.expression, exp.Table)
        }
        for name, output in lineage(None, query, schema=_nested(schema), dialect=dialect).items()
    }


def with_sqlglot(case: Case) -> Answer:
    """It traces one query, so this does the rest for it: DDL and earlier results as schema, targets by position."""
    dialect = None if case["dialect"] == "ansi" else case["dialect"]
    schema = dict(case.get("schema") or {})
    found: Answer = {key: set() for key in KEYS}
    for tree in filter(None, sqlglot.parse(case["sql"], read=dialect)):
        is_write = isinstance(tree, exp.Create | exp.Insert | exp.Update | exp.Merge | exp.Delete)
        target = tree.this.find(exp.Table) if is_write else None
        names = [one.name for one in tree.this.expressions] if target and isinstance(tree.this, exp.Schema) else []
        ctes = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
        reads = {_name(table) for table in tree.find_all(exp.Table) if table is not target and table.name} - ctes
        query = tree if isinstance(tree, exp.Query) else tree.args.get("expression")
        found["reads"] |= reads
        if target and (reads or not isinstance(tree, exp.Create)):
            found["writes"].add(_name(target))
            found["tables"] |= {(read, _name(target)) for read in reads} - {(_name(target),) * 2}
        if isinstance(query, exp.Query):
            if query is not tree and tree.args.get("with_"):
                query.set("with_", tree.args["with_"])
            origins = sqlglot_origins(query, schema, dialect)
            names = names or (isinstance(tree, exp.Insert) and schema.get(_name(target))) or list(origins)
            prefix = f"{_name(target)}." if target else ""
            pairs = zip(names, origins.values(), strict=False)
            found["columns"] |= {(source, prefix + name.lower()) for name, sources in pairs for source in sources}
        if isinstance(tree, exp.Create) and target and names and "*" not in names:
            schema[_name(target)] = names
    return found


def with_sqllineage(case: Case) -> Answer:
    from sqllineage.core.metadata.dummy import DummyMetaDataProvider
    from sqllineage.runner import LineageRunner

    def plain(name: object) -> str:
        return re.sub(r'["`\[\]]', "", str(name)).lower().removeprefix("<default>.")

    dialect = SQLFLUFF_DIALECTS.get(case["dialect"], case["dialect"])
    runner = LineageRunner(case["sql"], dialect, metadata_provider=DummyMetaDataProvider(case.get("schema") or {}))
    between = set(map(plain, runner.intermediate_tables))
    columns = set()
    for path in runner.get_column_lineage():
        # It lists paths. Each stored table on one is an end of an edge, and a temporary table is not.
        stored = [plain(column) for column in path if type(column.parent).__name__ != "SubQuery"]
        stored = [name for name in stored if not name.startswith(("#", "@"))]
        columns |= set(zip(stored, stored[1:], strict=False))  # noqa: RUF007
    edges = [one["data"] for one in runner.to_cytoscape() if "source" in one["data"]]
    return {
        "reads": set(map(plain, runner.source_tables)) | between,
        "writes": set(map(plain, runner.target_tables)) | between,
        "tables": {
            (plain(edge["source"]), plain(edge["target"])) for edge in edges if edge["source"] != edge["target"]
        },
        "columns": columns,
    }


def is_exact(case: Case, engine: Callable[[Case], Answer]) -> bool:
    try:
        found = engine(case)
    except Exception:
        return False
    wanted = {key: {one if isinstance(one, str) else tuple(one) for one in case[key]} for key in KEYS if key in case}
    return all(found[key] == wanted[key] for key in wanted)


def tpc_ds(checkout: Path) -> None:
    """Compare the inputs of each output column of the 99 queries, by position."""
    helpers = ast.parse((checkout / "tests/helpers.py").read_text(encoding="utf-8"))
    assignments = (node for node in helpers.body if isinstance(node, ast.Assign))
    schema = next(ast.literal_eval(node.value) for node in assignments if "TPCDS" in ast.unparse(node.targets[0]))
    text = (checkout / "tests/fixtures/optimizer/tpc-ds/tpc-ds.sql").read_text(encoding="utf-8")
    # The file pairs each query with its optimized form.
    queries = [sql for sql in re.sub(r"(?m)^(#|--).*$", "", text).split(";") if sql.strip()][::2]
    agreeing = 0
    for number, sql in enumerate(queries, 1):
        tree = sqlglot.parse_one(sql)
        seen = set()
        for item in list(tree.selects):  # sqlglot.lineage goes by name, and two queries repeat names.
            if item.output_name and item.output_name.lower() in seen:
                item.replace(item.as_(f"again_{item.index}"))
            seen.add(item.output_name.lower())
        theirs = list(sqlglot_origins(tree, schema, None).values())
        names = [f"c{position}" for position in range(len(theirs))]
        found = lw.from_sql(f"INSERT INTO result ({', '.join(names)}) {sql}", dialect="ansi", schema=schema)
        edges = found.column_edges()
        mine = [{f"{e.source}.{e.source_column}" for e in edges if e.target_column == name} for name in names]
        agreeing += mine == theirs and not found.warnings()
        for warning in found.warnings():
            print(f"  query {number}: {warning.message}")
        for position, (one, other) in enumerate(zip(mine, theirs, strict=True), 1):
            if one != other:
                print(f"  query {number}, column {position}: only ours {one - other}, only theirs {other - one}")
    print(f"TPC-DS: {agreeing} of {len(queries)} queries agree with sqlglot.lineage")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", type=Path)
    parser.add_argument("--tpc-ds", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the cases that lineage-widget misses")
    arguments = parser.parse_args()
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    engines = {"lineage-widget": ours, f"sqlglot.lineage {sqlglot.__version__}": with_sqlglot}
    if find_spec("sqllineage"):
        from sqllineage import VERSION

        engines[f"sqllineage {VERSION}"] = with_sqllineage
    sets = {"tests/languages/sql/cases": list(read_cases())}
    for path in (FOLDER / "faults.jsonl", *arguments.cases):
        sets[path.name] = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    for name, cases in sets.items():
        scores = (f"{label} {sum(is_exact(case, engine) for case in cases)}" for label, engine in engines.items())
        print(f"{name}, {len(cases)} cases: {'; '.join(scores)}", flush=True)
        for case in cases if arguments.misses else ():
            if not is_exact(case, ours):
                print(f"  missed: {case['id']}")
    if arguments.tpc_ds:
        tpc_ds(arguments.tpc_ds)


if __name__ == "__main__":
    main()
