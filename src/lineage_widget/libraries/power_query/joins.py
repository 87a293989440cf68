"""Power Query's table functions that join and append tables, and that open the columns which hold them."""

from msgspec.structs import replace

from lineage_widget.languages.m.choices import union
from lineage_widget.languages.m.values import Builtin, Source, Table, Unknown, Value, as_text, derived_from
from lineage_widget.languages.trampoline import Task
from lineage_widget.libraries.power_query.call import Call, Handler, NotUnderstood, column_names, handlers
from lineage_widget.libraries.power_query.columns import AllNames
from lineage_widget.libraries.power_query.verbs import (
    column,
    copies,
    copy,
    formula,
    select,
    where,
    with_columns,
    with_nested,
)
from lineage_widget.plan.expressions import Condition, Expr, Item, as_keys
from lineage_widget.plan.operators import JoinKind
from lineage_widget.plan.selectors import Star

#: In the order of their numbers: the words for each `JoinKind`, and how its columns come out.
_KINDS: dict[str, tuple[str, JoinKind]] = {
    "Inner": ("", "inner"), "LeftOuter": ("LEFT", "left"), "RightOuter": ("RIGHT", "right"),
    "FullOuter": ("FULL", "full"), "LeftAnti": ("ANTI", "anti"), "RightAnti": ("RIGHT ANTI", "right"),
    "LeftSemi": ("SEMI", "semi"), "RightSemi": ("RIGHT SEMI", "right"),
}  # fmt: skip
_LISTING = frozenset({"Content", "Data", "Name", "Extension", "Folder Path", "Attributes", "Item", "Kind", "Hidden"})


def _kind(call: Call, position: int, default: str) -> tuple[str, JoinKind]:
    given = None if call.name == "Table.AddJoinColumn" else call[position]
    if call.name.startswith("Table.Fuzzy"):
        options = call[position + 1] if isinstance(call[position + 1], dict) else {}
        settings = ", ".join(f"{name}={as_text(value)}" for name, value in options.items())
        call.taken.discard(position + 1)  # A table of synonyms among them is data.
        prefix = f"FUZZY({settings}) " if settings else "FUZZY "
    else:
        prefix = ""
    if isinstance(given, int) and 0 <= given < len(_KINDS):
        name = list(_KINDS)[given]
    else:
        name = given.name.removeprefix("JoinKind.") if isinstance(given, Builtin) else default if given is None else ""
    words, kind = _KINDS.get(name) or (as_text(given), "full")
    return (prefix + words).strip(), kind


def _with_clause(call: Call, table: Table, words: str, title: str) -> Table:
    written = call.node.parts[3:4]
    title = written[0].value if written and written[0].kind == "name" else title
    return where(table, Condition(Expr(f"{words} JOIN {title}".strip(), at=call.at), "clause")) if words else table


def _condition(call: Call, left: Table | None, right: Table, words: str) -> Expr:
    """With no `left`, its keys are columns of the operator's own input."""
    pairs = list(zip(call.names(1), call.names(3), strict=False))
    keys = [[column(own, left.op if left else None), column(other, right.op)] for own, other in pairs]
    if not words.endswith("ANTI"):
        keys = [[Unknown(as_keys(own.refs, other.refs))] for own, other in keys]
    return call.expr(keys, " and ".join(f"[{own}] = [{other}]" for own, other in pairs))


def _nested_join(call: Call) -> Table:
    left, right, name = call.table(), call.table(2), call.text(4)
    words = _kind(call, 5, "LeftOuter")[0]
    table = _with_clause(call, where(left, Condition(_condition(call, None, right, words))), words, name)
    return with_columns(with_nested(table, name, right), [Item(name, call.expr(None, name))])


def _join(call: Call) -> Table:
    left, right, (words, kind) = call.table(), call.table(2), _kind(call, 4, "Inner")
    shared = tuple(own for own, other in zip(call.names(1), call.names(3), strict=False) if own == other)
    frame = left.frame.join(right.frame, kind, _condition(call, left, right, words), shared)
    is_listed = left.names is not None and right.names is not None
    names = tuple(dict.fromkeys((*(left.names or ()), *(right.names or ())))) if is_listed else None
    table = Table(frame, {**left.nested, **right.nested}, names=names)
    return table if words.lower() == kind else _with_clause(call, table, words, "")


def _inner(call: Call, table: Table, name: str, fields: list[str] | None) -> Table | None:
    """The rows that a column holds: those of a merge, of a listing's files, or those that a foreign key leads to."""
    if name in table.nested:
        return table.nested[name]
    if table.folder and name in table.contents and not (fields and _LISTING.issuperset(fields) and not table.origin):
        return call.evaluator.as_table(table.folder, call.at)
    stored = table.stored(name)
    return call.sources.related(*stored, call.at) if stored else None


def _expand(call: Call) -> Table:
    table, name, fields = call.table(), call.text(1), column_names(call[2])
    inner = _inner(call, table, name, fields)
    if fields is None:  # All of them, whatever they are.
        if not (call[3] is None or call[3] is call[2] or isinstance(call[3], AllNames)):
            raise NotUnderstood
        if inner:
            return select(with_columns(table, (), [name]), Star(), Star(op=inner.op))
        return select(table, Star().without(name), rest=formula(call, name))
    pairs = list(zip(fields if call[3] is None else call.names(3), fields, strict=False))
    if inner is None:
        if name in table.contents:  # The listing of a folder inside the folder.
            table = replace(table, contents=tuple(new for new, field in pairs if field in ("Content", "Data")))
        items = [Item(new, call.expr([column(name)], f"[{name}][{field}]")) for new, field in pairs]
        return with_columns(table, items, [name])
    table = with_columns(table, [copy(call, new, field, inner.op) for new, field in pairs], [name])
    deeper = {new: inner.nested[field] for new, field in pairs if field in inner.nested}
    moved = {new: inner.stored(field) for new, field in pairs}
    if inner.folder and (contents := tuple(new for new, field in pairs if field in inner.contents)):
        table = replace(table, folder=inner.folder, contents=contents)
    return replace(table, nested={**table.nested, **deeper}, moved={**table.moved, **moved})


def _aggregate_column(call: Call) -> Task[Table]:
    table, name, items = call.table(), call.text(1), []
    inner = _inner(call, table, name, None)
    for field, function, *new in call.entries(2):
        if not new or not isinstance(new[0], str):
            raise NotUnderstood
        value = yield call.apply(function, column(field, inner.op) if inner else column(name))
        items.append(Item(new[0], call.expr(derived_from(value, "aggregate", "raw"))))
    return with_columns(table, items, [name])


def _combine(call: Call) -> Table | Source:
    source = call[0]
    if isinstance(source, Source) and source.kind == "model" and not source.table:  # Its cubes are views of it.
        return source
    parts: Value = [call[0]] if isinstance(call[0], Source) else call[0]
    if not isinstance(parts, list) or not parts:
        raise NotUnderstood
    table = union([call.evaluator.as_table(part, call.at) for part in parts])
    names = column_names(call[1])
    return select(table, *copies(call, names)) if names else table


FUNCTIONS: dict[str, Handler] = {
    **handlers(_expand, "ExpandTableColumn ExpandRecordColumn", "Table."),
    **handlers(_nested_join, "NestedJoin FuzzyNestedJoin AddJoinColumn", "Table."),
    **handlers(_join, "Join FuzzyJoin", "Table."),
    "Table.AggregateTableColumn": _aggregate_column,
    "Table.Combine": _combine,
}
