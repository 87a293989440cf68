"""The warnings that belong to a slice. Any other would give away a file, a table or a column outside it.

A warning is chosen by its file, cell, line and subject. Then its text is checked for names outside the slice, since a
message may name more than its subject: a bare column's warning lists every table that could supply it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Diagnostic, Node, Step

_WORD = re.compile(r"[\w:#/$-]+(?:\.[\w:#/$-]+)*")
#: How a text names a column: `'a'`, `T[a]` or `t.a`.
_COLUMN = re.compile(r"(?<!\w)'([^']+)'|\[([^\]]+)\]|\w\.(\w+)(?![\w.]*\w)")


class OutsideNames:
    """The nodes and columns that a slice leaves out. `own` holds the ids of its steps."""

    def __init__(self, graph: Graph, nodes: Sequence[Node], own: Collection[str]) -> None:
        self.inside = {node.id.lower() for node in nodes}
        self.nodes = {node.lower() for node in graph.nodes} - self.inside
        #: The names of the slice's nodes and columns.
        self.shown = self.inside | {column.name.lower() for node in nodes for column in node.columns}
        self.shown |= {node.name.lower() for node in nodes}
        self._columns = {column.name.lower() for node in graph.nodes.values() for column in node.columns} - self.shown
        rows = (pair for bound in graph.bound_steps if bound.step.id in own for pair in bound.row_columns)
        self.shown.update(column.lower() for node, column in rows if node.lower() in self.inside)
        # An id with a space or a placeholder is not one word.
        self._phrases = [node for node in self.nodes if not _WORD.fullmatch(node)]

    def occur_in(self, text: str) -> bool:
        text = text.lower()
        if _names_in(text) & self.nodes or any(self._columns.intersection(found) for found in _COLUMN.findall(text)):
            return True
        return any(node in text and re.search(rf"{re.escape(node)}(?![\w/])", text) for node in self._phrases)


def warnings_about(
    graph: Graph, nodes: Sequence[Node], own: Collection[str], outside: OutsideNames
) -> Iterator[Diagnostic]:
    """The warnings of the slice's own files and steps that name no other node or column."""
    inside, shown = outside.inside, outside.shown
    files = {node.file for node in nodes}
    shared_files = {node.file for node in graph.nodes.values() if node.id.lower() in outside.nodes}
    steps: dict[str | None, list[Step]] = defaultdict(list)
    for step in (bound.step for bound in graph.bound_steps):
        steps[step.file].append(step)
        if step.id in own:
            files.add(step.file)
        if any(step.id not in own or node.lower() in outside.nodes for node in step.writes):
            shared_files.add(step.file)
    for warning in graph.warnings:
        subject = (warning.subject or "").lower()
        if (warning.file is not None and warning.file not in files) or outside.occur_in(
            f"{warning.message} '{subject}'"
        ):
            continue
        if warning.file is not None and warning.file not in shared_files:
            yield warning
            continue
        near = _steps_near(warning, steps[warning.file])
        # Another producer's free text, or a warning in an older fragment, tells its subject only by spelling an id.
        if subject in inside or _names_in(subject or warning.message.lower()) & inside:
            is_own = near is None or any(step.id in own for step in near)
        else:
            # A column's name may occur anywhere, so it counts only where the step has not ended before the warning.
            around = (step for step in near or () if not step.end_line or step.end_line >= (warning.line or 0))
            is_own = subject.rpartition(".")[2] in shown and any(step.id in own for step in around)
        if is_own:
            yield warning


def _names_in(text: str) -> set[str]:
    """Each word that may be a node's id, also where a column's name follows it."""
    words = {word.rstrip(":") for word in _WORD.findall(text)}
    return words | {word.rpartition(".")[0] for word in words}


def _steps_near(warning: Diagnostic, steps: list[Step]) -> list[Step] | None:
    """The steps that a warning stands at: the last to start above it, or for a DataFrame the next write."""
    if warning.line is None or not steps:
        return None
    here = warning.cell or 0, warning.line
    placed = [((step.cell or 0 if warning.cell else 0, step.line or 0), step) for step in steps]
    before = max((at for at, _ in placed if at <= here), default=None)
    after = min((at for at, _ in placed if at >= here), default=None)
    is_built = any(at == after and step.kind in ("save", "stream") for at, step in placed)
    return [step for at, step in placed if at == (after if is_built or before is None else before)]
