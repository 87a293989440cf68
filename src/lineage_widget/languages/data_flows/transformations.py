"""What each transformation of a data flow does to the columns and rows of its streams."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast, get_args

from lineage_widget.languages.data_flows.expressions import Scope, chosen_by
from lineage_widget.languages.data_flows.streams import Field, Stream
from lineage_widget.languages.data_flows.syntax import Node, Transformation
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.nested import through
from lineage_widget.plan.operators import JoinKind
from lineage_widget.plan.selectors import Mapped, Star


class Step(NamedTuple):
    """A transformation, with what it works on. Its scope is that of its first input."""

    own: Transformation
    scope: Scope
    inputs: Sequence[Stream]

    def option(self, name: str) -> Any:
        found = (node for node in self.own.arguments if node.kind == "option" and node.name == name)
        return next((self.scope.value(node.parts[0]) for node in found), None)

    @property
    def plain(self) -> list[Node]:
        """The arguments that are expressions."""
        return [node for node in self.own.arguments if node.kind != "option" and node.name != "partitionBy"]

    @property
    def order(self) -> list[Expr]:
        return [self.scope.expr(node.parts[0]) for node in self.own.calls("asc", "desc") if node.parts]


def mapped(scope: Scope, entries: Sequence[Node]) -> Stream:
    """The stream after a `mapColumn(...)`."""
    items, stars = scope.items(entries)
    rules = (entry.parts for entry in entries if entry.name == "each" and entry.parts)
    structs = [scope.expr(parts[0]) for parts in rules if parts[0].kind in ("column", "field")]
    rest = through(Expr(structs[0].text, tuple(ref for own in structs for ref in own.refs))) if structs else None
    return scope.stream.projected(items, *stars, rest=rest)


def _select(step: Step) -> Stream:
    return mapped(step.scope, step.own.listed("mapColumn")) if step.own.calls("mapColumn") else step.scope.stream


def with_columns(stream: Stream, items: Sequence[tuple[Item, str]], stars: Sequence[Star] = ()) -> Stream:
    """Each item takes the place of its namesake. `stars` are what rules make of the unlisted columns."""
    fields, placed = {own.key.lower(): own for own in stream.fields}, {}
    for item, kind in items:
        old = stream.find(item.name)
        key = old.key if old else item.name
        fields[key.lower()] = Field(item.name, key, kind, ("", *old.streams) if old else ())
        placed[key.lower()] = Item(key, item.expr)
    if stars and stream.is_open:
        kept = (placed.get(key) or own.copied() for key, own in fields.items())
        is_changed = any(star.selectors[:-1] == stream.others.selectors and _is_mapped(star) for star in stars)
        others = (star.without(*fields) for star in (*([] if is_changed else [stream.others]), *stars))
        return replace(stream, rows=stream.rows.select(*kept, *others), fields=tuple(fields.values()))
    return replace(stream, rows=stream.rows.with_columns(placed.values()), fields=tuple(fields.values()))


def _is_mapped(star: Star) -> bool:
    return bool(star.selectors) and isinstance(star.selectors[-1], Mapped)


def _derive(step: Step) -> Stream:
    return with_columns(step.scope.stream, *step.scope.items(step.plain, in_place=True))


def _window(step: Step) -> Stream:
    keys = [*map(step.scope.expr, step.own.listed("over")), *step.order]
    items, stars = step.scope.items(step.plain, in_place=True)
    chosen = [(Item(item.name, chosen_by(item.expr, keys)), kind) for item, kind in items]
    return with_columns(step.scope.stream, chosen, stars)


def _number(step: Step) -> Stream:
    """A rank or a surrogate key."""
    expr = chosen_by(Expr(f"{step.own.kind}()", at=step.scope.at), step.order)
    return with_columns(step.scope.stream, [(Item(new.name, expr), new.detail) for new in step.own.listed("output")])


def _cast(step: Step) -> Stream:
    def cast_to(node: Node) -> tuple[Item, str]:
        refs = through(step.scope.column(node.name)).refs
        return Item(node.name, Expr(f"{node.name} as {node.detail}", refs, step.scope.at)), node.detail

    return with_columns(step.scope.stream, list(map(cast_to, step.own.listed("output"))))


def _call(step: Step) -> Stream:
    """A service answers each row, so its answer comes from what it was sent."""
    scope = step.scope
    sent = [item.expr for item, _ in scope.items(step.own.listed("mapColumn"))[0]]
    answer = Expr("external call", tuple(ref for expr in sent for ref in through(expr).refs), scope.at)
    answer = answer if sent else scope.unknown("the answer of an outside service")
    names = [node.name for node in step.own.listed("output")] or ["body"]
    return with_columns(scope.stream, [(Item(name, answer), "") for name in names])


def filtered(scope: Scope, conditions: Sequence[Node]) -> Stream:
    return replace(scope.stream, rows=scope.stream.rows.filter(*(Condition(scope.expr(own)) for own in conditions)))


def _filter(step: Step) -> Stream:
    return filtered(step.scope, step.plain)


def _alter_row(step: Step) -> Stream:
    conditions = (part for node in step.plain for part in node.parts[:1])
    return filtered(step.scope, [part for part in conditions if part.name != "true"])


def _unchanged(step: Step) -> Stream:
    return step.scope.stream


def _sort(step: Step) -> Stream:
    stream = step.scope.stream
    return replace(stream, rows=stream.rows.filter(*(Condition(key, "sort") for key in step.order)))


def _grouped(step: Step) -> tuple[Stream, list[tuple[Item, str]]]:
    keys, stream = step.scope.items(step.own.listed("groupBy"))[0], step.scope.stream
    return replace(stream, rows=stream.rows.filter(*(Condition(item.expr, "key") for item, _ in keys))), keys


def _aggregate(step: Step) -> Stream:
    (stream, keys), (items, stars) = _grouped(step), step.scope.items(step.plain)
    return stream.projected([*keys, *items], *stars)


def _pivot(step: Step) -> Stream:
    (stream, keys), scope, by = _grouped(step), step.scope, step.own.listed("pivotBy")
    values = [(item.name, chosen_by(item.expr, map(scope.expr, by[:1]))) for item, _ in scope.items(step.plain)[0]]
    labels, naming = scope.value(by[1]) if by[1:] else None, str(step.option("columnNaming") or "$N$V")
    if not (isinstance(labels, list) and labels):
        refs = tuple(ref for _, expr in values for ref in expr.refs)
        return stream.projected(keys, rest=Expr(", ".join(expr.text for _, expr in values), refs, scope.at, True))
    scope.budget.spend(len(labels) * len(values))
    named = ((naming.replace("$N", name).replace("$V", str(label)), expr) for label in labels for name, expr in values)
    return stream.projected([*keys, *((Item(name, expr), "") for name, expr in named)])


def _unpivot(step: Step) -> Stream:
    stream, at = step.scope.stream, step.scope.at
    keys, outputs = step.scope.items(step.own.listed("ungroupBy"))[0], step.own.listed("output")
    kept = {ref.parts[-1] for item, _ in keys for ref in item.expr.refs}
    others = [own.key for own in stream.fields if own.key not in kept]
    stacked = stream.rows.select(Star().without(*kept)).op if stream.is_open else None
    refs = (Ref((STAR,), op=stacked),) if stream.is_open else tuple(Ref((key,)) for key in others)
    exprs = [
        Expr("column name", at=at),
        *[through(Expr(f"unpivot({', '.join(others) or STAR})", refs, at))] * len(outputs),
    ]
    return stream.projected(
        [*keys, *((Item(node.name, expr), node.detail) for node, expr in zip(outputs, exprs, strict=False))]
    )


def _union(step: Step) -> Stream:
    first, *others = streams = [stream.as_written() for stream in step.inputs]
    by_name = step.option("byName") is not False
    fields = {own.name.lower(): own for stream in streams[::-1] for own in stream.fields}
    order = dict.fromkeys(own.name.lower() for stream in (streams if by_name else [first]) for own in stream.fields)
    rows, is_open = (
        first.rows.union(*(own.rows for own in others), by_name=by_name),
        any(own.is_open for own in streams),
    )
    return Stream(rows, tuple(fields[name] for name in order), is_open, is_open)


def _join(step: Step) -> Stream:
    """Also a lookup, and `exists`. Both sides keep a column whose name they share, under two keys."""
    left, right = step.inputs[0], step.inputs[-1]
    taken = {own.key.lower() for own in left.fields}
    renamed = [
        own._replace(key=f"{step.own.name}@{own.key}") if own.key.lower() in taken else own for own in right.fields
    ]
    fields, is_open = (*left.fields, *renamed), left.is_open or right.is_open

    def side(stream: Stream, new: Sequence[Field]) -> Frame:
        others = [stream.others.without(*(own.key for own in fields))]
        items = (old.copied(own.key) for old, own in zip(stream.fields, new, strict=True))
        return stream.rows.select(*items, *(others if stream.is_open or (stream.drifts and not is_open) else []))

    both = Stream(left.rows, fields, left.drifts or right.drifts, is_open, left.upstream | right.upstream)
    scope = replace(step.scope, stream=both)
    tests = list(map(scope.expr, step.plain))
    on = Expr(" && ".join(test.text for test in tests), tuple(ref for test in tests for ref in test.refs), scope.at)
    kind = {"outer": "full"}.get(stated := str(step.option("joinType")), stated)
    if step.own.kind != "join":
        kind = "left" if step.own.kind == "lookup" else "anti" if step.option("negate") is True else "semi"
    kind = kind if kind in get_args(JoinKind) else "inner"
    rows = side(left, left.fields).join(side(right, renamed), cast("JoinKind", kind), on)
    if step.own.kind == "exists":
        return replace(left, rows=rows)
    joined, score = replace(both, rows=rows), step.option("scoreColumn")
    return with_columns(joined, [(Item(score, on), "")]) if score and isinstance(score, str) else joined


TRANSFORMATIONS: dict[str, Callable[[Step], Stream]] = {
    **dict.fromkeys(("derive", "parse", "stringify"), _derive),
    **dict.fromkeys(("join", "lookup", "exists"), _join),
    **dict.fromkeys(("rank", "keyGenerate"), _number),
    # An unrolled array has its elements' fields, so the mapping of `foldDown` says what feeds each column.
    **dict.fromkeys(("select", "foldDown", "output"), _select),
    "aggregate": _aggregate,
    "alterRow": _alter_row,
    "assert": _unchanged,
    "call": _call,
    "cast": _cast,
    "filter": _filter,
    "pivot": _pivot,
    "sort": _sort,
    "union": _union,
    "unpivot": _unpivot,
    "window": _window,
}
