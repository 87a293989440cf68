"""Add what a saved fragment holds under its extra key to what its plain part declared."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from lineage_widget.exchange.fragment.records import (
    EXTRA_KEY,
    EXTRA_VERSION,
    WARNING_CODE,
    Record,
    SavedEdge,
    SavedNode,
    SavedStep,
    SavedWarning,
    nearest_kind,
    nearest_type,
)
from lineage_widget.model.records import BoundStep, ColumnEdge, Diagnostic, Output, Step, copy_as
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Link, UnitBuilder
from lineage_widget.queries.subgraph import restrict_steps, with_columns

R = TypeVar("R", bound=Record)
_Pair = tuple[str, str]
_Key = tuple[str, str, str | None, str]


def restore(unit: UnitBuilder, extra: object) -> None:
    """Enrich the nodes, edges and warnings in `unit`. What the plain part no longer lists stays out."""
    version = extra.get("version") if isinstance(extra, dict) else None
    if not isinstance(extra, dict) or version not in (EXTRA_VERSION, str(EXTRA_VERSION)):
        newer = isinstance(version, int) and version > EXTRA_VERSION
        cause = f"is of version {version}, newer than this release" if newer else "has no version that we know"
        remedy = "Upgrade lineage-widget to read them." if newer else "Save the file again."
        message = f"`{EXTRA_KEY}` {cause}, so only tables and their edges were read, without column lineage. {remedy}"
        unit.warn("fragment-newer-version" if newer else "fragment-bad-extra", message)
        return

    def records(key: str, kind: type[R]) -> Iterator[tuple[int, R]]:
        items = extra.get(key, [])
        for index, item in enumerate(items if isinstance(items, list) else [items]):
            try:
                yield index, msgspec.convert(item, kind, strict=False)
            except msgspec.ValidationError as error:
                unit.warn("fragment-bad-extra", f"{EXTRA_KEY}.{key}[{index}] was skipped: {error}.")

    nodes = {node.id: node for _, node in records("nodes", SavedNode)}
    listed = {
        (declaration.name.id, column.name.lower())
        for declaration in unit.declarations
        for column in declaration.columns
    }
    dropped = {(node.id, column.name.lower()) for node in nodes.values() for column in node.columns} - listed
    unit.declarations = [_node(plain, nodes.get(plain.name.id)) for plain in unit.declarations]
    removed = nodes.keys() - {declaration.name.id for declaration in unit.declarations}
    steps = dict(records("steps", SavedStep))
    cut = _restore_edges(unit, [edge for _, edge in records("edges", SavedEdge)], steps, removed)
    cuts = [(_bound_step(step), cut(index, step)) for index, step in steps.items()]
    unit.blocks = restrict_steps(cuts, lambda node: node not in removed)
    if dropped:
        unit.blocks = [with_columns(b, lambda node, name: (node, name.lower()) not in dropped) for b in unit.blocks]
    _restore_warnings(unit, [warning for _, warning in records("warnings", SavedWarning)])


def _node(plain: Declaration, saved: SavedNode | None) -> Declaration:
    if saved is None:
        return plain
    details = {column.name.lower(): column for column in saved.columns}
    columns = []
    for column in plain.columns:
        if more := details.get(column.name.lower()):
            properties = column.properties | more.properties
            column = replace(
                column, tags=more.tags, transform=more.transform, generated=more.generated, properties=properties
            )
        columns.append(column)
    changes: dict[str, Any] = {}
    if nearest_type(plain.kind, plain.layer) == nearest_type(saved.kind, saved.layer):
        changes = {"kind": saved.kind, "layer": saved.layer, "layer_origin": saved.layer_origin}
    elif plain.kind == "table" and nearest_type(saved.kind, "gold") == "gold":
        changes = {"kind": saved.kind}  # Someone moved a view to another layer: it is still a view.
    return replace(
        plain,
        columns=tuple(columns),
        complete=saved.complete,
        domain=saved.domain,
        tags=saved.tags,
        owner=saved.owner,
        properties=plain.properties | saved.properties,
        at=SourceSpan(saved.line or 0, 0, saved.file or ""),
        declares=saved.declared,
        **changes,
    )


def _restore_edges(
    unit: UnitBuilder, saved: list[SavedEdge], steps: dict[int, SavedStep], removed: set[str]
) -> Callable[[int, SavedStep], set[_Pair]]:
    """Give links their true kinds and leave out those that steps stand for. The result says what a step lost."""
    details: dict[_Key, list[SavedEdge]] = defaultdict(list)
    for edge in saved:
        details[edge.source, edge.target, nearest_kind(edge.kind), edge.evidence].append(edge)
    links: list[Link] = []
    listed: set[_Key] = set()
    reworded: set[_Pair] = set()
    for link in unit.links:
        key: _Key = (link.source.id, link.target.id, link.kind, link.evidence)
        if removed.isdisjoint(key[:2]):
            listed.add(key)
            if key in details:
                stepless = (edge for edge in details[key] if edge.step not in steps)
                links += [replace(link, kind=edge.kind, manual=edge.manual or link.manual) for edge in stepless]
            else:
                links.append(link)
                reworded.add(key[:2])
    unit.links = links
    lost: dict[int | None, set[_Pair]] = defaultdict(set)
    for key, edges in details.items():
        for edge in edges if key not in listed and key[:2] not in reworded else ():
            lost[edge.step].add(key[:2])
    # Steps on one line share an edge, which cites only the first of them.
    unlinked = {key[:2] for key in details} - {key[:2] for key in listed}
    return lambda index, step: lost[index] | unlinked.intersection(product(step.reads, step.writes))


def _restore_warnings(unit: UnitBuilder, saved: list[SavedWarning]) -> None:
    """A warning of the plain part is a bare text, so that text is its key. One that was changed there is a new one."""
    listed = {warning.message for warning in unit.warnings if warning.code == WARNING_CODE}
    known = {warning.message for warning in saved}
    restored = [copy_as(Diagnostic, warning) for warning in saved if warning.message in listed]
    unit.warnings = restored + [w for w in unit.warnings if w.code != WARNING_CODE or w.message not in known]


def _bound_step(saved: SavedStep) -> BoundStep:
    edges = (
        ColumnEdge(
            *edge.source, *edge.target, edge.transform, edge.expression, edge.ambiguous, edge.via,
            saved.file if edge.file is None else edge.file or None, edge.line, edge.cell, edge.exposure, edge.excluded,
            edge.last_seen,
        )
        for edge in saved.column_edges
    )  # fmt: skip
    outputs = (Output(*output.target, output.transform, output.expression, output.line) for output in saved.outputs)
    return BoundStep(copy_as(Step, saved), tuple(edges), tuple(outputs), saved.row_columns, saved.unused_columns)
