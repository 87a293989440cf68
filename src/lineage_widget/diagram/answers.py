"""Answers to what a browser asks about the graph beyond its slice."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final

from lineage_widget.diagram.local import is_persons_folder
from lineage_widget.diagram.wire import Carried, Freshness, Hit, Hits
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import CONCEALMENT, copy_as
from lineage_widget.queries.freshness import status
from lineage_widget.queries.search import search
from lineage_widget.queries.tagged import most_exposed

_BEST: Final = 50
_CARRIED: Final = 5000
_GENERATED: Final = ("-graph.json", "viewer.html", "explain_graph.py")


def search_hits(graph: Graph, text: str) -> Hits:
    found = search(graph, text)
    return Hits(tuple(copy_as(Hit, match) for match in found[:_BEST]), len(found))


def tag_reach(graph: Graph, tag: str) -> list[Carried]:
    """Where a tag's data goes. A very common tag is answered by node, each with its most exposed column."""
    rows = most_exposed(graph, tag)
    if len(rows) <= _CARRIED:
        return [Carried(row.node, row.column, row.exposure) for row in rows]
    by_node = {row.node: row.exposure for row in sorted(rows, key=lambda row: -CONCEALMENT[row.exposure])}
    return [Carried(node, None, exposure) for node, exposure in by_node.items()]


def freshness(graph: Graph, roots: Sequence[Path]) -> list[Freshness]:
    """A verdict on each fragment that was loaded from a folder with the files that it describes."""
    verdicts: dict[str, Freshness] = {}
    for root in filter(_holds_sources, roots):
        folder = "the loaded folder" if is_persons_folder(root) else f"the folder {root.name}"
        for file in status(graph, root).files:
            if (root / file.file).is_file():
                reason = f"In {folder}: {file.reason}"
                verdicts.setdefault(file.file, Freshness(file.file, file.verdict, reason, file.changed[:_BEST]))
    return list(verdicts.values())


def _holds_sources(root: Path) -> bool:
    """A folder of fragments alone would always pass for fresh, so it gets no verdict."""
    names = (entry.name for entry in root.iterdir()) if root.is_dir() else ()
    return any(not name.startswith(".") and not name.endswith(_GENERATED) for name in names)


#: What the live widget and the served page both answer, from the graph, the folders that were read, and a text.
ANSWERS: Final[dict[str, Callable[[Graph, Sequence[Path], str], object]]] = {
    "search": lambda graph, _, text: search_hits(graph, text),
    "tagged": lambda graph, _, tag: tag_reach(graph, tag),
    "freshness": lambda graph, roots, _: freshness(graph, roots),
}
