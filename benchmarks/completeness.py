"""Score `origins` and `.complete` on final columns of public repositories.

    python -m benchmarks.completeness FOLDER [LABELS]

FOLDER holds a checkout of each `source` of the labels, at its `commit` and under its `folder`. The labels are
model-labelled, and by default those of `labels/final_columns.jsonl`. A table or file is matched by the
last part of its name.
"""

import json
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any

import lineage_widget as lw

LABELS = Path(__file__).with_name("labels")


def read_labels(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def last_part(name: str) -> str:
    name = name.lower().partition("?")[0].translate(dict.fromkeys(map(ord, '[]"`')))
    return name.rstrip("/").rpartition("/")[2] if "/" in name else name.rpartition(".")[2]


def judge(lineage: lw.Lineage, label: dict[str, Any]) -> tuple[bool, bool]:
    """Whether the answer is right, and whether it is complete. A column that is not found is neither."""
    table = label["table"].lower()
    written = {node for step in lineage.steps() if step.file == label["file"] for node in step.writes}
    nodes = [
        node
        for node in lineage.nodes()
        if last_part(table) in (last_part(node.id), node.name.lower()) or node.id.lower().endswith(f"/{table}")
    ]
    for node in sorted(nodes, key=lambda node: node.id not in written and node.file != label["file"]):
        if label["column"].lower() in {column.name.lower() for column in node.columns}:
            answer = lineage.origins(f"{node.id}.{label['column']}")
            starts = (
                row for row in answer if row.end != "constant" and not lineage.upstream(f"{row.node}.{row.column}", 1)
            )
            found = {(last_part(row.node), (row.column or "").lower()) for row in starts}
            return found == {(last_part(name), column.lower()) for name, column in label["origins"]}, answer.complete
    return False, False


def main(folder: Path, file: Path = LABELS / "final_columns.jsonl") -> None:
    counts: Counter[tuple[bool, bool]] = Counter()
    for name, labels in groupby(read_labels(file), lambda label: label["folder"]):
        lineage = lw.load(folder / name)
        for label in labels:
            is_right, is_complete = judge(lineage, label)
            counts[is_right, is_complete] += 1
            verdict = f"{'right' if is_right else 'wrong'}, {'complete' if is_complete else 'not complete'}"
            print(f"{name}: {label['table']}.{label['column']}: {verdict}")
    for is_right, word in ((True, "Right"), (False, "Wrong or short")):
        print(f"{word}: {counts[is_right, True]} complete, {counts[is_right, False]} not complete")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
