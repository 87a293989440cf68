"""The options of a table that tie it to another: ClickHouse's engines and dictionary sources, and history tables."""

from lineage_widget.languages.sql.query import clickhouse
from lineage_widget.languages.sql.statement import Statement
from lineage_widget.languages.sql.syntax.definitions import string_after
from lineage_widget.languages.sql.syntax.span import TokenSpan


def _engine(options: TokenSpan) -> TokenSpan:
    engine = options.after_word("ENGINE")
    engine.take("=")
    return engine


def source_rows(statement: Statement, options: TokenSpan) -> int | None:
    """The rows of a table that only shows those of another place."""
    if options.has("LAYOUT") and (source := options.after_word("SOURCE").inside(0)):
        return _dictionary_rows(statement, source)
    if (engine := _engine(options)).word(1) != "(" and engine.word() != "KAFKA":
        return None
    texts = [
        "" if entry.has("(") else "".join(map(entry.value, range(len(entry)))) for entry in engine.inside(1).split()
    ]
    return clickhouse.source_rows(statement, engine.word().lower(), texts)


def passes_writes_on(options: TokenSpan) -> bool:
    return _engine(options).word() in ("DISTRIBUTED", "BUFFER", "MYSQL", "POSTGRESQL")


def _dictionary_rows(statement: Statement, source: TokenSpan) -> int:
    settings = source.inside(1)

    def setting(key: str) -> str:
        return settings.after_word(key).value()

    if query := setting("QUERY"):
        return statement.query(statement.context.tokens_of(query, settings.at))
    if table := setting("TABLE") or setting("COLLECTION"):
        rows = statement.scan([*filter(None, [setting("DB")]), *table.split(".")])
        condition = setting("WHERE")
        return statement.where(rows, statement.context.tokens_of(condition, settings.at)) if condition else rows
    path = string_after(settings, "PATH", "URL")
    return statement.files([path]) if path else statement.outside(source.value())


def history_table(statement: Statement, options: TokenSpan) -> tuple[str, ...]:
    """The table of `SYSTEM_VERSIONING = ON (HISTORY_TABLE = h)`, which gets each row that is changed."""
    if "HISTORY_TABLE" not in options.words:
        return ()
    return statement.take_name(options[options.words.index("HISTORY_TABLE") + 2 :])
