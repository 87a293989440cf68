"""Add what a saved fragment holds under its extra key to what its plain part declared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from lineage_widget.exchange.fragment import records
from lineage_widget.exchange.fragment.gaps import SavedGap, SavedWarning, with_gaps
from lineage_widget.exchange.fragment.records import EXTRA_KEY, EXTRA_VERSION, WARNING_CODE, nearest_kind, nearest_type
from lineage_widget.model.gaps import Extent, Unread, whole_nodes
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import case_twins, column_key
from lineage_widget.model.records import BoundStep, Column, ColumnEdge, Diagnostic, Output, Step, copy_as
from lineage_widget.model.spans import SourceSpan
from lineage_widget.model.warning_codes import HARMLESS
from lineage_widget.plan.unit import Declaration, Link, UnitBuilder
from lineage_widget.queries.gap_moves import without_sites_in
from lineage_widget.queries.subgraph import restrict_steps, with_columns

R = TypeVar("R")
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

    def entries(key: str, kind: type[R]) -> Iterator[tuple[int, R]]:
        items = extra.get(key, [])
        for index, item in enumerate(items if isinstance(items, list) else [items]):
            try:
                yield index, msgspec.convert(item, kind, strict=False)
            except msgspec.ValidationError as error:
                # A gap or a warning that is lost may have been about anything.
                unread = None if key in ("gaps", "warnings") else Unread.of(str(item))
                unit.warn("fragment-bad-extra", f"{EXTRA_KEY}.{key}[{index}] was skipped: {error}.", unread=unread)

    nodes = {node.id: node for _, node in entries("nodes", records.SavedNode)}
    listed = {(plain.name.id, column.name.lower()) for plain in unit.declarations for column in plain.columns}
    dropped = {(node.id, column.name.lower()) for node in nodes.values() for column in node.columns} - listed
    unit.declarations = [_node(plain, nodes.get(plain.name.id)) for plain in unit.declarations]
    removed = nodes.keys() - {declaration.name.id for declaration in unit.declarations}
    steps = dict(entries("steps", records.SavedStep))
    cuts = _restore_edges(unit, [edge for _, edge in entries("edges", records.SavedEdge)], steps, removed)
    unit.stated_steps = restrict_steps(cuts, lambda node: node not in removed)
    if dropped:
        unit.stated_steps = [
            with_columns(b, lambda node, name: (node, name.lower()) not in dropped) for b in unit.stated_steps
        ]
    warnings = with_gaps(dict(entries("warnings", SavedWarning)), (gap for _, gap in entries("gaps", SavedGap)))
    unit.has_final_gaps = "gaps" in extra and not any(own.code == "fragment-bad-extra" for own in unit.warnings)
    _restore_warnings(unit, [_placed(unit, warning) for warning in warnings], removed)


def _placed(unit: UnitBuilder, warning: Diagnostic) -> Diagnostic:
    """An older file has no extents. With no step in a warning's file, linking would doubt the whole fragment."""
    if warning.extent is not None or warning.code in HARMLESS:
        return warning
    if warning.file and any(bound.step.file == warning.file for bound in unit.stated_steps):
        return warning
    made = [node.name.id for node in unit.declarations if warning.file and node.at.file == warning.file]
    text = f"{warning.message} {warning.subject or ''} {(warning.file or '').rpartition('/')[2]}"
    return replace(warning, extent=whole_nodes(made), unread=Unread.of(text))


def _node(plain: Declaration, saved: records.SavedNode | None) -> Declaration:
    if saved is None:
        return plain
    twins = case_twins([column.name for column in saved.columns])
    details = {column_key(column.name, twins): column for column in saved.columns}
    columns = tuple(_column(column, details.get(column_key(column.name, twins))) for column in plain.columns)
    at = SourceSpan(saved.line or 0, 0, saved.file or "")
    node = replace(plain, columns=columns, complete=saved.complete, declares=saved.declared, at=at, owner=saved.owner)
    node = replace(node, domain=saved.domain, tags=saved.tags, properties=plain.properties | saved.properties)
    if nearest_type(plain.kind, plain.layer) == nearest_type(saved.kind, saved.layer):
        return replace(node, kind=saved.kind, layer=saved.layer, layer_origin=saved.layer_origin)
    is_moved = plain.kind == "table" and nearest_type(saved.kind, "gold") == "gold"
    return replace(node, kind=saved.kind) if is_moved else node  # A view in another layer is still a view.


def _column(plain: Column, saved: records.SavedColumn | None) -> Column:
    if saved is None:
        return plain
    properties = plain.properties | saved.properties
    column = replace(plain, tags=saved.tags, transform=saved.transform, properties=properties)
    return replace(column, generated=saved.generated, documented_only=saved.documented_only)


def _restore_edges(
    unit: UnitBuilder, saved: list[records.SavedEdge], steps: dict[int, records.SavedStep], removed: set[str]
) -> list[tuple[BoundStep, set[_Pair]]]:
    """Give links their true kinds and leave out those that steps stand for. Returns each step with its lost edges."""
    keyed = (((edge.source, edge.target, nearest_kind(edge.kind), edge.evidence), edge) for edge in saved)
    details: dict[_Key, list[records.SavedEdge]] = group_by_key(keyed)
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
    for index, step in steps.items():
        lost[index] |= unlinked.intersection(product(step.reads, step.writes))
    return [(_bound_step(step), lost[index]) for index, step in steps.items()]


def _restore_warnings(unit: UnitBuilder, saved: list[Diagnostic], removed: set[str]) -> None:
    """A warning of the plain part is a bare text, so that text is its key. One that was changed there is a new one."""
    listed = {warning.message for warning in unit.warnings if warning.code == WARNING_CODE}
    known = {warning.message for warning in saved}
    # A warning about a node that was removed stays until it is removed too, but touches no answer.
    left = (
        without_sites_in([own], removed) or [replace(own, extent=Extent())] for own in saved if own.message in listed
    )
    restored = [warning for [warning] in left]
    unit.warnings = restored + [w for w in unit.warnings if w.code != WARNING_CODE or w.message not in known]


def _column_edges(saved: Iterable[records.SavedColumnEdge], file: str | None) -> tuple[ColumnEdge, ...]:
    return tuple(
        ColumnEdge(
            *edge.source, *edge.target, edge.transform, edge.expression, edge.ambiguous, edge.via,
            file if edge.file is None else edge.file or None, edge.line, edge.cell, edge.exposure, edge.excluded,
            edge.last_seen, edge.role,
        )
        for edge in saved
    )  # fmt: skip


def _bound_step(saved: records.SavedStep) -> BoundStep:
    edges, equated = _column_edges(saved.column_edges, saved.file), _column_edges(saved.equated, None)
    outputs = (Output(*output.target, output.transform, output.expression, output.line) for output in saved.outputs)
    return BoundStep(copy_as(Step, saved), edges, tuple(outputs), saved.row_columns, saved.unused_columns, equated)
