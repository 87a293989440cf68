"""The operators that pick, compute and expand columns, and those that only decide rows."""

from collections.abc import Iterable

from msgspec.structs import replace

from lineage_widget.languages.kql.scalars import default_name, lone_call
from lineage_widget.languages.kql.stage import (
    Handler,
    NotUnderstood,
    Stage,
    declared_columns,
    spelt_name,
    wildcard_pattern,
)
from lineage_widget.languages.kql.tokens import (
    Tokens,
    cut,
    group_in,
    name_of,
    one_line,
    split,
    take_keyword,
    take_options,
)
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref, copies
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.selectors import Star

#: After these, only the columns that they name are left.
CLOSING = frozenset({"project", "summarize", "distinct", "count", "make-series", "top-nested", "project-keep"})


def _where(stage: Stage) -> Frame:
    return stage.rows.filter(Condition(stage.expr(take_options(stage.tokens, ("kind",))[1])))


def _search(stage: Stage) -> Frame:
    return stage.rows.filter(Condition(Expr(one_line(stage.tokens)[0], (Ref((STAR,)),), stage.at)))


def _limit(stage: Stage) -> Frame:
    size, keys = cut(stage.tokens, "by")
    clause = Condition(Expr(f"{stage.name} {one_line(size)[0]}", at=stage.at), "clause")
    return stage.rows.filter(*stage.sorts(keys), clause)


def _sort(stage: Stage) -> Frame:
    return stage.rows.filter(*stage.sorts(cut(stage.tokens, "by")[1]))


def _project(stage: Stage) -> Frame:
    return stage.rows.select(*stage.items(stage.tokens))


def _extend(stage: Stage) -> Frame:
    return _in_turn(stage.rows, stage.items(stage.tokens))


def _in_turn(rows: Frame, items: Iterable[Item]) -> Frame:
    """Each column may use those before it."""
    batch: dict[str, Item] = {}
    for item in items:
        if item.name in batch or any(
            ref.rival in batch or (ref.parts[0] in batch and ref.op is None) for ref in item.expr.refs
        ):
            rows, batch = rows.with_columns(batch.values()), {}
        batch[item.name] = item
    return rows.with_columns(batch.values()) if batch else rows


def _listed(stage: Stage) -> tuple[list[str], list[str]]:
    """The plain names in the operator's list, and those with a `*`."""
    names = list(map(spelt_name, split(stage.tokens)))
    return [name for name in names if STAR not in name], [name for name in names if STAR in name]


def _project_away(stage: Stage) -> Frame:
    names, patterns = _listed(stage)
    return stage.rows.select(Star().without(*names).matching(f"^(?!{wildcard_pattern(patterns)})" if patterns else ""))


def _project_keep(stage: Stage) -> Frame:
    names, patterns = _listed(stage)
    matched = [Star().without(*names).matching(f"^{wildcard_pattern(patterns)}")] if patterns else []
    return stage.rows.select(*copies(names), *matched)


def _project_reorder(stage: Stage) -> Frame:
    names, patterns = _listed(stage)
    rows = stage.rows.select(*copies(names), Star().without(*names))
    stage.queries.unordered.update([rows.op] if patterns else ())
    return rows


def _project_rename(stage: Stage) -> Frame:
    return stage.rows.rename((name_of(own[-1]), name_of(own[0])) for own in split(stage.tokens))


def _expanded(stage: Stage, tokens: Tokens) -> Frame:
    options, tokens = take_options(tokens, ("bagexpansion", "kind", "with_itemindex"))
    entries = (cut(entry, "to")[0] for entry in split(cut(tokens, "limit")[0]))
    items = [
        replace(item, expr=replace(item.expr, keeps_fields=True))
        for own in entries
        for item in stage.items(own, "derived")
    ]
    if items and (index := options.get("with_itemindex")):
        items.append(Item(index, replace(items[0].expr, keeps_fields=False)))
    return stage.rows.with_columns(items)


def _mv_expand(stage: Stage) -> Frame:
    return _expanded(stage, stage.tokens)


def _mv_apply(stage: Stage) -> Frame:
    """The columns of the subquery's result are added to those of each row."""
    arrays, subquery = cut(stage.tokens, "on")
    stages = split(group_in(subquery), "|")
    result = stage.queries.pipe(_expanded(stage, arrays), stages, stage.scope)
    if CLOSING.isdisjoint(take_keyword(own)[0] for own in stages):
        return result
    return result.select(Star(op=stage.rows.op).not_named_in(result.op), Star())


def _parse(stage: Stage) -> Frame:
    text, pattern = cut(take_options(stage.tokens, ("kind", "flags"))[1], "with")
    value = _taken_from(stage, text)
    names = [name_of(token) for at, token in enumerate(pattern) if not at or pattern[at - 1].text != ":"]
    rows = stage.rows.filter(Condition(value, "key")) if stage.name == "parse-where" else stage.rows
    return rows.with_columns(Item(name, value) for name in names if name and name not in stage.scope.names)


def _parse_kv(stage: Stage) -> Frame:
    text, rest = cut(stage.tokens, "as")
    return stage.rows.with_columns(Item(name, _taken_from(stage, text)) for name in declared_columns(group_in(rest)))


def _taken_from(stage: Stage, tokens: Tokens) -> Expr:
    refs = tuple(replace(ref, start=0, end=0) for ref in stage.expr(tokens, "derived").refs)
    return Expr(f"{stage.name} {one_line(stage.tokens)[0]}", refs, stage.at)


def _scan(stage: Stage) -> Frame:
    """A declared column is fed by what the steps assign to it, and chosen by their conditions."""
    declared = declared_columns(group_in(cut(stage.tokens, "declare")[1]))
    steps = split(group_in(cut(stage.tokens, "with")[1]), ";")
    labels = {name_of(step[1]) for step in steps if step[1:]}

    def refs(tokens: Tokens) -> list[Ref]:
        found = (replace(ref, start=0, end=0) for ref in stage.expr(tokens, "derived").refs)
        plain = (replace(ref, parts=ref.fields[:1], fields=()) if ref.parts[0] in labels else ref for ref in found)
        return [ref for ref in plain if ref.parts and ref.parts[0] not in declared]

    bodies = [cut(cut(step, ":")[1], "=>") for step in steps]
    tests = [replace(ref, role="condition") for test, _ in bodies for ref in refs(test)]
    values = [ref for _, assigned in bodies for entry in split(assigned) for ref in refs(entry[2:])]
    match_id = take_options(stage.tokens, ("with_match_id",))[0].values()
    text = f"scan {one_line(stage.tokens)[0]}"
    rows = stage.rows.filter(Condition(Expr(text, tuple(tests), stage.at), "key"))
    return rows.with_columns(Item(name, Expr(text, (*values, *tests), stage.at)) for name in (*declared, *match_id))


def _evaluate(stage: Stage) -> Frame:
    call, schema = cut(take_options(stage.tokens, ())[1], ":")
    plugin, arguments = lone_call(call)
    listed = [*declared_columns(group_in(schema))]
    if plugin == "bag_unpack" and arguments:
        bag, prefix = (
            stage.expr(arguments[0], "derived"),
            "".join(stage.scope.text_of(own) or "" for own in arguments[1:2]),
        )
        kept = Star().without(default_name(arguments[0]))
        rows = stage.rows.select(kept, Item(prefix + STAR, bag)) if prefix else stage.rows.select(kept, rest=bag)
        if not listed:
            return rows
        others = [Star(op=stage.rows.op).without(default_name(arguments[0]), *listed)] * (
            STAR in {own.text for own in group_in(schema)}
        )
        return rows.select(*others, *copies(listed))
    if plugin == "pivot" and arguments:
        label, *values = (stage.expr(own) for own in arguments)
        value = values[0] if values else Expr("count()", (), stage.at, True)
        value = replace(value, refs=(*value.refs, *(replace(ref, role="condition", end=0) for ref in label.refs)))
        keys = [item for own in arguments[2:] for item in stage.items(own)]
        used = [ref.parts[0] for ref in value.refs]
        rows = stage.rows.pivot((key.expr for key in keys), keys or [Star().without(*used)], None, value)
        return rows.select(*copies(listed)) if listed else rows
    if plugin == "narrow":
        value = Expr("narrow()", (Ref((STAR,), "derived"),), stage.at)
        return stage.rows.select(*(Item(name, Expr("narrow()")) for name in ("Row", "Column")), Item("Value", value))
    raise NotUnderstood(f"evaluate {plugin}".strip())


def _getschema(stage: Stage) -> Frame:
    names = ("ColumnName", "ColumnOrdinal", "DataType", "ColumnType")
    return stage.rows.select(*(Item(name, Expr("getschema")) for name in names))


OPERATORS: dict[str, Handler] = {
    **dict.fromkeys(("where", "filter"), _where),
    **dict.fromkeys(("take", "limit", "top", "sample"), _limit),
    **dict.fromkeys(("sort", "order"), _sort),
    **dict.fromkeys(("extend", "serialize"), _extend),
    **dict.fromkeys(("mv-expand", "mvexpand"), _mv_expand),
    **dict.fromkeys(("mv-apply", "mvapply"), _mv_apply),
    **dict.fromkeys(("parse", "parse-where"), _parse),
    **dict.fromkeys(("render", "consume", "as"), lambda stage: stage.rows),
    "search": _search,
    "project": _project,
    "project-away": _project_away,
    "project-keep": _project_keep,
    "project-reorder": _project_reorder,
    "project-rename": _project_rename,
    "parse-kv": _parse_kv,
    "scan": _scan,
    "evaluate": _evaluate,
    "getschema": _getschema,
}
