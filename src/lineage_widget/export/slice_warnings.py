"""The warnings that belong to a slice. Any other would give away a file, a table or a column outside it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import BoundStep, Diagnostic, Node, Step

_WORD = re.compile(r"[\w:#/$-]+(?:\.[\w:#/$-]+)*")
#: How a message names a column: `'a'`, `T[a]` or `t.a`.
_COLUMN = re.compile(r"(?<!\w)'([^']+)'|\[([^\]]+)\]|\w\.(\w+)(?![\w.]*\w)")


def warnings_about(graph: Graph, nodes: Sequence[Node], own: Collection[int]) -> Iterator[Diagnostic]:
    """Those of the slice's own files and steps that name no other node or column. `own` holds positions of steps."""
    inside = {node.id.lower() for node in nodes}
    outside = {node.lower() for node in graph.nodes} - inside
    hidden = {it.name.lower() for node in graph.nodes.values() for it in node.columns}
    hidden -= {it.name.lower() for node in nodes for it in node.columns} | inside
    hidden -= {node.name.lower() for node in nodes}
    files = {node.file for node in nodes} | {graph.blocks[at].step.file for at in own}
    shared = {node.file for node in graph.nodes.values() if node.id.lower() in outside}
    steps: dict[str | None, list[tuple[Step, bool]]] = defaultdict(list)
    for at, block in enumerate(graph.blocks):
        steps[block.step.file].append((block.step, at in own))
        if _is_foreign(block, at in own, outside):
            shared.add(block.step.file)
    for warning in graph.warnings:
        if warning.file is not None and warning.file not in files:
            continue
        message = warning.message.lower()
        words = {word.rstrip(":") for word in _WORD.findall(message)}
        words |= {word.rpartition(".")[0] for word in words}
        if words & outside or any(name in hidden for found in _COLUMN.findall(message) for name in found):
            continue
        is_alone = warning.file is not None and warning.file not in shared
        if is_alone or (words & inside and _stands_in_slice(warning, steps[warning.file])):
            yield warning


def _is_foreign(block: BoundStep, is_own: bool, outside: set[str]) -> bool:
    return any(not is_own or node.lower() in outside for node in block.step.writes)


def _stands_in_slice(warning: Diagnostic, steps: list[tuple[Step, bool]]) -> bool:
    """A statement's line is its first. A DataFrame is written after the lines that build it."""
    if warning.line is None or not steps:
        return True
    cell = re.match(r"Cell (\d+):", warning.message)
    here = int(cell[1]) if cell else 0, warning.line
    placed = [((step.cell or 0 if cell else 0, step.line or 0), step, is_own) for step, is_own in steps]
    before = max((at for at, _, _ in placed if at <= here), default=None)
    after = min((at for at, _, _ in placed if at >= here), default=None)
    is_built = any(at == after and step.kind in ("save", "stream") for at, step, _ in placed)
    return any(is_own for at, _, is_own in placed if at == (after if is_built or before is None else before))
