"""The operators that aggregate, with the names that KQL gives to columns that have none."""

from collections.abc import Iterator, Sequence
from itertools import count

from lineage_widget.languages.kql.scalars import default_name, lone_call
from lineage_widget.languages.kql.stage import Handler, NotUnderstood, Stage, assignments
from lineage_widget.languages.kql.tokens import Tokens, cut, name_of, raw_text, split, take_options
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Expr, Item
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.selectors import Star

#: They give the columns of one row of each group.
_ROW_PICKERS = ("arg_max", "arg_min", "take_any", "any")


def _summarize(stage: Stage) -> Frame:
    aggregates, by = cut(take_options(stage.tokens, ())[1], "by")
    keys, numbers = stage.items(by), count(1)
    rows, found = stage.rows, list[Item | None]()
    for names, value in assignments(aggregates):
        function, arguments = lone_call(value)
        if function in _ROW_PICKERS[:2] and arguments:
            rows = rows.filter(Condition(stage.expr(arguments[0]), "key"))
        given = iter(names)
        for name, expr in _results(stage, value, function, arguments):
            found.append(Item(next(given, name) or f"Column{next(numbers)}", expr) if expr else None)
    items = _numbered([*keys, *filter(None, found)])
    outputs: list[Item | Star] = [*items]
    if None in found:
        outputs.insert(len(keys) + found.index(None), Star().without(*(item.name for item in items)))
    return rows.group((key.expr for key in keys), *outputs)


def _results(stage: Stage, value: Tokens, function: str, arguments: list[Tokens]) -> Iterator[tuple[str, Expr | None]]:
    """The default name and the value of each column of one aggregate. The value of a `*` is None."""
    if function in _ROW_PICKERS:
        for at, argument in enumerate(arguments):
            if raw_text(argument) == STAR:
                yield STAR, None
                continue
            for names, own in assignments(argument):
                name = ("any_" if function == "any" else "") + default_name(own)
                is_extreme = at == 0 and function.startswith("arg")
                yield next(iter(names), name), stage.expr(own, "aggregate" if is_extreme else "copy")
    elif function in ("percentile", "percentiles", "percentilew", "percentilesw") and arguments:
        for rank in arguments[1 + function.endswith("w") :]:
            yield f"percentile_{default_name(arguments[0])}_{raw_text(rank).replace('.', '_')}", stage.expr(value)
    else:
        yield default_name(value), stage.expr(value)


def _numbered(items: Sequence[Item]) -> list[Item]:
    """The second `count_` is `count_1`."""
    named: dict[str, Item] = {}
    for item in items:
        name = next(name for number in count() if (name := f"{item.name}{number or ''}") not in named)
        named[name] = Item(name, item.expr)
    return list(named.values())


def _distinct(stage: Stage) -> Frame:
    tokens = cut(stage.tokens, "of")[1] if stage.name == "sample-distinct" else take_options(stage.tokens, ())[1]
    return (stage.rows if raw_text(tokens) == STAR else stage.rows.select(*stage.items(tokens))).distinct()


def _count(stage: Stage) -> Frame:
    name = name_of(stage.tokens[-1]) if stage.tokens else "Count"
    return stage.rows.select(Item(name, Expr("count()", (), stage.at, True)))


def _make_series(stage: Stage) -> Frame:
    series, rest = cut(take_options(stage.tokens, ("kind",))[1], "on")
    axis, by = cut(rest, "by")
    keys, steps = stage.items(by), stage.items(cut(axis, "from", "to", "step", "in")[0], "derived")
    values = [item for own in split(series) for item in stage.items(cut(own, "default")[0])]
    return stage.rows.group((key.expr for key in (*keys, *steps)), *_numbered([*keys, *values, *steps]))


def _top_nested(stage: Stage) -> Frame:
    items: list[Item] = []
    for level in split(stage.tokens):
        key, measure = cut(cut(level, "of")[1], "by")
        if not (keys := stage.items(cut(key, "with")[0])):
            raise NotUnderstood(stage.name)
        names, value = next(assignments(cut(measure, "asc", "desc")[0]), ([], ()))
        expr = stage.expr(value) if value else Expr("count()", (), stage.at, True)
        prefix = "aggregated" if stage.name == "top-nested" else "approximate_sum" if value else "approximate_count"
        named = default_name(value) if prefix == "approximate_sum" else keys[0].name
        items += keys[0], Item(next(iter(names), f"{prefix}_{named}"), expr)
    return stage.rows.group((item.expr for item in items), *_numbered(items))


OPERATORS: dict[str, Handler] = {
    **dict.fromkeys(("distinct", "sample-distinct"), _distinct),
    **dict.fromkeys(("top-nested", "top-hitters"), _top_nested),
    "summarize": _summarize,
    "count": _count,
    "make-series": _make_series,
}
