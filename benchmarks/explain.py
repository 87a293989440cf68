"""Measure how long `explain` is for the columns of a project's marts, and how many cards their folded paths have.

    python -m benchmarks.explain PATH [--param NAME=VALUE]... [--marts TEXT] [--sample N]

A mart is a gold table, or with `--marts` one whose file has that text in its path. A line of more than 120 characters
counts as the lines that it would wrap to. For tuva-health/tuva, set `claims_enabled` and `clinical_enabled` to true.
"""

import argparse
import math
import random
import statistics

import lineage_widget as lw

MOST_LINES, WIDTH, SHARE = 40, 120, 0.95


def length(text: str) -> int:
    return sum(max(1, math.ceil(len(line) / WIDTH)) for line in text.splitlines())


def mart_columns(lineage: lw.Lineage, marts: str | None) -> list[str]:
    nodes = (node for node in lineage.nodes() if (marts in (node.file or "") if marts else node.layer == "gold"))
    return [f"{node.id}.{column.name}" for node in nodes for column in node.columns if not column.documented_only]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--param", action="append", default=[])
    parser.add_argument("--marts")
    parser.add_argument("--sample", type=int)
    given = parser.parse_args()
    pairs = (text.partition("=") for text in given.param)
    params = {name: {"true": True, "false": False}.get(value, value) for name, _, value in pairs}
    lineage = lw.load(given.path, params=params)
    columns = mart_columns(lineage, given.marts)
    if not columns:
        parser.error("No mart has a known column. Say which tables are marts with --marts.")
    columns = random.Random(0).sample(columns, min(given.sample or len(columns), len(columns)))
    lengths, cards, whole = [], [], 0
    for answer in map(lineage.explain, columns):
        lengths.append(length(answer.to_markdown()))
        cards.append(len(answer.stops) - 1)
        whole += "more formula" not in " ".join(" ".join(answer.lines[-2:]).split())
    fitting = sum(lines <= MOST_LINES for lines in lengths) / len(columns)
    print(f"{len(columns):,} columns: {fitting:.1%} fit {MOST_LINES} lines (target {SHARE:.0%})")
    print(f"Lines: median {statistics.median(lengths):g}, most {max(lengths)}. Cards: most {max(cards)}.")
    print(f"{whole / len(columns):.1%} tell every formula.")


if __name__ == "__main__":
    main()
