"""Lower PIVOT, UNPIVOT and MATCH_RECOGNIZE, each to one Project."""

import re
from collections.abc import Sequence
from itertools import product

from msgspec.structs import replace
from sqlglot import exp

from lineage_widget.languages.sql.query.expressions import combine_exprs, lower_expression
from lineage_widget.languages.sql.statement import Env
from lineage_widget.languages.sql.syntax.span import UnreadableSql
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Alias, Project
from lineage_widget.plan.selectors import Star


def _members(node: exp.Expr) -> list[exp.Expr]:
    node = node.this if isinstance(node, exp.PivotAlias | exp.Alias) else node
    return list(node.expressions) if isinstance(node, exp.Tuple) else [node.unnest()]


def _column(env: Env, node: exp.Expr) -> Expr:
    return lower_expression(env, exp.column(node.name) if isinstance(node, exp.Identifier | exp.Literal) else node)


def _star_without(used: Sequence[Expr]) -> Star:
    return Star().without(*(ref.parts for expr in used for ref in expr.refs if ref.op is None))


def _label(value: exp.Expr) -> str:
    return value.alias or "_".join(member.name or member.sql() for member in _members(value))


def lower_pivots(env: Env, op: int, pivots: Sequence[exp.Pivot], name: tuple[str, ...] = ()) -> int:
    for pivot in pivots:
        inner = env.inside(op)
        fields = pivot.args.get("fields") or []
        if pivot.args.get("unpivot"):
            values = [name for value in pivot.expressions for name in _members(value)]
            label_first = not pivot.args.get("value_columns_first")
            op = _unpivot(inner, op, fields[0].expressions, fields[0].name, values, label_first)
        else:
            op = _pivot(inner, op, pivot, pivot.expressions, fields)
        op = env.add(Alias(op, (pivot.alias,) if pivot.alias else name, tuple(pivot.alias_column_names)))
    return op


def lower_pivot_statement(env: Env, pivot: exp.Pivot, op: int) -> int:
    """DuckDB's `PIVOT t ON x USING sum(y)` and `UNPIVOT t ON a, b INTO NAME n VALUE v`."""
    env = env.inside(op)
    if not pivot.args.get("unpivot"):
        return _pivot(env, op, pivot, pivot.args.get("using") or [exp.Count(this=exp.Star())], pivot.expressions)
    into = pivot.args.get("into")
    values = into.expressions if into else [exp.to_identifier("value")]
    return _unpivot(env, op, pivot.expressions, into.name if into else "name", values, True)


def _pivot(env: Env, op: int, pivot: exp.Pivot, aggregates: Sequence[exp.Expr], fields: Sequence[exp.Expr]) -> int:
    keyed = (field.this if isinstance(field, exp.In) else field for field in fields)
    keys = [_column(env, key) for field in keyed for key in _members(field)]
    choices = [field.expressions if isinstance(field, exp.In) else [] for field in fields]
    queries = [value for values in choices for value in values if isinstance(value, exp.Query)]
    queries += [field.args["query"] for field in fields if field.args.get("query")]
    exprs = [lower_expression(env, aggregate.unalias()) for aggregate in aggregates]
    group = pivot.args.get("group")
    groups = [Item(key.output_name, lower_expression(env, key)) for key in group.expressions] if group else []
    items: list[Item | Star] = [*groups] or [_star_without([*keys, *exprs])]
    # It groups by every column that it keeps.
    kept = Expr("", (Ref((STAR,), op=env.add(Project(op, tuple(items)))),))
    deciding = [*keys, kept, *(lower_expression(env, query) for query in queries)]
    conditions = tuple(Condition(expr, "key") for expr in deciding)
    if queries or not all(choices) or any(isinstance(value, exp.PivotAny) for values in choices for value in values):
        return env.add(Project(op, tuple(items), conditions, env.outer[1:], rest=combine_exprs(exprs)))
    names = [column.name for column in pivot.args.get("columns") or ()]
    if len(names) != len(exprs) * len(list(product(*choices))):
        suffixes = [[aggregate.alias] if aggregate.alias else [] for aggregate in aggregates]
        names = ["_".join([*map(_label, values), *suffix]) for values in product(*choices) for suffix in suffixes]
    for position, name in enumerate(names):
        expr = exprs[position % len(exprs)]
        # Snowflake and Oracle keep a value's quotes in its column's name; people often leave them out.
        bare = name.replace("'", "")
        items += [Item(bare, expr), Item(name, expr, hidden=True)] if bare != name else [Item(name, expr)]
    return env.add(Project(op, tuple(items), conditions, env.outer[1:]))


def _unpivot(
    env: Env, op: int, groups: Sequence[exp.Expr], label: str, values: Sequence[exp.Expr], label_first: bool
) -> int:
    if not groups or not values:
        raise UnreadableSql("UNPIVOT lists no columns")
    if (columns := groups[0].find(exp.Columns)) and isinstance(columns.this, exp.Star):
        kept = [Item(column.name, _column(env, column)) for column in columns.this.args.get("except_") or ()]
        rest = env.add(Project(op, (_star_without([item.expr for item in kept]),)))
        every = lower_expression(env, exp.Star())
        value = replace(every, refs=tuple(replace(ref, op=rest) for ref in every.refs))
        return env.add(Project(op, (*kept, Item(label, Expr(f"'{label}'")), Item(values[0].name, value))))
    rows = [[_column(env, member) for member in _members(group)] for group in groups]
    stacked = [Item(name.name, combine_exprs(cells)) for name, *cells in zip(values, *rows, strict=False)]
    labels = [Item(label, Expr(", ".join(f"'{_label(group)}'" for group in groups)))]
    others = _star_without([cell for row in rows for cell in row])
    added = labels + stacked if label_first else stacked + labels
    # A row whose value is null is dropped.
    return env.add(Project(op, (others, *added), tuple(Condition(item.expr, "key") for item in stacked), env.outer[1:]))


def lower_match(env: Env, op: int, match: exp.MatchRecognize) -> int:
    inner = replace(env.inside(op), check_qualifiers=False)
    definitions = match.args.get("define") or ()
    symbols = {*re.findall(r"\w+", match.text("pattern").lower()), *(symbol.alias.lower() for symbol in definitions)}

    def lower_without_symbols(node: exp.Expr) -> Expr:
        """`up.price` is the input's `price` in the rows that matched `up`."""
        expr = lower_expression(inner, node)
        refs = (
            replace(ref, parts=ref.parts[1:]) if ref.parts[1:] and ref.parts[0].lower() in symbols else ref
            for ref in expr.refs
        )
        return replace(expr, refs=tuple(refs))

    keys = match.args.get("partition_by") or []
    order = match.args["order"].expressions if match.args.get("order") else []
    kept: list[Item | Star] = [Item(key.output_name, lower_without_symbols(key)) for key in keys]
    measured = (measure.this for measure in match.args.get("measures") or ())
    measures = [Item(measure.alias, lower_without_symbols(measure.unalias())) for measure in measured]
    conditions = [Condition(lower_without_symbols(key), "key") for key in (*keys, *order)]
    conditions += [Condition(lower_without_symbols(definition.this)) for definition in definitions]
    items = (*([Star()] if match.text("rows").startswith("ALL") else kept), *measures)
    return env.add(Alias(env.add(Project(op, items, tuple(conditions))), (match.alias,) if match.alias else ()))
