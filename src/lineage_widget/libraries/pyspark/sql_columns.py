"""Column expressions that the code gives as SQL text."""

import re

from msgspec.structs import replace

from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import Unknown, Value
from lineage_widget.libraries.core.pasted import with_pasted_refs
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.pyspark.columns import Column, as_column, literal, unfollowed_column
from lineage_widget.model.partial_text import is_partial, placeholder
from lineage_widget.plan import nested
from lineage_widget.plan.expressions import Item

_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_EXPLODE = re.compile(r"\s*((?:pos)?explode)(?:_outer)?\s*\((.*)\)\s*", re.IGNORECASE | re.DOTALL)
#: What SQL calls a lone item without a name, where Spark takes its text.
_UNNAMED = "_col1"
_STAND_IN = re.compile(r"_each_column_(\d+)_")


def parse_column(session: Session, value: Value) -> Column:
    """A value where PySpark takes a text as SQL."""
    if not isinstance(value, str | Unknown):
        return literal(session, value)
    text = session.texts.of(value)
    if isinstance(value, Unknown) and is_partial(text):
        return as_column(session, value)
    if (found := _EXPLODE.fullmatch(text)) and (item := sql_item(session, found[2])):
        elements = replace(nested.through(item.expr), text=text)
        return Column(session, replace(elements, refs=nested.unplaced(elements.refs)), generator=found[1].lower())
    if not (item := sql_item(session, text)):
        shown = text if len(text) < 80 else "..."
        return replace(unfollowed_column(session, shown, "An expression cannot be read as SQL", "expr"), sql=text)
    expr = with_pasted_refs(item.expr, session.collected.pasted)
    result = Column(session, expr, () if item.name == _UNNAMED else (item.name,), is_compound=" " in expr.text)
    if not item.expr.refs and is_partial(_QUOTED.sub("", text)):
        return result.doubted("Which columns an expression uses is known only when the code runs", "expr")
    return result


def sql_item(session: Session, text: str) -> Item | None:
    """One select item. A placeholder in it stands for a value, or for each of the columns that cannot be listed."""

    def restore_unlisted(name: str) -> str:
        return _STAND_IN.sub(placeholder(r"*\1"), name)

    session.limits.spend(10 + len(text) // 50)
    plain = UNLISTED.sub(lambda found: f"_each_column_{found[0][3:-1]}_", text)
    item = session.catalog.script.expression(plain, session.steps.here(), session.columns.anything)
    if item is None:
        return None
    refs = [ref for ref in item.expr.refs if not any(map(is_partial, ref.parts))]
    if plain != text:
        refs = [replace(ref, parts=tuple(map(restore_unlisted, ref.parts)), start=0, end=0) for ref in refs]
    expr = replace(item.expr, text=restore_unlisted(item.expr.text), refs=tuple(refs))
    return Item(restore_unlisted(item.name), expr)
