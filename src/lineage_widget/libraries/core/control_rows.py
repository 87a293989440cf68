"""Collected rows that are those of a control table, in the second reading of a notebook."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.python.contents import is_known
from lineage_widget.languages.python.texts import Texts, strip_serial_numbers
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Method, Model, Unknown, Value
from lineage_widget.languages.sql.rows.cells import UNKNOWN
from lineage_widget.languages.sql.rows.evaluate import is_statistic, tables_behind
from lineage_widget.languages.sql.rows.tables import query_rows, rows_of
from lineage_widget.libraries.core.setup import OUTSIDE, Run
from lineage_widget.libraries.core.unknown_names import FROM_TABLE
from lineage_widget.model.known_rows import Row, key_in
from lineage_widget.model.partial_text import PartialText, is_partial
from lineage_widget.model.traversal import breadth_first
from lineage_widget.plan.operators import Opaque, Scan
from lineage_widget.plan.reach import Reach, tables_under
from lineage_widget.plan.second_reading import NEEDS_ROWS
from lineage_widget.plan.unit import Mark, UnitBuilder

#: Ordinary data names files and columns too, as a list of pictures does. Then one of these words must be in the name
#: of the value or of its table.
_OF_CONTROL = re.compile(
    r"table|tbl|schema|source|src|target|tgt|dest|entity|dataset|config|cfg|control|ctl|meta|mapping|param|setting|ingest",
    re.IGNORECASE,
)


@dataclass
class ControlRows:
    """What one run is told."""

    file: InputFile
    builder: UnitBuilder
    texts: Texts
    #: The tables whose rows an earlier run has lacked for its names. Rows of no table are under an empty name.
    wanted: Collection[str]
    #: Where the code takes one row and several may be it: the one to take, and how many there were.
    choice: int = 0
    choices: int = 1
    #: Once the run is over: the tables whose rows are known, and would have settled some of its names.
    lacking: frozenset[str] = frozenset()
    #: The operators whose rows the code has collected.
    _collected: set[int] = field(default_factory=set)
    _given: dict[str, Any] = field(default_factory=dict)
    _chosen: Row | None = None

    def tables(self, op: int) -> list[str]:
        return [] if is_statistic(self.builder, op) else tables_behind(self.builder, [op]) or [""]

    def note_listed(self, op: int, columns: Mapping[str, Sequence[Value]]) -> None:
        """The code spells out the values of the operator's columns."""

        def cell(value: Value) -> Any:
            return value if isinstance(value, str) or is_known(value) else UNKNOWN

        self.builder.rows.listed[op] = lambda: [list(map(cell, row)) for row in zip(*columns.values(), strict=False)]

    def note_collected(self, op: int) -> None:
        self._collected.add(op)

    def rows(self, op: int) -> "Rows | None":
        self.note_collected(op)
        if not self.wanted or not any(table in self.wanted for table in self.tables(op)):
            return None
        rows = query_rows(self.file, self.builder, op, self._given)
        return Rows(self, op, rows) if rows else None

    def finish(self, since: Mark, first_op: int, runs: Sequence[Run]) -> None:
        """Find the control tables behind what is left unknown."""
        builder, texts = self.builder, self.texts
        if not texts.pasted or builder.rows.is_filling:
            return
        gaps = [op.gap for op in builder.plan[first_op:] if isinstance(op, Opaque) and op.gap]
        gaps += builder.warnings[since.warnings :]
        passed = [value for run in runs for value in run.arguments.values() if is_partial(value)]
        labels, data = _labels([*passed, *(gap.subject or "" for gap in gaps)]), self._tables_split(since)
        of_tables = (gap.subject or "" for gap in gaps if gap.code in NEEDS_ROWS and "file:" not in gap.message)
        plainly_names = _labels([*passed, *of_tables])
        for label, values in ((_plain(label), values) for label, values in texts.pasted.items()):
            held = (own for own in values if isinstance(own, Unknown) and label in labels)
            for op in (op for own in held for op in own.ops if op in self._collected or own.column):
                if not (tables := self.tables(op)) or tables[0] in data or not (tables[0] or self._is_listed(op)):
                    continue
                if label in plainly_names or _OF_CONTROL.search(f"{label} {re.split('[/:]', tables[0])[-1]}"):
                    self._note_lack(label, tables)

    def _note_lack(self, label: str, tables: list[str]) -> None:
        if tables[0] and self.texts.sources.get(label):
            self.texts.sources[label] = FROM_TABLE + _shown(tables[0])
        if tables[0] not in self.lacking and (not tables[0] or any(rows_of(self.file, own) for own in tables)):
            self.lacking |= {*tables}

    def _is_listed(self, op: int) -> bool:
        return not self.builder.rows.listed.keys().isdisjoint(Reach(self.builder.plan).used([op]))

    def _tables_split(self, since: Mark) -> set[str]:
        """Ordinary data may name its own parts, as in one file for each region. That makes it no control table."""
        plan, writes = self.builder.plan, self.builder.writes[since.writes :]
        roots = [write.op for write in writes if write.target and is_partial(write.target.id)]
        under = (plan[op] for op in breadth_first(roots, lambda op: tables_under(plan[op])))
        return {op.table.id for op in under if isinstance(op, Scan) and op.is_read}

    def pick(self, rows: list[Row]) -> Row:
        """A second choice in one run stays open, since nothing says which row goes with the first."""
        if len(rows) > 1 and self._chosen is not None:
            return self._chosen if self._chosen in rows else Row({})
        row = rows[self.choice % len(rows)]
        if len(rows) > 1:
            self.choices, self._chosen = len(rows), row
        self._given.update(row.assumes)
        self.texts.params.update(row.assumes)
        return row


def _labels(texts: Iterable[str]) -> set[str]:
    return {_plain(label) for text in texts for label in PartialText(text).names or [text]}


def _plain(label: str) -> str:
    return label.partition("--")[0].lower()


def _shown(table: str) -> str:
    return strip_serial_numbers(table).removeprefix("file:").removeprefix(OUTSIDE).strip(".")


class Record(Model):
    """One row, whose cells go by name and by position."""

    op: int
    cells: dict[str, Any]
    #: What a loop over it and its positions give before the cells, as a frame's index.
    lead: tuple[Value, ...] = ()

    @property
    def ops(self) -> tuple[int, ...]:
        return (self.op,)

    def cell(self, name: str) -> Value:
        value: Value = Unknown() if (key := key_in(self.cells, name)) is None else self.cells[key]
        if key is None or (isinstance(value, str) and PartialText(value).only_name):
            return Unknown(name, ops=self.ops, column=name)
        return value

    def as_dict(self) -> Value:
        return {name: self.cell(name) for name in self.cells} if self.cells else self

    def attribute(self, name: str) -> Value:
        return Method(self, name) if name in (*_AS_DICT, *_OF_DICT) and name not in self.cells else self.cell(name)

    def item(self, key: Value) -> Value:
        if isinstance(key, int) and -len(cells := self.items() or []) <= key < len(cells):
            return cells[key]
        return self.cell(key) if isinstance(key, str) else NOT_MODELLED

    def items(self) -> list[Value] | None:
        return [*self.lead, *map(self.cell, self.cells)] if self.cells else None

    def method(self, name: str, call: Call) -> Value:
        if name == "get":
            return self.item(call.first)
        if name in _OF_DICT and self.cells:
            return [key if name == "keys" else (key, self.cell(key)) for key in self.cells]
        return self.as_dict() if name in _AS_DICT else NOT_MODELLED

    def builtin(self, name: str, call: Call) -> Value:
        if name == "hasattr" and call.get(1) == "asDict":
            return True
        return self.as_dict() if name == "dict" else NOT_MODELLED

    def negated(self) -> Value:
        return False

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        if symbol in ("in", "not in") and reflected and isinstance(other, str) and key_in(self.cells, other):
            return symbol == "in"
        return symbol == "is not" if symbol in ("is", "is not") and other is None else NOT_MODELLED


_AS_DICT = ("asDict", "to_dict", "_asdict")
_OF_DICT = ("get", "keys", "items")


class Rows(Model):
    """Their order is not worked out, so any may be the first."""

    control: ControlRows
    op: int
    rows: list[Row]

    @property
    def ops(self) -> tuple[int, ...]:
        return (self.op,)

    def records(self) -> list[Record]:
        return [Record(self.op, row.cells) for row in self.rows]

    def items(self) -> list[Value]:
        return [*self.records()]

    def values(self) -> list[Value]:
        """The last cell of each, for the rows of one column."""
        return [record.item(-1) if record.cells else Unknown("value", ops=self.ops) for record in self.records()]

    def first(self) -> Record:
        return Record(self.op, self.control.pick(self.rows).cells)

    def item(self, key: Value) -> Value:
        return self if isinstance(key, slice) else self.first()
