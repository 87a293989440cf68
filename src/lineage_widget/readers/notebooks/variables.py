"""A node for each variable that holds a frame: its live columns, each fed as the code says."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import Model, Scope, Unknown, Value
from lineage_widget.libraries.core.frames.values import Columnar
from lineage_widget.libraries.core.session import Session
from lineage_widget.model.names import Name
from lineage_widget.model.records import Column, NodeKind
from lineage_widget.model.spans import NOWHERE, SourceSpan
from lineage_widget.plan.doubts import listing
from lineage_widget.plan.operators import Align, Scan, Union
from lineage_widget.plan.relations import family_of
from lineage_widget.plan.unit import Declaration

CODE = "unexplained-frame"
_REMEDY = "Make it in a cell, or restart the kernel and run the cells again."


class LiveFrame(NamedTuple):
    library: str
    #: None where only a computation would tell them.
    columns: tuple[Column, ...] | None


def write_frames(
    session: Session,
    scope: Scope,
    frames: Mapping[str, LiveFrame],
    places: Mapping[str, SourceSpan],
    run_at: Callable[[SourceSpan, Callable[[], None]], None],
) -> None:
    """`run_at` does some work as a statement in this place would."""
    namesakes, seen = Counter(map(str.lower, frames)), Counter[str]()
    for name, frame in sorted(frames.items()):
        seen[name.lower()] += 1
        # Ids have no letter case, and `X` is not `x`.
        node = Name(f"frame:{name}" + f"#{seen[name.lower()]}" * (namesakes[name.lower()] > 1), exact=True)
        at, columns = places.get(name, NOWHERE), frame.columns
        facts = {"library": frame.library}
        declaration = Declaration(node, "frame", name, columns or (), columns is not None, properties=facts, at=at)
        session.builder.declarations.append(declaration)
        run_at(at, partial(_write, session, declaration, scope.get(name)))


def _write(session: Session, node: Declaration, value: Value) -> None:
    steps, variable = session.steps, node.label or ""
    names = tuple(dict.fromkeys(column.name for column in node.columns))
    options = (option for _, option in session.python.state.branches.options(value))
    ops = [_rows(session, variable, option, names) for option in options if option is not None or value is None]
    op = ops[0] if len(ops) == 1 else session.builder.add(Union(tuple(ops), by_name=True, case_sensitive=True))
    if node.complete:
        _note_source_columns(session, op, names)
        known = session.columns.names(op)
        lacking = [repr(name) for name in names if not ("" in known or name in known or family_of(name, known))]
        what = f"the column{'s' * (len(lacking) > 1)} {listing(lacking)}" if lacking else "some columns"
        why = f"The cells that have run do not explain {what} of {variable}"
        unexplained = steps.gap(
            [op], why, variable, is_value=True, code=CODE, effect="no input is shown", remedy=_REMEDY
        )
        op = session.builder.add(Align(op, columns=names, by_name=True, otherwise=unexplained))
    steps.write("assign", op, node.name, "all", node.at)


def _rows(session: Session, variable: str, value: Value, names: Sequence[str]) -> int:
    if isinstance(value, Columnar) and (sheet := value.sheet).affixes:  # Only the sheet knows where `id_x` is from.
        marks = [(affix.prefix, affix.suffix) for affix in sheet.affixes]
        marked = (name for name in names if any(name.startswith(start) and name.endswith(end) for start, end in marks))
        return sheet.with_columns((name, sheet.column(name)) for name in marked if sheet.may_have(name)).frame().op
    ops = ops_in(value)
    if len(ops) == 1 and (isinstance(value, Model) or ops[0] in session.steps.gaps):
        return ops[0]
    origin = f", which comes from {value.origin!r}" if isinstance(value, Unknown) and value.origin else ""
    why = f"The cells that have run do not explain the frame {variable}{origin}"
    return session.steps.gap(ops, why, variable, code=CODE, remedy=None if ops or origin else _REMEDY)


def _note_source_columns(session: Session, op: int, names: Sequence[str]) -> None:
    """A live column that only one table can have given is that table's, which settles it for other frames too.

    That counts as documentation does, and so for nothing where an input has all of the table's columns.
    """
    found: dict[str, list[Column]] = defaultdict(list)
    for name in names:
        if origin := session.columns.only_origin(op, name):
            found[origin[0]].append(Column(origin[1], documented_only=True))
    for scan in (scan for scan in session.builder.plan if isinstance(scan, Scan)) if found else ():
        if columns := found.pop(scan.table.id, None):
            kind: NodeKind = "file" if scan.table.id.startswith("file:") else "table"
            session.builder.declarations.append(Declaration(scan.table, kind, columns=tuple(columns), declares=False))
