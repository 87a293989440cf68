"""Score `features()` on public ML notebooks: which raw columns reach any model as features, and which as labels.

    python -m benchmarks.features benchmarks/labels/features_2.jsonl FOLDER

For each line of the labels, FOLDER holds under its `folder` that `notebook` of `source` at `commit`, with the data
files and modules that it uses, each at its own path. The labels are model-labelled. A file is matched by its name.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import lineage_widget as lw
from benchmarks.completeness import read_labels


def places(pairs: Iterable[Sequence[str | None]]) -> set[tuple[str, str]]:
    names = ((file or "", column or "") for file, column in pairs)
    return {
        (file.lower().rstrip("/").rpartition("/")[2].removeprefix("file:"), column.lower()) for file, column in names
    }


def main(labels: Path, folder: Path) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for label in read_labels(labels):
        rows = lw.load(folder / label["folder"]).features()
        left_out = places((file, name) for file, names in label.get("all_but", {}).items() for name in names)
        for use in ("feature", "label"):
            doubtful = places(label.get(f"doubtful_{use}s", ()))
            wanted = places(label[f"{use}s"]) - doubtful
            found = places((row.node, row.column) for row in rows if row.use == use and row.node) - doubtful
            # Under "all other columns" of a file, `*` and a column that is not left out stand for each other.
            whole = {file for file, column in wanted if column == "*"}
            missing = {place for place in wanted - found if place[0] not in whole or (place[0], "*") not in found}
            missing -= {(file, "*") for file, _ in found}
            extra = {place for place in found - wanted if place[0] not in whole or place in left_out}
            counts.update(
                {(use, "found"): len(wanted - missing), (use, "missing"): len(missing), (use, "extra"): len(extra)}
            )
            if missing or extra:
                state = "complete" if rows.complete else "not complete"
                print(f"{label['folder']}, {use}s, {state}: missing {sorted(missing)}, extra {sorted(extra)}")
    for use in ("feature", "label"):
        right, lost, false = (counts[use, key] for key in ("found", "missing", "extra"))
        print(f"{use}s: precision {right} of {right + false}, recall {right} of {right + lost}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
