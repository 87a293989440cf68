"""The operators that bring in other rows: `join`, `lookup`, `union`, `invoke` and `partition`."""

from collections.abc import Iterator

from lineage_widget.languages.kql.scalars import terms_of
from lineage_widget.languages.kql.stage import Handler, NotUnderstood, Stage
from lineage_widget.languages.kql.tokens import Tokens, cut, group_in, name_of, one_line, span_of, split, take_options
from lineage_widget.plan.expressions import Condition, Expr, Ref, as_keys, copies
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import JoinKind
from lineage_widget.plan.selectors import Star

_KINDS: dict[str, JoinKind] = {
    "inner": "inner", "innerunique": "inner", "leftouter": "left", "rightouter": "right", "fullouter": "full",
    "leftsemi": "semi", "rightsemi": "semi", "anti": "anti", "leftanti": "anti", "rightanti": "anti",
    "leftantisemi": "anti", "rightantisemi": "anti",
}  # fmt: skip


def _join(stage: Stage) -> Frame:
    """A column of the right side whose name is taken gets a number. A `lookup` leaves out that side's keys."""
    options, rest = take_options(stage.tokens, ("kind",))
    table, on = cut(rest, "on")
    stated = options.get("kind", "leftouter" if stage.name == "lookup" else "inner")
    if stated not in _KINDS or not table:
        raise NotUnderstood(stage.name)
    pairs = list(_key_pairs(on))
    # A key is sure to be there, even where the table's columns are not known.
    left = stage.rows.with_columns(copies(dict.fromkeys(own for own, _ in pairs)))
    right = stage.queries.rows(table, stage.scope).with_columns(copies(dict.fromkeys(own for _, own in pairs)))
    refs = (ref for one, other in pairs for ref in as_keys([Ref((one,), op=left.op)], [Ref((other,), op=right.op)]))
    keys, kind = Expr(one_line(on)[0], tuple(refs), span_of(on)), _KINDS[stated]
    if kind in ("semi", "anti"):
        return right.join(left, kind, keys) if stated.startswith("right") else left.join(right, kind, keys)
    added = Star().without(*(own for _, own in pairs if stage.name == "lookup")).numbered_if_in(left.op)
    return left.join(right.select(added), kind, keys).select(Star())


def _key_pairs(tokens: Tokens) -> Iterator[tuple[str, str]]:
    for test in (own for entry in split(tokens) for own in split(entry, "and")):
        terms = terms_of(test)[0]
        sides = {term.head.text: term.fields[0] for term in terms if term.fields}
        if len(terms) == 1 and terms[0].head.text == "(":
            yield from _key_pairs(terms[0].head.inner)
        elif {"$left", "$right"} <= sides.keys():
            yield sides["$left"], sides["$right"]
        elif len(terms) == 1 and (name := name_of(terms[0].head)):
            yield name, name
        else:
            raise NotUnderstood("join on")


def _partition(stage: Stage) -> Frame:
    rest = cut(stage.tokens, "by")[1]
    rows = stage.rows.filter(Condition(stage.expr(rest[:1]), "key"))
    if not (subquery := group_in(rest)):
        raise NotUnderstood(stage.name)
    return stage.queries.pipe(rows, split(subquery, "|"), stage.scope)


OPERATORS: dict[str, Handler] = {
    **dict.fromkeys(("join", "lookup"), _join),
    "union": lambda stage: stage.queries.union(stage.tokens, stage.scope, stage.rows),
    "invoke": lambda stage: stage.queries.call(stage.tokens, stage.scope, stage.rows),
    "partition": _partition,
}
