"""The parts of a name in an expression, and the words that read like a column's name and are none."""

from collections.abc import Sequence

from sqlglot import exp

from lineage_widget.languages.marks import QUOTED
from lineage_widget.languages.sql.statement import Env
from lineage_widget.languages.sql.syntax.placeholders import unescape

#: Words that read like columns and are none, unless they are quoted or qualified.
_NOT_COLUMNS = frozenset(
    """default sysdate systimestamp current_user session_user system_user current_schema current_catalog current_role
    localtime localtimestamp sqlcode sqlerrm sqlstate sqlrowcount 0x connect_by_isleaf connect_by_iscycle
    """.split()  # noqa: SIM905
)
_NOT_COLUMNS_IN = {
    "sqlite": ("rowid",),
    "oracle": ("rownum", "rowid", "user", "uid"),
    "postgres": ("user", "found"),
    "tsql": ("user",),
}
MAYBE_NO_COLUMN = _NOT_COLUMNS.union(*_NOT_COLUMNS_IN.values(), ["level"])


def is_built_in(key: str, family: str) -> bool:
    """Whether a bare, lower-cased word is a parameter or a value that the database gives."""
    is_parameter = key[:1] in "@$" and not key[1:].isdigit()
    return is_parameter or key in _NOT_COLUMNS or key in _NOT_COLUMNS_IN.get(family, ())


def dotted_parts(node: exp.Expr) -> list[exp.Expr] | None:
    """The parts of `a.b.c`, `(a).b` or `a.*`."""
    fields: list[exp.Expr] = []
    while isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier | exp.Star):
        fields.insert(0, node.expression)
        node = node.this.unnest() if isinstance(node.this, exp.Paren) else node.this
    return [*node.parts, *fields] if isinstance(node, exp.Column) else None


def part_names(parts: Sequence[exp.Expr]) -> tuple[str, ...]:
    return tuple([f"${part.name}" if isinstance(part, exp.Parameter) else _part(part.name) for part in parts])


def _part(name: str) -> str:
    return name if name.isascii() else unescape(name) + QUOTED * name.endswith(QUOTED)


def plain_names(env: Env, node: exp.Column) -> tuple[str, ...] | None:
    """The parts of a name that is certain to be a column's."""
    args = node.args
    this, table = args["this"], args.get("table")
    if type(this) is not exp.Identifier or args.get("db") or not (name := this.args["this"]).isidentifier():
        return None
    if table is not None:
        qualifier = table.args["this"]
        return (qualifier, name) if type(qualifier) is str and qualifier.lower() in env.tables else None
    key = name.lower()
    is_special = key in MAYBE_NO_COLUMN or key in env.tables or key in env.named
    return None if is_special or key in env.statement.context.locals.variables else (name,)


def table_parts(table: exp.Table) -> tuple[str, ...]:
    parts = part_names(table.parts)
    # sqlglot takes the # off a T-SQL temporary table, and marks the name instead.
    marks = table.this.args if isinstance(table.this, exp.Identifier) else {}
    prefix = "##" if marks.get("global_") else "#" if marks.get("temporary") else ""
    return (*parts[:-1], prefix + parts[-1].lstrip("#")) if prefix else parts
