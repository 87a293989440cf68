"""Time the queries on a large graph.

    python -m benchmarks.queries WAREHOUSE/sql

The target is 50 ms for an answer of up to 1,000 rows, so each query is given the argument with the longest such answer.
"First" is the first call on a newly loaded graph, which builds indexes and decodes column edges. "Again" repeats it.
"""

import gc
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from pathlib import Path

import lineage_widget as lw

MOST_ROWS = 1000
SIZES = (20, 30, 40, 50, 60, 80, 100, 130, 160, 200)


def milliseconds(action: Callable[[], object]) -> float:
    gc.collect()
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def longest(lineage: lw.Lineage, query: str, arguments: list[str]) -> tuple[int, str]:
    sizes = ((len(getattr(lineage, query)(argument)), argument) for argument in arguments)
    return max(size for size in sizes if size[0] <= MOST_ROWS)


def hubs(ids: list[str]) -> str:
    """The warehouse's own answers are short. These tables feed, or are fed by, ever more of it."""
    raw, gold = ([node for node in ids if node.startswith(layer)] for layer in ("raw.", "gold."))
    statements = []
    for size in SIZES:
        statements += [f"INSERT INTO {table} (id) SELECT id FROM hub.start_{size}" for table in raw[size : 2 * size]]
        rows = " UNION ALL ".join(f"SELECT id FROM {table}" for table in gold[size : 2 * size])
        statements.append(f"CREATE TABLE hub.end_{size} AS {rows}")
    return ";\n".join(statements)


def main(folder: str, extra: Path) -> None:
    nodes = lw.load(folder).nodes()
    extra.write_text(hubs([node.id for node in nodes]), encoding="utf-8")
    lineage = lw.load(folder, extra)
    starts, ends = ([f"hub.{end}_{size}" for size in SIZES] for end in ("start", "end"))
    cases = [
        ("trace", starts + ends),
        ("trace", [f"{node}.id" for node in ends]),
        ("trace", [f"{node}.id" for node in starts]),
        ("impact", [f"{node}.id" for node in starts]),
        ("search", [text for node in nodes[::100] for text in (node.name[:-1], node.columns[1].name)]),
    ]
    chosen = [(query, *longest(lineage, query, arguments)) for query, arguments in cases]
    one_pass = partial(set, map(attrgetter("source", "source_column"), lineage.column_edges()))
    print(f"baseline, one pass over the {len(lineage.column_edges()):,} column edges: {milliseconds(one_pass):.0f} ms")
    del lineage, nodes, one_pass
    for query, rows, argument in chosen:
        firsts = []
        for _ in range(3):
            ask = partial(getattr(lw.load(folder, extra), query), argument)
            firsts.append(milliseconds(ask))
        again = min(milliseconds(ask) for _ in range(5))
        print(f"{query}({argument!r}): {rows} rows, first {min(firsts):.0f} ms, again {again:.0f} ms (target: 50)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch, "hubs.sql"))
