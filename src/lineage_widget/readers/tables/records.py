"""A Sheet's rows by what their columns mean, and the nodes that rows add to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import Name
from lineage_widget.model.records import Column, Layer, NodeKind
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, UnitBuilder
from lineage_widget.readers.tables.payload import Sheet
from lineage_widget.readers.tables.sheets import COLUMNS, SIDES, plain, position

_NODE_FIELDS = {"owner": "owner", "dataowner": "owner", "domain": "domain", "description": "description"}


class Record(NamedTuple):
    """One row."""

    sheet: Sheet
    unit: UnitBuilder
    line: int
    cells: tuple[str | None, ...]
    positions: dict[str, int | None]

    def get(self, meaning: str) -> str | None:
        at = self.positions[meaning]
        return self.cells[at] if at is not None and at < len(self.cells) else None

    def title(self, meaning: str) -> str:
        return self.sheet.header[self.positions[meaning] or 0]

    def others(self, *meanings: str) -> dict[str, str]:
        """Every other cell under its column's name, but for the index that pandas writes."""
        used = {self.positions[meaning] for meaning in meanings}
        return {
            name: value
            for at, (name, value) in enumerate(zip(self.sheet.header, self.cells, strict=False))
            if name and value and at not in used and not name.startswith("Unnamed: ")
        }

    def warn(
        self,
        code: str,
        message: str,
        targets: "Iterable[Draft | None]" = (),
        sources: "Iterable[Draft | None]" = (),
        *,
        columns_only: bool = False,
    ) -> None:
        """A gap of what the row was to feed and to read, and of nothing else."""
        ends = ([draft.id for draft in drafts if draft] for drafts in (targets, sources))
        self.unit.warn(
            code,
            f"{self.sheet.name}, row {self.line}: {message}",
            SourceSpan(self.line),
            extent=whole_nodes(*ends, columns_only=columns_only),
            cause=f"{self.unit.file} {self.sheet.name}",
            remedy=f"Correct those rows of {self.sheet.name}, which `warnings()` lists.",
        )


def records(sheet: Sheet, unit: UnitBuilder) -> list[Record]:
    positions = {meaning: position(sheet.header, meaning) for meaning in COLUMNS}
    rows = [Record(sheet, unit, line, cells, positions) for line, cells in sheet.rows]
    if positions["source_layer"] is not None and any(map(_differs_by_layer_alone, rows)):
        positions |= {f"{side}_schema": positions[f"{side}_layer"] for side in SIDES}
    return rows


def _differs_by_layer_alone(row: Record) -> bool:
    """With `bronze, orders, silver, orders`, the sheet's layers are part of its tables' names."""
    source, target = ([(row.get(side + part) or "").lower() for part in ("", "_schema", "_layer")] for side in SIDES)
    return bool(source[0]) and source[:2] == target[:2] == [source[0], ""] and source[2] != target[2]


def without_credentials(text: str) -> str:
    return file_id(text).removeprefix("file:") if "://" in text and " " not in text else text


def split_names(text: str | None) -> list[str]:
    """The names in one cell: `pii, finance` or `["pii", "finance"]`."""
    return [name for part in re.split("[,;|]", text or "") if (name := part.strip(" []'\""))]


@dataclass
class Draft:
    """A node while the tables are read. `first` is the row that made it."""

    id: str
    label: str | None
    kind: NodeKind
    first: Record
    layer: Layer | None = None
    #: Its owner, domain and description.
    fields: dict[str, Any] = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    values: dict[str, dict[str, None]] = field(default_factory=dict)

    def add(self, cells: Iterable[tuple[str, str]]) -> None:
        """Cells become properties, but for those that a node has a field for."""
        for name, value in cells:
            meaning = plain(name)
            if meaning in _NODE_FIELDS:
                self.fields.setdefault(_NODE_FIELDS[meaning], value)
            elif meaning == "tags":
                self.tags += split_names(value)
            elif meaning in ("primarykey", "primarykeys"):
                self.columns += [Column(column, primary_key=True) for column in split_names(value)]
            else:
                self.add_property("status" if meaning in ("status", "certification") else name, value)

    def add_property(self, name: str, value: str) -> None:
        self.values.setdefault(name, {})[value] = None

    def declaration(self) -> Declaration:
        properties = {name: [*own] if len(own) > 1 else min(own) for name, own in self.values.items()}
        return Declaration(
            Name(self.id, exact=True),
            self.kind,
            self.label,
            tuple(self.columns),
            layer=self.layer,
            tags=tuple(self.tags),
            properties=properties,
            at=SourceSpan(self.first.line),
            **self.fields,
        )
