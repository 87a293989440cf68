"""The values that a table's columns have where an INSERT leaves them out."""

from lineage_widget.languages.sql.statement import Statement
from lineage_widget.languages.sql.syntax.definitions import read_definitions
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.plan.row_notes import NUMBERED


def note_defaults(statement: Statement, span: TokenSpan) -> None:
    """Where the span is a CREATE TABLE with columns."""
    if span.word() != "CREATE" or not span[:6].has("TABLE"):
        return
    span = span.after_word("TABLE")
    span.take("IF", "NOT", "EXISTS")
    name = statement.target(statement.take_name(span)).name
    if not name or not (brackets := span.take_brackets()):
        return
    entries, defaults = {entry.value(): entry for entry in brackets.split()}, {}
    for column in read_definitions(brackets).columns:
        entry = entries.get(column.name, brackets[:0])
        value, kind = entry.after_word("DEFAULT"), (column.type or "").lower()
        is_counted = entry.has("IDENTITY", "AUTO_INCREMENT", "AUTOINCREMENT") or kind.endswith("serial")
        # An empty text stands for a value that is not known.
        given = "" if column.generated else value[: value.after()].written if value else "NULL"
        is_from_one = not (start := entry.after_word("IDENTITY").take_brackets()) or start.words in (["1", ",", "1"],)
        defaults[column.name] = NUMBERED if is_counted and is_from_one else given
    statement.context.builder.rows.defaults[name.id] = defaults
