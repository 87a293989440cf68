"""Code that a script calls or includes is read again, with what the script has set up. Only what that changes is kept.

A kept write cites its file even where that is the Unit's own. `across_files.py` then drops the first reading of it.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from lineage_widget.languages.sql.across_files import NEEDS_CALLER
from lineage_widget.languages.sql.context import Context
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.reach import row_inputs
from lineage_widget.plan.unit import Mark, UnitBuilder


@contextmanager
def rereading(context: Context, key: object, *, keeps_all: bool = False) -> Iterator[None]:
    """`key` names the code, for `context.rereading`."""
    builder, facts = context.builder, context.facts
    mark, first, changes = builder.mark(), len(builder.plan), len(facts.changes)
    outside = context.built, context.is_captured, dict(context.unread), list(facts.spare)
    context.built, context.is_captured = set(), context.is_captured or not keeps_all
    context.rereading.append(key)
    try:
        yield
    finally:
        context.rereading.pop()
        built, context.built, context.is_captured = context.built, outside[0] | context.built, outside[1]
        if not keeps_all:
            _keep_changed(builder, mark, first, built)
            context.unread = {name: store for name, store in outside[2].items() if name in context.unread}
            facts.spare[:] = outside[3]
            del facts.changes[changes:]


def _keep_changed(builder: UnitBuilder, mark: Mark, first: int, built: Collection[tuple[str, int]]) -> None:
    """Keep the statements that build their own text, or that rest on an operator before the `first`."""
    fed: set[int] = set()

    def is_fed(position: int) -> bool:
        return position < first or position in fed

    for position in range(first, len(builder.plan)):
        if any(map(is_fed, row_inputs(builder.plan[position]))):
            fed.add(position)
    writes, warnings = builder.writes[mark.writes :], builder.warnings[mark.warnings :]
    declarations = builder.declarations[mark.declarations :]
    changed = [write.at for write in writes if any(map(is_fed, (write.op, *write.idle)))]
    starts = {*built, *((at.file, at.line) for at in changed)}
    lines = {*built, *((at.file, line) for at in changed for line in range(at.line, max(at.line, at.end_line) + 1))}

    def cited(at: SourceSpan) -> SourceSpan:
        return replace(at, file=at.file or builder.file)

    builder.rewind(mark)
    builder.writes += [replace(own, at=cited(own.at)) for own in writes if (own.at.file, own.at.line) in starts]
    builder.declarations += [own for own in declarations if (own.at.file, own.at.line) in lines]
    builder.warnings += [
        replace(own, file=own.file or builder.file)
        for own in warnings
        if own.code in NEEDS_CALLER and (own.file or "", own.line) in lines
    ]
