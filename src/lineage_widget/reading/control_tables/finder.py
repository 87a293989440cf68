"""The rows that the input puts into a table: by SQL, by a notebook, or as a data file of the table's name.

Only a table that some reader asks for is looked at. The files that may fill it are read once more, for their literals.
"""

import posixpath
from collections.abc import Iterator

from lineage_widget.inputs.control_rows import ROW_SUFFIXES, given_rows, rows_in, unknown_cell
from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.budget import BudgetExceeded
from lineage_widget.languages.sql.project import Project, file_dialect
from lineage_widget.languages.sql.rows.cells import UNKNOWN, parse_expression, value_of
from lineage_widget.languages.sql.rows.evaluate import Evaluator, updated
from lineage_widget.languages.sql.rows.scopes import Line, Scope
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.templates import with_placeholders
from lineage_widget.libraries.core.setup import OUTSIDE, Setup
from lineage_widget.model.known_rows import ANY_ROW, MOST_ROWS, Cells, Row, is_same_table, key_in
from lineage_widget.model.names import Name
from lineage_widget.model.records import NOT_FILLING
from lineage_widget.plan.operators import Scan, Union
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.row_notes import NUMBERED, Change
from lineage_widget.plan.unit import UnitBuilder
from lineage_widget.platforms.platform import text_at
from lineage_widget.readers.notebooks.code import Code
from lineage_widget.readers.notebooks.program import Program
from lineage_widget.readers.notebooks.project import NotebookProject, closest
from lineage_widget.reading.control_tables.index import LARGEST_FILE, PYTHON, data_files, stem, writers

#: A table with more writers than this, or this far from any literal, holds ordinary data.
_MOST_WRITERS, _MOST_DEPTH = 100, 4


def find_rows(file: InputFile, table: str) -> list[Row] | None:
    """Use it through `rows_of`."""
    return _Finder(file).rows(table)


def _as_table(node: str) -> str:
    """The name by which the code that writes a table and the code that reads it agree, be it kept at a path."""
    if not node.startswith("file:"):
        return node.removeprefix(OUTSIDE).strip(".")
    path = node.removeprefix("file:").lower().rstrip("/")
    return path.rpartition("/tables/")[2].replace("/", ".") if "/tables/" in f"/{path}" else posixpath.basename(path)


class _Finder:
    def __init__(self, file: InputFile) -> None:
        self.file, self.data = file, file.shared(data_files)
        self._readings: dict[str, UnitBuilder] = {}
        self._found: dict[str, list[Row] | None] = {}
        #: The tables that are being worked out, each with its rows so far.
        self._open: dict[str, list[Row]] = {}
        self._files_read: set[str] = set()

    def rows(self, node: str) -> list[Row] | None:
        if (given := given_rows(self.file.settings.params, node)) is not None:
            return list(map(Row, given))
        if node.startswith("file:") and node.lower().endswith(ROW_SUFFIXES):
            return self._file_rows(node.removeprefix("file:"))
        table = _as_table(node)
        if own := next((name for name in self._open if is_same_table(name, table)), None):
            return self._open[own]
        if table not in self._found and len(self._open) < _MOST_DEPTH:
            self._open[table] = []
            try:
                self._found[table] = self._table_rows(table)
            except (BudgetExceeded, RecursionError):
                self._found[table] = None
            del self._open[table]
        return self._found.get(table)

    def _file_rows(self, path: str) -> list[Row] | None:
        name = posixpath.basename(path).lower()
        found = [own for own in self.data.get(stem(path), ()) if posixpath.basename(own).lower() == name]
        for own in closest(found, path, "")[:1]:
            self._files_read.add(own)
            return list(map(Row, rows_in(own, text_at(self.file, own)) or ())) or None
        return None

    def _table_rows(self, table: str) -> list[Row] | None:
        """No order among files is known, so none takes away the rows of another."""
        name, rows = table.rpartition(".")[2].lower(), self._open[table]
        paths = self.file.shared(writers).get(name, [])
        if len(paths) > _MOST_WRITERS:
            return None
        readings = list(map(self._reading, paths))
        declared = (
            own for unit in readings for key, own in unit.rows.defaults.items() if is_same_table(_as_table(key), table)
        )
        columns, later = next(declared, {}), []
        for unit in readings:
            first = len(rows)
            for change in unit.rows.changes:
                if not is_same_table(_as_table(change.table), table):
                    continue
                if change.kind == "update":
                    later += [] if change.is_uncalled else [(unit, change, first, len(rows))]
                elif change.kind == "delete":
                    gone = [] if change.is_uncalled else self._changed(unit, change, rows[first:])
                    rows[first:] = [row for row in rows[first:] if not any(row is old for old, _ in gone)]
                elif change.kind not in NOT_FILLING:
                    for row in self._inserted(unit, change, table):
                        _add(rows, row, columns)
                if len(rows) > MOST_ROWS:
                    return None
        for unit, change, first, end in later:
            for old, new in self._changed(unit, change, rows):
                if (at := rows.index(old)) in range(first, end):
                    rows[at] = new
                elif new not in rows:
                    rows.append(new)
        seeded = [row for path in self.data.get(name, ()) for row in self._seed(path, columns)]
        rows = [*(row for row in rows if row != ANY_ROW or not seeded), *seeded]
        return rows if any(row.cells for row in rows) else None

    def _seed(self, path: str, columns: dict[str, str]) -> list[Row]:
        """A file of the table's name holds its rows, unless code has loaded them or its columns are others."""
        rows = [] if path in self._files_read else rows_in(path, text_at(self.file, path)) or []
        if len(rows) == 1 and len(rows[0]) == 1 and isinstance(inner := next(iter(rows[0].values())), list):
            rows = [row for row in inner if isinstance(row, dict)]  # As in `{"tables": [...]}`.
        elif len(rows) == 1 and not path.lower().endswith("sv"):  # A lone object more often describes the table.
            return []
        return [
            Row(row) for row in rows if not columns or 2 * sum(bool(key_in(columns, own)) for own in row) > len(row)
        ]

    def _reading(self, path: str) -> UnitBuilder:
        if path not in self._readings:
            unit = self._readings[path] = UnitBuilder(path)
            unit.rows.is_filling, settings = True, self.file.settings
            project = NotebookProject(self.file)
            if not path.lower().endswith(PYTHON):
                text = text_at(self.file, path)[:LARGEST_FILE]
                script = Script(unit, file_dialect(path, text), settings.params)
                script.context.routine_files = Project(self.file)
                script.run(with_placeholders(text, script.context.params, unit))
            elif notebook := project.read(path):
                setup = Setup(settings.params, dialect=notebook.dialect, widgets=notebook.widgets)
                Program(unit, Name("notebook:"), path, project, setup).run(Code(path, notebook.cells))
                sent = {change.op for change in unit.rows.changes}
                saved = (write for write in unit.writes if write.op not in sent)
                unit.rows.changes += [Change(own.kind, own.target.id, own.op) for own in saved if own.target]
        return self._readings[path]

    def _inserted(self, unit: UnitBuilder, change: Change, table: str) -> Iterator[Row]:
        ops, root = [change.op], unit.plan[change.op]
        if change.kind == "merge" and isinstance(root, Union):  # Its other arms need rows that are there already.
            reach = Reach(unit.plan)

            def is_new(op: int) -> bool:
                scans = (unit.plan[at] for at in reach.used([op]))
                return not any(isinstance(own, Scan) and is_same_table(_as_table(own.table.id), table) for own in scans)

            ops = [op for op in root.inputs if is_new(op) and getattr(unit.plan[op], "items", True)]
        for op in ops:
            evaluator = Evaluator(unit, self.rows)
            rows = evaluator.rows(op)
            # A procedure that registers one row says nothing until it is called.
            if not (change.is_uncalled and evaluator.lacks_variable and len(rows or ()) < 2):
                yield from [ANY_ROW] if rows is None else rows

    def _changed(self, unit: UnitBuilder, change: Change, rows: list[Row]) -> list[tuple[Row, Row]]:
        """Each row that the statement surely changes or deletes, as it was and as it is then."""
        scans = [op for op in Reach(unit.plan).needed([change.op]) if isinstance(unit.plan[op], Scan)]
        own = [op for op in scans if unit.plan[op].table.id == change.table]  # type: ignore[union-attr]
        evaluator = Evaluator(unit, lambda node: rows if node == change.table else self.rows(node))
        changes = [line for line in evaluator.lines(change.op) if line.is_sure] if own and rows else []
        lines = updated((Line(row.cells) for row in rows), changes, min(own, default=0))
        hit = {id(line.before.get(min(own))) for line in changes}
        return [
            (row, row._replace(cells=line.cells))
            for row, line in zip(rows, lines, strict=True)
            if id(row.cells) in hit and not evaluator.lacks_variable
        ]


def _add(rows: list[Row], row: Row, columns: dict[str, str]) -> None:
    """Give the row the table's own columns, with their defaults and its number."""
    if row.cells and next(iter(row.cells)) == "#0":  # By position.
        names = [name for name in columns if len(row.cells) == len(columns) or columns[name] != NUMBERED]
        row = row._replace(cells=dict(zip(names, row.cells.values(), strict=False)))
    if not row.cells:
        rows += [] if ANY_ROW in rows else [ANY_ROW]
        return
    cells: Cells = {}
    for name, default in columns.items():
        if key := key_in(row.cells, name):
            cells[name] = row.cells[key]
        elif default == NUMBERED:
            cells[name] = len(rows) + 1
        else:
            value = value_of(parse_expression(default, "tsql"), Scope(Evaluator(UnitBuilder(""), _no_rows), "", {}))
            cells[name] = unknown_cell(name) if value == UNKNOWN else value
    cells |= {name: value for name, value in row.cells.items() if not key_in(cells, name)}
    numbers = {name: None for name in columns if columns[name] == NUMBERED and not key_in(row.cells, name)}
    if not any(old.cells | numbers == cells | numbers for old in rows[-200:]):
        rows.append(Row(cells, row.is_sure))


def _no_rows(table: str) -> None:
    return None
