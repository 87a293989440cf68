"""Loads and unloads: COPY, BULK INSERT, LOAD DATA, UNLOAD and EXPORT DATA."""

import re

from lineage_widget.languages.sql.parsing.strings import texts_of
from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.syntax.definitions import in_data_source, string_after, strings_after
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.languages.sql.syntax.tokens import NAME, STRING
from lineage_widget.plan.expressions import copies
from lineage_widget.plan.operators import Align, Project

#: How the word of a path, and of a stage, starts.
_PLACES = (STRING, "@")
#: A file in a shell command, as in `gzip -dc visits.csv.gz`.
_DATA_FILE = re.compile(r"[\w./{}$:*-]+\.(?:csv|tsv|txt|json|dat|tbl|gz|zip)\b[\w.]*")
_STAGE_AND_FILE = re.compile(r"(?=.*file://(?P<file>[^\s']+))(?=.*?(?P<stage>@[^\s']+))")


def _load(statement: Statement, target: Target, paths: list[str], columns: tuple[str, ...] = ()) -> None:
    """A file's columns are taken to be named as the table's are."""
    op = statement.files(paths)
    op = statement.add(Project(op, copies(columns))) if columns else statement.align_by_name(op, target)
    statement.write("copy", target, op)


def _path(statement: Statement, span: TokenSpan) -> str | None:
    """The file that comes next. psql's `\\copy` needs no quotes around it, and it may be a variable."""
    if span.take("PROGRAM"):
        return next(reversed(_DATA_FILE.findall(span.value())), None)
    if not span or span.word() in ("STDOUT", "PSTDOUT"):
        return None
    if span.word().startswith(_PLACES) or span.word() == NAME:
        return span.value()
    written = span.written.partition(" ")[0]
    return statement.context.fill_client_variables(written.replace("'", ""))


def unload(statement: Statement, path: str | None, op: int) -> None:
    target = Target(statement.context.file(path, statement.at)) if path else None
    statement.write("unload", target, op, "all")


def _table_or_query(statement: Statement, span: TokenSpan) -> int:
    if span.word() == "(" and span.is_query():
        return statement.query(span.take_first(span.after()))
    op = statement.scan(statement.take_name(span))
    return statement.add(Project(op, copies(columns))) if (columns := span.take_columns()) else op


def copy(statement: Statement, span: TokenSpan) -> None:
    span.take("INTO")
    if span.word().startswith(_PLACES):
        path = span.take_first(1).value()
        unload(statement, path, _table_or_query(statement, span.after_word("FROM")))
        return
    if span.word(span.find(("TO", "FROM"))) == "TO":
        op = _table_or_query(statement, span)
        unload(statement, _path(statement, span.after_word("TO")), op)
        return
    target = statement.target(statement.take_name(span))
    span.take("BY", "POSITION")
    columns = span.take_columns()
    span = span.after_word("FROM")
    span.take("LOCAL")
    if span.is_query():
        op = statement.query(span.take_first(span.after()))
        by_name = statement.family == "spark" and not columns
        statement.write("copy", target, statement.add(Align(op, statement.shape(target), columns, by_name=by_name)))
    elif span.take("PROGRAM"):
        if paths := _DATA_FILE.findall(span.value()):
            _load(statement, target, paths, columns)
        else:
            statement.write("copy", target, statement.align(statement.outside("PROGRAM"), target, columns))
    elif span.word() in ("STDIN", "PSTDIN", ""):
        statement.write("copy", target, statement.add(Project(None, ())), "none")
    else:
        paths = list(filter(None, [_path(statement, span)]))
        while paths and span.word(2 * len(paths) - 1) == "," and span.word(2 * len(paths)) == STRING:
            paths.append(span.value(2 * len(paths)))
        _load(statement, target, paths, columns)


def bulk_insert(statement: Statement, span: TokenSpan) -> None:
    span.take("INSERT")
    target = statement.target(statement.take_name(span))
    span.take("FROM")
    _load(statement, target, in_data_source(texts_of(span.take_until("WITH"), statement.context), span))


def load_data(statement: Statement, span: TokenSpan) -> None:
    if not span.take("DATA"):  # DuckDB's LOAD of an extension
        return
    paths = strings_after(span, "INPATH", "INFILE", "URIS")
    span.take_until("INTO", "OVERWRITE")
    span.skip("INTO", "OVERWRITE", "TEMP", "TABLE")
    target = statement.target(statement.take_name(span))
    columns = span.from_word("(").take_columns() if statement.family == "mysql" else ()
    _load(statement, target, paths, tuple(name for name in columns if not name.startswith("@")))


def unload_statement(statement: Statement, span: TokenSpan) -> None:
    """Redshift quotes the query, and Athena does not."""
    query = span.take_brackets() or span
    is_quoted = query.word() == STRING
    op = statement.query(statement.context.tokens_of(query.value(), query.at) if is_quoted else query)
    unload(statement, string_after(span, "TO"), op)


def import_data(statement: Statement, span: TokenSpan) -> None:
    """IMPORT of HANA, Exasol, Db2 and CockroachDB. DuckDB's of a whole database only restores a backup."""
    if span.word() in ("DATABASE", "FOREIGN"):
        return
    into = span.after_word("INTO")
    target = statement.target(statement.take_name(into))
    paths = strings_after(span, "FILE", "FROM") or span.after_word("DATA").inside(0).strings()
    _load(statement, target, paths, into.take_columns())


def put(statement: Statement, span: TokenSpan) -> None:
    """Snowflake's `PUT file:///data/a.csv @stage`."""
    if ends := _STAGE_AND_FILE.match(span.written):
        unload(statement, ends["stage"], statement.files([ends["file"]]))


def get(statement: Statement, span: TokenSpan) -> None:
    """Snowflake's `GET @stage file:///data/`. GET DIAGNOSTICS moves nothing."""
    if span.word().startswith(_PLACES) and (ends := _STAGE_AND_FILE.match(span.written)):
        unload(statement, ends["file"], statement.files([ends["stage"]]))


def export_data(statement: Statement, span: TokenSpan) -> None:
    if span.word() == "DATABASE":
        return
    unload(statement, string_after(span.take_until("AS"), "URI"), statement.query(span[1:]))
