"""ClickHouse names tables inside the arguments of functions and table engines."""

import re
from collections.abc import Sequence

from sqlglot import exp

from lineage_widget.languages.sql.statement import Statement

#: `dictGet('towns', 'name', id)` and its kin.
_LOOKUP = re.compile(r"(?:dict|join)get(?!hierarchy|children|descendants)\w*")
_KEY_LOOKUP = re.compile(r"dict(?:has|isin|gethierarchy|getchildren|getdescendants)")
#: By the lower-cased name of an engine or table function: which of its arguments name the database and the table.
_TABLE_ARGUMENTS = {
    **dict.fromkeys(("remote", "remotesecure", "cluster", "clusterallreplicas", "distributed"), slice(1, 3)),
    **dict.fromkeys(("mysql", "postgresql", "materializedpostgresql", "mongodb", "odbc", "jdbc"), slice(1, 3)),
    "buffer": slice(0, 2),
    "dictionary": slice(0, 1),
}
_FILE_ENGINES = ("s3", "s3queue", "url", "hdfs", "iceberg", "deltalake", "hudi", "gcs")
#: Their rows come from a stream, a program, or the tables that fit a pattern.
_UNNAMED = ("kafka", "rabbitmq", "nats", "redis", "executable", "merge", "input", "azureblobstorage")


def text_of(argument: exp.Expr) -> str:
    """A name that is given as a string or bare. Empty for anything that is worked out."""
    if isinstance(argument, exp.Column):
        return ".".join(part.name for part in argument.parts)
    return argument.name if argument.is_string else ""


def looked_up(name: str, arguments: Sequence[exp.Expr]) -> tuple[list[str], slice] | None:
    """For a look-up in the table that its first argument names: the columns that it gives, and where its keys are."""
    if len(arguments) > 2 and _LOOKUP.fullmatch(name):
        columns = arguments[1].expressions if isinstance(arguments[1], exp.Tuple) else [arguments[1]]
        return [column.name for column in columns], slice(2, -1 if name.endswith("ordefault") else None)
    return ([], slice(1, None)) if arguments and _KEY_LOOKUP.fullmatch(name) else None


def source_rows(statement: Statement, name: str, arguments: Sequence[str]) -> int | None:
    """The rows behind an engine or a table function. None for one that holds its own."""
    if name in _FILE_ENGINES and arguments and "/" in arguments[0]:
        return statement.files(arguments[:1])
    named = arguments[_TABLE_ARGUMENTS.get(name, slice(0))]
    named = named[:1] if named and "." in named[0] else named
    if named and named[-1]:
        return statement.scan([part for text in named for part in text.split(".") if part])
    return statement.outside(name) if name in (*_TABLE_ARGUMENTS, *_FILE_ENGINES, *_UNNAMED) else None
