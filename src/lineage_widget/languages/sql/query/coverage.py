"""The arguments of sqlglot's query nodes that are read or harmless. Any other makes its statement a gap.

So syntax that a later sqlglot learns cannot be dropped in silence.
"""

from sqlglot import exp

from lineage_widget.languages.sql.statement import Env
from lineage_widget.languages.sql.syntax.span import UnreadableSql

_ORDERING = "with_ order sort cluster distribute limit offset sample"
#: They say how a query runs or how its result is sent.
_SETTINGS = "locks settings format options for_ hint operation_modifiers"
#: They pick a table's version or files, or say how to get at its rows.
_ACCESS = "hints system_time version when changes format pattern only partition indexed"
_KNOWN_WORDS: dict[type[exp.Expr], str] = {
    exp.Select: f"""{_ORDERING} {_SETTINGS} kind expressions exclude distinct from_ match laterals joins connect pivots
        prewhere where group having qualify windows""",
    **dict.fromkeys(
        (exp.Union, exp.Except, exp.Intersect),
        f"{_ORDERING} {_SETTINGS} this expression distinct by_name side kind on",
    ),
    exp.Subquery: f"{_ORDERING} {_SETTINGS} this alias joins laterals pivots",
    exp.Table: f"{_ACCESS} this db catalog alias joins laterals pivots ordinality rows_from sample",
    exp.Join: "this on side kind using method match_condition expressions pivots global_ hint directed",
    exp.Lateral: "this alias view outer cross_apply ordinality",
    exp.Values: f"{_ORDERING} expressions alias pivots",
    exp.With: "expressions recursive search cycle",
    exp.CTE: "this alias scalar materialized key_expressions",
}
_KNOWN = {kind: frozenset(words.split()) for kind, words in _KNOWN_WORDS.items()}


def check_arguments(env: Env, node: exp.Expr) -> None:
    known = _KNOWN.get(type(node))
    for key, value in node.args.items() if known else ():
        if value and known and key not in known:
            raise UnreadableSql(f"{key.strip('_').upper()} is not understood in this place", env.at(node))
