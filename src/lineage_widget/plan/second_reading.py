"""Code that takes names from a control table is read twice: without its rows, and then with them.

The steps that need no row keep their first reading, in which a value still has the column that it came from. So the
rows of ordinary data change nothing, and reach no formula.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from lineage_widget.model.gaps import Setting
from lineage_widget.model.partial_text import is_partial
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.operators import Opaque, Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.unit import Mark, UnitBuilder, Write

#: The warnings that the rows of a control table may close.
NEEDS_ROWS = ("unresolved-parameter", "dynamic-sql", "missing-item", "missing-notebook")


@contextmanager
def second_reading(builder: UnitBuilder, since: Mark) -> Iterator[None]:
    """What is read meanwhile takes the place of all that was said since the mark, apart from the settled steps."""
    reach = Reach(builder.plan)
    settled = [write for write in builder.writes[since.writes :] if _is_settled(builder, reach, write)]
    declared = [node for node in builder.declarations[since.declarations :] if not is_partial(node.name.id)]
    builder.rewind(since)
    yield
    reach = Reach(builder.plan)
    known = {_ends(builder, reach, write) for write in settled}
    later = [write for write in builder.writes[since.writes :] if _ends(builder, reach, write) not in known]
    builder.writes[since.writes :] = sorted(
        [*settled, *without_repeats(builder, later)], key=lambda write: (write.at.file, write.at.cell, write.at.line)
    )
    declared += builder.declarations[since.declarations :]
    builder.declarations[since.declarations :] = {repr(node): node for node in declared}.values()


def _is_settled(builder: UnitBuilder, reach: Reach, write: Write) -> bool:
    ops = [builder.plan[op] for op in reach.used([write.op, *write.idle])]
    names = (write.target, *(op.table for op in ops if isinstance(op, Scan)))
    has_gap = write.partial or any(isinstance(op, Opaque) and op.gap for op in ops)
    return not has_gap and not any(name and is_partial(name.id) for name in names)


def _ends(builder: UnitBuilder, reach: Reach, write: Write) -> Hashable:
    ops = (builder.plan[op] for op in reach.used([write.op, *write.idle]))
    return write.kind, write.target, write.at, frozenset(op.table for op in ops if isinstance(op, Scan))


def without_repeats(builder: UnitBuilder, writes: Sequence[Write]) -> list[Write]:
    """Readings that differ in nothing that matters give each step once."""
    reach, kept = Reach(builder.plan), dict[object, Write]()
    counts = Counter((write.kind, write.target, write.at) for write in writes)
    for write in writes:
        step = write.kind, write.target, write.at
        ops = reach.used([write.op, *write.idle]) if counts[step] > 1 else ()
        kept.setdefault((*step, *(_shape_of(builder.plan[op]) for op in ops)), write)
    return list(kept.values())


def _shape_of(operator: object) -> object:
    """What tells operators apart, short of the positions that they refer to."""
    if isinstance(operator, Scan):
        return operator
    items = [part for item in getattr(operator, "items", ()) for part in (item, *getattr(item, "replacements", ()))]
    return type(operator), *(
        (item.name, item.expr.text) if hasattr(item, "expr") else tuple(item.renames) for item in items
    )


def naming_table(warning: Diagnostic, table: str) -> Diagnostic:
    """A warning of an unknown value, as one of the control table that holds the value."""
    start = warning.message
    for advice in (" Settle it with", " Give such a value", " Give it an alias", ", since "):
        start = start.partition(advice)[0]
    message = f"{start.rstrip('.')}. The rows of {table} decide it. Give them with params={{{table!r}: rows}}."
    remedy = f"params={{{table!r}: rows}}  # A DataFrame, or a list of dicts."
    return replace(warning, message=message, cause=table, setting=Setting("params", table), remedy=remedy)


def with_table(warning: Diagnostic, table_of: Callable[[str], str]) -> Diagnostic:
    """`table_of` gives the control table that holds the value of a lower-cased label, if one does."""
    setting = warning.setting
    table = warning.code in NEEDS_ROWS and setting and setting.section == "params" and table_of(setting.key.lower())
    return naming_table(warning, table) if table else warning


def name_table_in(builder: UnitBuilder, since: Mark, first_op: int, table_of: Callable[[str], str]) -> None:
    builder.warnings[since.warnings :] = [with_table(own, table_of) for own in builder.warnings[since.warnings :]]
    for position, op in enumerate(builder.plan[first_op:], first_op):
        if isinstance(op, Opaque) and op.gap:
            builder.plan[position] = replace(op, gap=with_table(op.gap, table_of))
