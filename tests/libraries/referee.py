"""Run a frame library's program for real, and hold the lineage to what changing each input column does.

It knows no library: a program reads the CSV files of `INPUTS` and writes `out.csv`.
"""

import csv
import os
import random
import re
import warnings
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

import lineage_widget as lw


def _inputs():
    rng, count = random.Random(1), 16

    def numbers(size):
        return [round(rng.uniform(1, 20), 2) for _ in range(size)]

    return {
        "a.csv": {
            "id": list(range(1, count + 1)),
            "k": [rng.choice("pqr") for _ in range(count)],
            "g": [rng.choice("uv") for _ in range(count)],
            "x": numbers(count),
            "y": numbers(count),
            "n": ["" if at % 3 == 1 else value for at, value in enumerate(numbers(count))],
            "s": [f"{rng.choice(['Ann', 'Bo', 'Cyril'])} {rng.choice(['Lee', 'Moss'])}{at}" for at in range(count)],
            "day": [f"2024-0{1 + at % 3}-{rng.randint(10, 28)}" for at in range(count)],
        },
        "b.csv": {"k": list("pqrz"), "x": numbers(4), "w": numbers(4), "t": ["red", "blue", "teal", "red"]},
    }


INPUTS = _inputs()


class Verdict(NamedTuple):
    """Each list is empty where the lineage is right."""

    #: The output's columns that we lack, and ours that it lacks.
    columns: list
    #: Pairs of an input column and an output column that it alters, where it neither feeds that nor decides rows.
    missing: list
    #: Pairs that we state, where no change of the input showed in the output.
    idle: list
    warnings: list


def read_programs(path):
    """The parts of a file by their headings."""
    parts = re.split(r"^## (.*)\n", path.read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def _write(folder, name, columns):
    with (folder / name).open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])


def _run(code, folder):
    before = os.getcwd()  # noqa: PTH109
    os.chdir(folder)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exec(code, {"__name__": "__main__", "__file__": str(folder / "job.py")})
    finally:
        os.chdir(before)
    with (folder / "out.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    return {name: [row[at] for row in rows] for at, name in enumerate(header) if name}


def _changes(values):
    yield [*values[1:], values[0]][::-1]
    if isinstance(values[0], float):
        yield [value and ("" if at == 2 else value * (3 if at % 2 else -1)) for at, value in enumerate(values)]
    else:
        yield [values[at // 2] for at in range(len(values))]
        if isinstance(values[0], str):
            yield [max(values) if value[:7] in (values[0][:7], min(values)[:7]) else value for value in values]


def _influences(code, folder, real, names):
    for file in names:
        for column, values in INPUTS[file].items():
            for changed in _changes(values):
                _write(folder, file, {**INPUTS[file], column: changed})
                with suppress(Exception):  # A key may no longer be unique, or there.
                    other = _run(code, folder)
                    yield from ((f"file:{file}.{column}", name) for name in real if other.get(name) != real[name])
        _write(folder, file, INPUTS[file])


def _faults(lineage, real, seen):
    edges = {(f"{edge.source}.{edge.source_column}", edge.target_column) for edge in lineage.column_edges()}
    ours = {column.name for node in lineage.nodes() if node.id == "file:out.csv" for column in node.columns}
    ours |= {name for _, name in edges}
    deciding = {".".join(column) for bound in lineage._graph.bound_steps for column in bound.row_columns}

    def own_name(name):
        return name if name in ours else max((own for own in ours if fnmatchcase(name, own)), key=len, default=None)

    def is_stated(source, name):
        unlisted = source.rpartition(".")[0] + ".*"
        return {(source, own_name(name)), (unlisted, own_name(name))} & edges or {source, unlisted} & deciding

    return Verdict(
        [name for name in real if not own_name(name)] + sorted(ours - {"*", *map(own_name, real)}),
        sorted(pair for pair in seen if not is_stated(*pair)),
        sorted(edges - {(source, own_name(name)) for source, name in seen}),
        [warning.traceback or warning.message for warning in lineage.warnings()],
    )


def judge(program, folder):
    """The verdicts on the program without its input files, whose columns are then unknown, and with them."""
    names = [name for name in INPUTS if name in program]
    (folder / "job.py").write_text(program)
    blind = lw.load(folder, cache=False)
    for name in names:
        _write(folder, name, INPUTS[name])
    lineage = lw.load(folder, cache=False)
    code = compile(program, "job.py", "exec")
    real = _run(code, folder)
    seen = set(_influences(code, folder, real, names))
    return _faults(blind, real, seen), _faults(lineage, real, seen)
