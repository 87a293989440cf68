"""Structs, arrays and maps that a query builds, so that a field which is taken out again has only its own inputs.

An array counts as its elements, and a map as a struct of all its keys and all its values. In each function, `whole` is
the expression of the call, which comes back with the fields that its result has.
"""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import CONCEALMENT, STAR, Exposure
from lineage_widget.plan.expressions import Effect, Expr, Item, Ref
from lineage_widget.plan.values import EFFECTS
from lineage_widget.plan.values import KEYS as KEYS
from lineage_widget.plan.values import VALUES as VALUES


def plain(expr: Expr) -> Expr:
    """The expression, for a value that has no fields."""
    return replace(expr, fields=(), keeps_fields=False)


def field_of(expr: Expr, name: str) -> Expr:
    """The field of this name, under the text of the whole. Where the fields are not known, the whole feeds it."""
    named = [item for item in expr.fields if item.name.lower() == name.lower() and not item.hidden]
    if named:
        return named[0].expr
    if expr.fields and name in (KEYS, VALUES):  # A look-up in an array.
        return expr if name == VALUES else Expr(expr.text, at=expr.at)
    if spread := [field_of(item.expr, name) for item in expr.fields if item.name == STAR]:
        return any_of(spread)
    if expr.fields or not _passes_fields(expr):
        return plain(expr)
    refs = (replace(ref, fields=(*ref.fields, name)) if ref.role == "value" else ref for ref in expr.refs)
    return replace(expr, refs=unplaced(refs), keeps_fields=True)


def one_of(whole: Expr, values: Sequence[Expr], choosing: Iterable[Ref] = ()) -> Expr:
    """A result that is one of the values, or an array of them. `choosing` picks among them, and so feeds each field."""
    values = [value for value in values if value.refs or value.fields]
    built = [value.fields for value in values if value.fields]
    if not built:
        return replace(whole, fields=(), keeps_fields=bool(values) and all(map(_passes_fields, values)))
    if all(len(fields) == len(built[0]) and _is_struct(fields) for fields in built):  # The first one's names count.
        built = [tuple(map(Item, (item.name for item in built[0]), (item.expr for item in own))) for own in built]
    names = group_by_key((item.name.lower(), item) for fields in built for item in fields)
    picks, others = unplaced(choosing), [value for value in values if not _is_struct(value.fields)]
    fields = []
    for key, items in names.items():
        lacking = (value for value in others if all(item.name.lower() != key for item in value.fields))
        parts = [*(item.expr for item in items), *(one if key == STAR else field_of(one, key) for one in lacking)]
        merged = any_of(parts)
        fields.append(Item(items[0].name, _fed_by(merged, picks), all(item.hidden for item in items)))
    return replace(whole, fields=tuple(fields), keeps_fields=False)


def any_of(values: Sequence[Expr]) -> Expr:
    """As `one_of`, where no call stands for the result."""
    return values[0] if len(values) == 1 else one_of(_joined(values), values)


def in_order(expr: Expr) -> Expr:
    """Structs compare field by field, so in `max(struct(day, price))` the day chooses the price."""
    if not _is_struct(expr.fields):
        return expr
    fields, earlier = [], list[Ref]()
    for item in expr.fields:
        fields.append(replace(item, expr=_fed_by(item.expr, unplaced(earlier))))
        earlier += (replace(ref, role="condition") for ref in item.expr.refs)
    return replace(expr, fields=tuple(fields))


def struct_of(whole: Expr, fields: Iterable[Item]) -> Expr:
    return replace(whole, fields=tuple(fields), keeps_fields=False)


def map_of(whole: Expr, keys: Sequence[Expr], values: Sequence[Expr]) -> Expr:
    """Where the keys are texts, each is also a field that gives its own value."""
    entries = [Item(KEYS, _joined(keys)), Item(VALUES, any_of(values))]
    texts = [key.text[1:-1] for key in keys if key.text[:1] in ("'", '"') and not key.refs and key.text[1:-1] != STAR]
    return struct_of(whole, [*entries, *(map(Item, texts, values) if len(texts) == len(values) else ())])


def entries_of(whole: Expr, mapping: Expr) -> Expr:
    return struct_of(whole, [Item("key", field_of(mapping, KEYS)), Item("value", field_of(mapping, VALUES))])


def part_of(whole: Expr, source: Expr, name: str, choosing: Iterable[Ref] = ()) -> Expr:
    """A call that gives one field of its argument, as `map_keys(m)` does."""
    part = _fed_by(through(field_of(source, name)), unplaced(choosing))
    return replace(part, text=whole.text, at=whole.at, refs=unplaced(part.refs))


def through(expr: Expr, effect: Effect = "derived", exposure: Exposure = "derived") -> Expr:
    """The expression and its fields, once a call has done this to them."""

    def change(ref: Ref) -> Ref:
        stronger = max(ref.effect, effect, key=EFFECTS.__getitem__)
        return replace(ref, effect=stronger, exposure=max(ref.exposure, exposure, key=CONCEALMENT.__getitem__))

    fields = (replace(item, expr=through(item.expr, effect, exposure)) for item in expr.fields)
    keeps = not expr.fields and _passes_fields(expr)
    return replace(expr, refs=tuple(map(change, expr.refs)), fields=tuple(fields), keeps_fields=keeps)


def is_map(expr: Expr) -> bool:
    return any(item.name == KEYS for item in expr.fields)


def exploded(whole: Expr, names: Sequence[str], *, counts: bool = False) -> list[Item]:
    """The columns of `explode(x)`, after that of the position if it `counts`. `names` are those that the query gives.

    An array gives `col`, and a map `key` and `value`. Where nothing tells which it is, see `plan/exploded.py`.
    """
    entry = [Item(name, part_of(whole, whole, part)) for name, part in (("key", KEYS), ("value", VALUES))]
    position = [Item("pos", plain(whole))] if counts else []
    has_two = len(names) - counts == 2 if names else is_map(whole)
    items = [*position, *(entry if has_two else [Item("col", whole)])]
    if names:
        return [Item(name, items[min(at, len(items) - 1)].expr) for at, name in enumerate(names)]
    return items if whole.fields else [*items, *(replace(item, hidden=True) for item in entry)]


def _passes_fields(expr: Expr) -> bool:
    return expr.keeps_fields or (len(expr.refs) == 1 and expr.refs[0].effect == "copy")


def _is_struct(fields: Sequence[Item]) -> bool:
    return bool(fields) and not any(item.name in (STAR, KEYS) for item in fields)


def unplaced(refs: Iterable[Ref]) -> tuple[Ref, ...]:
    return tuple(dict.fromkeys(replace(ref, start=0, end=0) for ref in refs))


def _joined(exprs: Sequence[Expr]) -> Expr:
    text = ", ".join(dict.fromkeys(expr.text for expr in exprs))
    refs = unplaced(ref for expr in exprs for ref in expr.refs)
    return Expr(text, refs, exprs[0].at, any(expr.aggregate for expr in exprs)) if exprs else Expr(text)


def _fed_by(expr: Expr, refs: tuple[Ref, ...]) -> Expr:
    if not refs:
        return expr
    fields = (replace(item, expr=_fed_by(item.expr, refs)) for item in expr.fields)
    keeps = not expr.fields and _passes_fields(expr)
    return replace(expr, refs=expr.refs + refs, fields=tuple(fields), keeps_fields=keeps)
