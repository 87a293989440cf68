"""The methods that make one DataFrame from another, or from two."""

from collections.abc import Callable, Iterable
from functools import partial

from msgspec.structs import replace

from lineage_widget.languages.python.contents import is_known, known_texts, leaves
from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import Call, Model, Unknown, Value
from lineage_widget.languages.sql.context import Temp
from lineage_widget.libraries.core.stars import column_names, star_without
from lineage_widget.libraries.pyspark.columns import (
    Column,
    column_named,
    columns_in,
    compose,
    interleave,
    literal,
    parse_column,
    sql_item,
)
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.libraries.pyspark.schemas import field_names
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import JoinKind, UnionKind
from lineage_widget.plan.selectors import Matching, NamedIn, NotNamedIn, Star, Without

_JOIN_KINDS: dict[str, JoinKind] = {
    "left": "left", "right": "right", "full": "full", "": "full", "semi": "semi", "leftsemi": "semi", "anti": "anti",
    "leftanti": "anti",
}  # fmt: skip
_DEDUPLICATING = ("distinct", "dropDuplicates", "drop_duplicates", "dropDuplicatesWithinWatermark")
_Pairs = Iterable[tuple[Value, Value]]


def _select(rows: Relation, columns: Value) -> Relation:
    return rows.select(*rows.items(columns_in(rows.session, columns)))


def _select_expressions(rows: Relation, call: Call) -> Relation:
    session, items = rows.session, list[Item | Star]()
    for value in leaves(call.args):
        text = session.texts.of(value).strip()
        if text.endswith(STAR) and " " not in text:
            items += rows.items([column_named(session, text)])
        elif isinstance(value, str) and not sql_item(session, text) and (op := _select_by_sql(rows, text)) is not None:
            items.append(Star(op=op))
        else:
            items += rows.items([parse_column(session, value)])
    return rows.select(*items)


def _select_by_sql(rows: Relation, text: str) -> int | None:
    """A select item that gives several columns: `* EXCEPT (a)`, `stack(...) AS (k, v)`."""
    catalog, builder = rows.session.catalog, rows.session.builder
    views, mark, at = catalog.views, builder.mark(), rows.session.steps.here()
    views["_frame"] = Temp("", rows.op)
    op = catalog.script.run(f"SELECT {text}\nFROM _frame", lines=[at.line], cell=at.cell, file=at.file, capture=True)
    del views["_frame"]
    is_understood = builder.mark().warnings == mark.warnings
    builder.rewind(mark)
    return op if is_understood else None


def _with_columns(rows: Relation, pairs: _Pairs) -> Relation:
    session = rows.session
    items = rows.items([replace(literal(session, value), names=(session.texts.of(name),)) for name, value in pairs])
    for star in (item for item in items if isinstance(item, Star)):
        rows = _with_unlisted_columns(rows, star)
    named = [item for item in items if isinstance(item, Item) and item.name != STAR]
    rest = [item for item in items if isinstance(item, Item) and item.name == STAR]
    return rows.select(Star().replacing(named), *rest) if named or rest else rows


def _with_unlisted_columns(rows: Relation, star: Star) -> Relation:
    """In `for c in df.columns: df = df.withColumn(c, trim(c))`, the one iteration for all unlisted columns."""
    names = rows.session.columns.listed(rows.op)
    selectors = tuple(selector for selector in star.selectors if not isinstance(selector, NamedIn))
    spared = {name for selector in selectors if isinstance(selector, Without) for (name,) in selector.paths}
    if any(isinstance(selector, Matching | NotNamedIn) for selector in selectors) or not spared <= set(names):
        return rows.then(rows.frame.union(rows.select(Star(star.qualifier).then(*selectors)).frame, by_name=True))
    rest = Star(star.qualifier).without(*names).then(*selectors)
    return rows.select(*rows.items(column_named(rows.session, f"`{name}`") for name in names), rest)


def _by_mapping(apply: Callable[[Relation, _Pairs], Relation], rows: Relation, call: Call) -> Relation:
    if isinstance(given := call.get(0, "colsMap"), dict):
        return apply(rows, given.items())
    return rows.unknown("The columns to add or rename are known only when the code runs")


def _rename(rows: Relation, pairs: _Pairs) -> Relation:
    texts = [(rows.session.texts.of(old), rows.session.texts.of(new)) for old, new in pairs]
    texts = [(old, new) for old, new in texts if old != new]
    if not all(map(is_known, texts)):
        return rows.unknown("The columns to rename are known only when the code runs")
    return rows.then(rows.frame.rename(texts)) if texts else rows


def _rename_by_position(rows: Relation, call: Call) -> Relation:
    names, old = list(map(rows.session.texts.of, leaves(call.args))), column_names(rows.session, rows.op)
    if any(map(UNLISTED.fullmatch, names)) and len(names) == len(old):
        return _rename(rows, [pair for pair in zip(old, names, strict=True) if not UNLISTED.fullmatch(pair[1])])
    if not all(map(is_known, names)):
        return rows.unknown("The new names of the columns are known only when the code runs")
    return rows.then(rows.frame.rename_by_position(names)) if names else rows


def _drop(rows: Relation, call: Call) -> Relation:
    session, dropped, kept = rows.session, list[str](), list[Item]()
    values = [value for value in leaves(call.args) if isinstance(value, Column | str)]
    names = [value.name if isinstance(value, Column) else value for value in values]
    unlisted = list(filter(UNLISTED.fullmatch, names))
    if call.is_unsure and (unlisted or {*session.columns.names(rows.op)} <= {*names} - {""}):
        return rows  # A test that only a run can decide picks some of them.
    for placeholder in unlisted:
        rows = rows.select(star_without(session, placeholder, rows.op))
    for value in values:
        ref = rows.bind(value).refs[0] if isinstance(value, Column) and value.plain else None
        if ref and ref.op is not None and (side := _other_side(rows, ref.op, ref.parts[-1])) is not None:
            kept.append(Item(ref.parts[-1], Expr(ref.parts[-1], (Ref(ref.parts[-1:], op=side),))))
        else:
            dropped += ref.parts[-1:] if ref else known_texts(value)
    if kept and rows.on:  # Straight after the join, each side can keep its columns in their places.
        lost = {side.op: [item.name for item in kept if item.expr.refs[0].op != side.op] for side in rows.parents}
        if all(item.expr.refs[0].op in lost for item in kept):
            return rows.select(*(Star(op=op).without(*dropped, *names) for op, names in lost.items()))
    return rows.select(Star().without(*dropped).replacing(kept))


def _other_side(rows: Relation, op: int, name: str) -> int | None:
    """In `a.join(b, a.id == b.id).drop(b.id)`, the side whose column of that name stays."""
    while rows.parents:
        if len(rows.parents) == 1:
            rows = rows.parents[0]
            continue
        left, right = rows.parents[:2]
        own, other = (left, right) if left.op == op or not right.descends_from(op) else (right, left)
        uses = [ref for ref in rows.on.refs if ref.parts and ref.parts[-1].lower() == name.lower()] if rows.on else []
        is_compared = any(ref.op not in (None, op) and other.descends_from(ref.op or 0) for ref in uses)
        if is_compared or name.lower() in map(str.lower, rows.session.columns.names(other.op)):
            return other.op
        rows = own
    return None


def _join(rows: Relation, other: Relation, call: Call) -> Relation:
    session, on = rows.session, [*leaves(call.get(1, "on"))]
    how = session.texts.of(call.get(2, "how", default="inner")).lower().replace("_", "").removesuffix("outer")
    using = [name for name in on if isinstance(name, str) and is_known(name)]
    condition = None
    if tests := [test for test in on if isinstance(test, Column)]:
        both = replace(rows, aliases={**rows.aliases, **other.aliases})
        condition = both.condition(compose(session, interleave(tests, " AND ")))
    joined = rows.frame.join(other.frame, _JOIN_KINDS.get(how, "inner"), condition, using)
    return replace(rows.then(joined, other), on=condition)


def _union(kind: UnionKind, rows: Relation, other: Relation, call: Call, by_name: bool = False) -> Relation:
    stacked = rows.frame.union(other.frame, kind=kind, by_name=by_name)
    return replace(rows.then(stacked, other), aliases={}, parents=(rows,))


def _filter_by_subset(rows: Relation, subset: Value) -> Relation:
    return rows.filter(columns_in(rows.session, subset) or [column_named(rows.session, STAR)], "key")


def _limit(name: str, rows: Relation, call: Call) -> Relation:
    text = f"{name.upper()} {', '.join(map(rows.session.texts.of, call.values()))}"
    return rows.then(rows.frame.filter(Condition(Expr(text, at=rows.session.steps.here()), "clause")))


def _fill(function: str, subset_at: int, rows: Relation, call: Call) -> Relation:
    """`fillna` and `replace` change the columns that they name, or else any column."""
    session, value = rows.session, call.get(0, "value", "to_replace")
    if function != "coalesce" or not isinstance(value, dict):
        subset = leaves(call.get(subset_at, "subset"))
        value = {name: value for name in subset if isinstance(name, str | Model | Unknown)}
    if not value or not all(isinstance(name, str) and is_known(name) for name in value):
        return rows.select(Star().mapped("derived"))

    def fill(name: str, new: Value) -> Column:
        arguments = [column_named(session, name), *(literal(session, arg) for arg in (new, *call.args[1:subset_at]))]
        return compose(session, [f"{function}(", *interleave(arguments), ")"])

    return _with_columns(rows, [(name, fill(name, new)) for name, new in value.items()])


def _unpivot(rows: Relation, call: Call) -> Relation:
    session = rows.session
    keys, values = columns_in(session, call.get(0, "ids")), columns_in(session, call.get(1, "values"))
    label, name = map(session.texts.of, (call.get(2, "variableColumnName"), call.get(3, "valueColumnName")))
    if not values or any(UNLISTED.fullmatch(value.name) for value in values):
        rest = rows.items(values) or [Star().without(*(key.name for key in keys))]
        values = [column_named(session, STAR, rows.select(*rest).op)]
    labels = Expr(", ".join(f"'{value.name}'" for value in values), at=session.steps.here())
    stacked = rows.bind(compose(session, interleave(values), "copy", "raw"))
    return rows.select(*rows.items(keys), Item(label, labels), Item(name, stacked))


def key_columns(rows: Relation, values: Value) -> list[Column]:
    """The keys of a sort or a group. A number counts the columns from 1, and a negative one sorts downward."""

    def key(value: Value) -> Value:
        if type(value) is not int:
            return value
        names = rows.session.columns.names(rows.op)[: abs(value)]
        return names[-1] if 0 < abs(value) == len(names) and all(names) else Unknown("column")

    return columns_in(rows.session, list(map(key, leaves(values))))


TRANSFORMATIONS: dict[str, Callable[[Relation, Call], Relation]] = {
    "select": lambda rows, call: _select(rows, call.args),
    "selectExpr": _select_expressions,
    "to": lambda rows, call: _select(rows, [*names]) if (names := field_names(call.get(0, "schema"))) else rows,
    "withColumn": lambda rows, call: _with_columns(rows, [(call.get(0, "colName"), call.get(1, "col"))]),
    "withColumns": partial(_by_mapping, _with_columns),
    "withColumnRenamed": lambda rows, call: _rename(rows, [(call.get(0, "existing"), call.get(1, "new"))]),
    "withColumnsRenamed": partial(_by_mapping, _rename),
    "toDF": _rename_by_position,
    "drop": _drop,
    "alias": lambda rows, call: rows.alias(rows.session.texts.of(call.get(0, "alias"))),
    "fillna": partial(_fill, "coalesce", 1),
    "replace": partial(_fill, "replace", 2),
    "zipWithIndex": lambda rows, call: _with_columns(
        rows, [(call.get(0, "indexColName", default="index"), compose(rows.session, ["row_number()"]))]
    ),
    "dropna": lambda rows, call: _filter_by_subset(rows, call.get(2, "subset")),
    "sampleBy": lambda rows, call: rows.filter(columns_in(rows.session, call.get(0, "col")), "key"),
    **dict.fromkeys(("filter", "where"), lambda rows, call: rows.where(call.get(0, "condition"))),
    **dict.fromkeys(("orderBy", "sort"), lambda rows, call: rows.filter(key_columns(rows, call.args), "sort")),
    **dict.fromkeys(_DEDUPLICATING, lambda rows, call: _filter_by_subset(rows, call.values())),
    **dict.fromkeys(("unpivot", "melt"), _unpivot),
    **{name: partial(_limit, name) for name in ("limit", "offset", "sample")},
}
#: Their first argument is another DataFrame.
COMBINATIONS: dict[str, Callable[[Relation, Relation, Call], Relation]] = {
    **dict.fromkeys(("join", "crossJoin", "lateralJoin"), _join),
    **dict.fromkeys(("union", "unionAll"), partial(_union, "all")),
    **dict.fromkeys(("intersect", "intersectAll"), partial(_union, "intersect")),
    **dict.fromkeys(("subtract", "exceptAll"), partial(_union, "except")),
    "unionByName": partial(_union, "all", by_name=True),
}
