"""Read back a workbook that `save` wrote, also after edits. Only Mapping gives edges, and Dictionary describes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar, get_args

import msgspec
from msgspec.structs import replace

from lineage_widget.exchange.fragment.records import WARNING_CODE
from lineage_widget.exchange.workbook.cells import split, unescaped
from lineage_widget.exchange.workbook.records import DICTIONARY, GAPS, ORIGINS, DictionaryRow, MappingRow
from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.workbooks import as_workbook, open_workbook
from lineage_widget.model.gaps import ROWS, WHOLE, Extent, Site, Unread
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name
from lineage_widget.model.records import MANUAL, BoundStep, Column, ColumnEdge, EdgeKind, Output, Step
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.stated import exposure_of, stated_step
from lineage_widget.plan.unit import Declaration, Link, Unit, UnitBuilder

R = TypeVar("R", MappingRow, DictionaryRow)
#: No sheet that people make by hand has all of these.
_SIGNS = {"target_table", "source_table", "transform", "role", "step_kind", "step_at"}
_MOST_COLUMNS = 256
_PLACE = re.compile(r"(.*?)(?:(?:^|, )cell (\d{1,9}))?(?:(?:^|, )line (\d{1,9}))?", re.DOTALL)


def read_saved_workbook(file: InputFile) -> Unit | None:
    """None for any other workbook."""
    if not file.data.startswith(b"PK"):
        return None
    unit = UnitBuilder(file.path)
    mapping: list[tuple[int, MappingRow]] = []
    dictionary: list[tuple[int, DictionaryRow]] = []
    with open_workbook(file.data) as book:
        headers = [(sheet, _fields(next(_cells(sheet), ()))) for sheet in book.worksheets]
        if not any(_SIGNS.issubset(header) for _, header in headers):
            return None
        for sheet, header in headers:
            name = sheet.title.rstrip("0123456789 ")
            if _SIGNS.issubset(header):
                mapping += _records(unit, sheet, header, MappingRow)
            elif name == DICTIONARY:
                dictionary += _records(unit, sheet, header, DictionaryRow)
            elif name != ORIGINS:
                _warn_of_added_mapping(unit, sheet)
    _read_mapping(unit, mapping)
    _read_dictionary(unit, [row for _, row in dictionary], {row.target_table for _, row in mapping})
    unit.has_final_gaps = bool(dictionary)
    return replace(unit.build("workbook"), has_final_ids=True)


def _cells(sheet: Any) -> Iterator[list[str]]:
    with as_workbook():
        for row in sheet.iter_rows(values_only=True):
            yield ["" if value is None else unescaped(str(value)) for value in row[:_MOST_COLUMNS]]


def _fields(header: Iterable[str]) -> list[str]:
    return ["_".join(title.lower().split()) for title in header]


def _records(unit: UnitBuilder, sheet: Any, header: Sequence[str], kind: type[R]) -> Iterator[tuple[int, R]]:
    for number, cells in enumerate(islice(_cells(sheet), 1, None), 2):
        if given := {field: text for field, text in zip(header, cells, strict=False) if text}:
            try:
                yield number, msgspec.convert(given, kind, strict=False)
            except msgspec.ValidationError as error:
                message = f"{sheet.title}, row {number} was skipped: {error}."
                unit.warn("invalid-row", message, SourceSpan(number), unread=Unread.of(" ".join(cells)))


def _warn_of_added_mapping(unit: UnitBuilder, sheet: Any) -> None:
    rows = list(_cells(sheet))
    if any({"source", "target"} <= {field.partition("_")[0] for field in _fields(row)} for row in rows[:20]):
        message = f"{sheet.title} was skipped. Add its rows to Mapping, or move it to a workbook of its own."
        unit.warn("ambiguous-table", message, unread=Unread.of(" ".join(cell for row in rows for cell in row)))


def _read_mapping(unit: UnitBuilder, rows: Iterable[tuple[int, MappingRow]]) -> None:
    stepped = []
    for number, row in rows:
        if row.step is not None or row.source_column or row.target_column:
            stepped.append(((row.step, row.step_kind, row.step_at, row.step or row.target_table), (number, row)))
        elif row.source_table:
            kind = next((kind for kind in get_args(EdgeKind) if kind == row.step_kind), None)
            ends = Name(row.source_table, exact=True), Name(row.target_table, exact=True)
            unit.links.append(Link(*ends, kind, row.step_at or "", SourceSpan(number), row.step_kind == MANUAL))
    unit.stated_steps = [_step(unit, own) for own in group_by_key(stepped).values()]


def _step(unit: UnitBuilder, numbered: Sequence[tuple[int, MappingRow]]) -> BoundStep:
    """It stands where the saved step stood, so that it is no second step beside its own code."""
    number, first = numbered[0]
    found = _PLACE.fullmatch(first.step_at or "")
    file, cell, line = found.groups() if found and first.step_at else (None, None, number)
    edges, outputs, deciding, reads = [], [], [], []
    for number, row in numbered:
        source, target, transform = row.source_table, row.target_table, row.transform or "unknown"
        if source and row.source_column and row.target_column:
            edges.append(_edge(row, source, row.source_column, row.target_column))
        elif source and row.source_column and row.role == "rows":
            deciding.append((source, row.source_column))
        elif source or row.source_column:
            reads += [source] if source else []
            if row.source_column or row.target_column:
                message = f"Row {number} lacks a table or column at one end, so it links no columns."
                extent = Extent((Site(target),), (Site(source),) if source else (), columns_only=bool(source))
                unit.warn("invalid-row", message, SourceSpan(number), extent=extent)
        if row.target_column:
            outputs.append(Output(target, row.target_column, transform, row.formula, row.line))
    # Code that only reads has the rows of its edges under its own name, and no columns.
    writes = (row.target_table for _, row in numbered if outputs or row.target_table != first.step_in)
    step = Step(
        first.step_kind or "load",
        tuple(reads),
        tuple(dict.fromkeys(writes)),
        filters=(first.filters,) if first.filters else (),
        clauses=(first.clauses,) if first.clauses else (),
        container=first.step_in,
        file=file or None,
        line=int(line) if line else None,
        cell=int(cell) if cell else None,
        partial=any(row.transform == "unknown" and not row.target_column for _, row in numbered),
        last_seen=first.last_seen,
    )
    return stated_step(step, edges, deciding, outputs)


def _edge(row: MappingRow, source: str, source_column: str, target_column: str) -> ColumnEdge:
    transform = row.transform or "unknown"
    return ColumnEdge(
        source, source_column, row.target_table, target_column, transform, row.formula, row.guess == "yes",
        split(row.through), row.file, row.line, row.cell, row.exposure or exposure_of(transform),
        split(row.leaves_out), row.last_seen, "condition" if row.role == "condition" else "value",
    )  # fmt: skip


def _read_dictionary(unit: UnitBuilder, rows: Iterable[DictionaryRow], written: set[str]) -> None:
    targets: list[Site] = []
    sources: list[Site] = []
    codes: dict[str, None] = {}
    for node, own in group_by_key((row.table, row) for row in rows).items():
        table = next((row for row in own if not row.column), DictionaryRow(node))
        columns = tuple(
            Column(row.column, row.type, row.primary_key == "yes", split(row.tags), description=row.description)
            for row in own
            if row.column
        )
        kind = table.kind or "table"
        declared = Declaration(Name(node, exact=True), kind, columns=columns, tags=split(table.tags))
        described = {"domain": table.domain, "owner": table.owner, "description": table.description}
        unit.declarations.append(replace(declared, declares=node in written or kind != "table", **described))
        for row in own:
            site = Site(node, row.column.lower() if row.column else ROWS if columns else WHOLE)
            for sites, text in ((targets, row.gaps_in_inputs), (sources, row.gaps_in_uses)):
                sites += [site] if text else []
                codes |= dict.fromkeys(split(text))
    if codes:
        message = f"The graph had gaps when it was saved ({', '.join(codes)}). The sheet {GAPS} lists them."
        remedy = "Close them in the project that the workbook was made from, and save it again."
        unit.warn(WARNING_CODE, message, extent=Extent(tuple(targets), tuple(sources)), remedy=remedy)
