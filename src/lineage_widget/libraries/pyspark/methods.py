"""Each method of a DataFrame, as further operators."""

import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from lineage_widget.languages.python.budget import may_backtrack
from lineage_widget.languages.python.values import ROWS, UNLISTED, Call, Model, Unknown, Value, is_known, leaves
from lineage_widget.languages.sql.context import Temp
from lineage_widget.libraries.pandas import Table
from lineage_widget.libraries.pyspark.columns import (
    Column,
    column,
    columns_in,
    compose,
    listed,
    literal,
    named,
    parsed,
    sql_item,
)
from lineage_widget.libraries.pyspark.delta import merge_into
from lineage_widget.libraries.pyspark.frames import Frame, as_frame
from lineage_widget.libraries.pyspark.groups import Groups
from lineage_widget.libraries.pyspark.schemas import fields_of
from lineage_widget.libraries.pyspark.stars import all_but, names_of
from lineage_widget.libraries.pyspark.storage import Writer
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Alias, Filter, Join, Union
from lineage_widget.plan.selectors import Matching, NamedIn, NotNamedIn, Star, Without

_UNCHANGED = frozenset(
    """cache persist unpersist checkpoint localCheckpoint coalesce repartition repartitionByRange repartitionById hint
    withWatermark observe withMetadata sortWithinPartitions""".split()  # noqa: SIM905
)
_SHOWN = frozenset({"show", "display"})
_COLLECTED = frozenset(
    {"collect", "first", "head", "take", "tail", "toLocalIterator", "toJSON", "approxQuantile", "corr", "cov"}
)
_ABOUT = frozenset({"count", "isEmpty", "printSchema", "explain", "inputFiles", "foreach", "foreachPartition"})
_VIEWS = frozenset(
    """createOrReplaceTempView createTempView createGlobalTempView createOrReplaceGlobalTempView
    registerTempTable""".split()  # noqa: SIM905
)
_JOIN_KINDS: dict[str, Literal["inner", "left", "right", "full", "semi", "anti"]] = {
    "left": "left", "right": "right", "full": "full", "": "full", "semi": "semi", "leftsemi": "semi", "anti": "anti",
    "leftanti": "anti",
}  # fmt: skip


def frame_method(frame: Frame, name: str, call: Call) -> Value:
    session = frame.session
    if name in _UNCHANGED:
        return frame
    if name in ("limit", "offset", "sample"):
        text = f"{name.upper()} {', '.join(map(session.texts.of, call.values()))}"
        return frame.then(Filter(frame.op, (Condition(Expr(text, at=session.here()), "clause"),)))
    if name in _METHODS:
        return _METHODS[name](frame, call)
    if name in _VIEWS:
        session.hold(call.get(0, "name"), frame.op)
    elif frame.rows and name in ("collect", "toLocalIterator", "first"):
        return frame.rows[0] if name == "first" else list(frame.rows)
    elif name in _SHOWN or name in _COLLECTED:
        session.show(frame.op)
        return Unknown(name, ops=frame.ops, column=ROWS if name != "toJSON" else "")
    elif name not in _ABOUT and name != "__iter__":
        return frame.unknown(f"The DataFrame method {name!r} is not understood", call.values())
    return Unknown(name)


def is_method(name: str, is_sure: bool) -> bool:
    """Whether only a DataFrame has a method of this name. `is_sure` says that the receiver holds rows."""
    if name in _VIEWS or name in ("writeTo", "withColumn", "withColumnRenamed", "selectExpr", "unionByName"):
        return True
    return is_sure and name in ("select", "where", "toDF", "groupBy", "dropDuplicates", "alias", "union")


@dataclass(frozen=True, eq=False)
class Missing(Model):
    """`df.na`."""

    frame: Frame

    def method(self, name: str, call: Call) -> Value:
        return self.frame.method({"drop": "dropna", "fill": "fillna"}.get(name, name), call)


def _select(frame: Frame, call: Call) -> Frame:
    return frame.project(*frame.items(columns_in(frame.session, call.args)))


def _select_expressions(frame: Frame, call: Call) -> Frame:
    session = frame.session
    items: list[Item | Star] = []
    for value in leaves(call.args):
        text = session.texts.of(value).strip()
        if text.endswith(STAR) and " " not in text:
            items += frame.items([named(session, text)])
        elif isinstance(value, str) and not sql_item(session, text) and (op := _selected(frame, text)) is not None:
            items.append(Star(op=op))
        else:
            items += frame.items([parsed(session, value)])
    return frame.project(*items)


def _selected(frame: Frame, text: str) -> int | None:
    """A select item that gives several columns: `* EXCEPT (a)`, `stack(...) AS (k, v)`."""
    session = frame.session
    temps, mark, at = session.context.locals.temps, session.builder.mark(), session.here()
    temps["_frame"] = Temp("", frame.op)
    op = session.script.run(f"SELECT {text}\nFROM _frame", lines=[at.line], cell=at.cell, file=at.file, capture=True)
    del temps["_frame"]
    is_understood = session.builder.mark().warnings == mark.warnings
    session.builder.rewind(mark)
    return op if is_understood else None


def _with_columns(frame: Frame, pairs: Iterable[tuple[Value, Value]]) -> Frame:
    session = frame.session
    new = [replace(literal(session, value), names=(session.texts.of(name),)) for name, value in pairs]
    items = frame.items(new)
    for each in (item for item in items if isinstance(item, Star)):
        frame = _each_changed(frame, each)
    plain = [item for item in items if isinstance(item, Item) and item.name != STAR]
    rest = [item for item in items if isinstance(item, Item) and item.name == STAR]
    return frame.project(Star().replacing(plain), *rest) if plain or rest else frame


def _each_changed(frame: Frame, each: Star) -> Frame:
    """A loop's turn for the columns that cannot be listed. The listed ones have their own."""
    session = frame.session
    names = list(filter(None, session.columns(frame.op)))
    selectors = tuple(one for one in each.selectors if not isinstance(one, NamedIn))
    spared = {name for one in selectors if isinstance(one, Without) for (name,) in one.paths}
    if any(isinstance(one, Matching | NotNamedIn) for one in selectors) or not spared <= set(names):
        return frame.then(Union((frame.op, frame.project(Star(each.qualifier).then(*selectors)).op), by_name=True))
    rest = Star(each.qualifier).without(*names).then(*selectors)
    return frame.project(*frame.items(named(session, f"`{name}`") for name in names), rest)


def _mapping(frame: Frame, call: Call, apply: Callable[[Frame, Iterable[tuple[Value, Value]]], Frame]) -> Frame:
    given = call.get(0, "colsMap")
    if isinstance(given, dict):
        return apply(frame, given.items())
    return frame.unknown("The columns to add or rename are known only when the code runs")


def _renamed(frame: Frame, pairs: Iterable[tuple[Value, Value]]) -> Frame:
    texts = [(frame.session.texts.of(old), frame.session.texts.of(new)) for old, new in pairs]
    texts = [(old, new) for old, new in texts if old != new]
    if not is_known(texts):
        return frame.unknown("The columns to rename are known only when the code runs")
    return frame.project(Star().renamed(texts)) if texts else frame


def _to_frame(frame: Frame, call: Call) -> Frame:
    names, old = [frame.session.texts.of(one) for one in leaves(call.args)], names_of(frame.session, frame.op)
    if any(map(UNLISTED.fullmatch, names)) and len(names) == len(old):
        old = [new if UNLISTED.fullmatch(new) else name for name, new in zip(old, names, strict=True)]
        return _renamed(frame, zip(old, names, strict=True))
    if not is_known(names):
        return frame.unknown("The new names of the columns are known only when the code runs")
    return frame.then(Alias(frame.op, (), tuple(names))) if names else frame


def _drop(frame: Frame, call: Call) -> Frame:
    session, dropped, kept = frame.session, list[tuple[str, ...]](), []
    values = list(leaves(call.args))
    names = [one.name if isinstance(one, Column) else one for one in values if isinstance(one, Column | str)]
    if call.is_unsure and set(session.columns(frame.op)) - {""} <= {*names} and "" not in session.columns(frame.op):
        return frame  # A test that only a run can decide picks some of them.
    for placeholder in () if call.is_unsure else filter(UNLISTED.fullmatch, names):
        frame = frame.project(all_but(session, placeholder, frame.op, list(filter(None, session.columns(frame.op)))))
    if call.is_unsure and any(map(UNLISTED.fullmatch, names)):
        return frame
    for value in values:
        ref = frame.bound(value).refs[0] if isinstance(value, Column) and value.plain else None
        if ref and ref.op is not None and (twin := _twin(frame, ref.op, ref.parts[-1])) is not None:
            kept.append(Item(ref.parts[-1], Expr(ref.parts[-1], (Ref(ref.parts[-1:], op=twin),))))
        elif ref or (isinstance(value, str) and is_known(value)):
            dropped.append(ref.parts[-1:] if ref else (value,))
    if kept and frame.on:  # Straight after the join, each side can keep its columns in their places.
        lost = {side.op: [(item.name,) for item in kept if item.expr.refs[0].op != side.op] for side in frame.parents}
        if all(item.expr.refs[0].op in lost for item in kept):
            return frame.project(*(Star(op=op).without(*dropped, *names) for op, names in lost.items()))
    return frame.project(Star().without(*(dropped)).replacing(kept))


def _twin(frame: Frame, op: int, name: str) -> int | None:
    """In `a.join(b, a.id == b.id).drop(b.id)`, the side whose column of that name stays."""
    while frame.parents:
        if len(frame.parents) == 1:
            frame = frame.parents[0]
            continue
        left, right = frame.parents[:2]
        own, other = (left, right) if left.op == op or not right.descends_from(op) else (right, left)
        uses = (
            [ref for ref in frame.on.refs if ref.parts[-1:] and ref.parts[-1].lower() == name.lower()]
            if frame.on
            else []
        )
        is_compared = any(ref.op not in (None, op) and other.descends_from(ref.op or 0) for ref in uses)
        if is_compared or name.lower() in map(str.lower, frame.session.columns(other.op)):
            return other.op
        frame = own
    return None


def _join(frame: Frame, call: Call) -> Frame:
    session = frame.session
    other, on = as_frame(session, call.get(0, "other")), [*leaves(call.get(1, "on"))]
    how = session.texts.of(call.get(2, "how", default="inner")).lower().replace("_", "").removesuffix("outer")
    kind = _JOIN_KINDS.get(how, "inner")
    using = tuple(one for one in on if isinstance(one, str) and is_known(one))
    tests = [one for one in on if isinstance(one, Column)]
    condition = None
    if tests:
        both = replace(frame, aliases={**frame.aliases, **other.aliases})
        condition = both.conditions([compose(session, listed(tests, " AND "))], "predicate")[0].expr
    return replace(frame.then(Join(frame.op, other.op, kind, condition, using), other), on=condition)


def _stacked(kind: Literal["all", "intersect", "except"], by_name: bool = False) -> Callable[[Frame, Call], Frame]:
    def stack(frame: Frame, call: Call) -> Frame:
        other = as_frame(frame.session, call.get(0, "other"))
        return replace(frame.then(Union((frame.op, other.op), kind, by_name), other), aliases={}, parents=(frame,))

    return stack


def _alias(frame: Frame, call: Call) -> Frame:
    name = frame.session.texts.of(call.get(0, "alias"))
    result = frame.then(Alias(frame.op, (name,)))
    return replace(result, aliases={name.lower(): result.op})


def _subset(frame: Frame, value: Value) -> list[Column]:
    return columns_in(frame.session, value) or [named(frame.session, STAR)]


def _fill(frame: Frame, call: Call, name: str, position: int) -> Frame:
    """`fillna` and `replace` change the columns that they name, or else any column."""
    session, value = frame.session, call.get(0, "value", "to_replace")
    subset = call.get(position, "subset")
    if name == "coalesce" and isinstance(value, dict):
        pairs = list(value.items())
    else:
        pairs = [(one, value) for one in leaves(subset) if one is not None]
    if not pairs or not all(isinstance(key, str) and is_known(key) for key, _ in pairs):
        return frame.project(Star().mapped("derived"))
    rest = call.args[1:position]
    changes = [(key, [named(session, key), *(literal(session, one) for one in (new, *rest))]) for key, new in pairs]
    return _with_columns(frame, [(key, compose(session, [f"{name}(", *listed(parts), ")"])) for key, parts in changes])


def _unpivot(frame: Frame, call: Call) -> Frame:
    session = frame.session
    keys, values = columns_in(session, call.get(0, "ids")), columns_in(session, call.get(1, "values"))
    label, value = (
        session.texts.of(one) for one in (call.get(2, "variableColumnName"), call.get(3, "valueColumnName"))
    )
    if not values or any(UNLISTED.fullmatch(one.name) for one in values):
        rest = frame.items(values) or [Star().without(*((key.name,) for key in keys))]
        values = [named(session, STAR, frame.project(*rest).op)]
    labels = Expr(", ".join(f"'{one.name}'" for one in values), at=session.here())
    stacked = frame.bound(compose(session, listed(values), "copy", "raw"))
    return frame.project(*frame.items(keys), Item(label, labels), Item(value, stacked))


def _to_schema(frame: Frame, call: Call) -> Frame:
    names = [one.name for one in fields_of(call.get(0, "schema"))]
    return _select(frame, Call([names])) if names else frame


def _matching(frame: Frame, call: Call) -> Column:
    pattern = f"^(?:{frame.session.texts.of(call.get(0, 'colName')).strip('`')})$"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            re.compile(pattern)
    except (re.error, OverflowError, Warning):  # Java's patterns differ a little from Python's.
        pattern = ""
    if not pattern or may_backtrack(pattern[4:-2], 40):
        return column(frame.session, Unknown("pattern"))
    return replace(named(frame.session, STAR), pattern=pattern)


def _sort(frame: Frame, call: Call) -> Frame:
    return frame.keyed(_keys(frame, call.args), "sort")


def _keys(frame: Frame, values: Value) -> list[Column]:
    """A number counts the columns from 1, and a negative one sorts downward."""

    def key(value: Value) -> Value:
        if type(value) is not int:
            return value
        names = frame.session.columns(frame.op)[: abs(value)]
        return names[-1] if 0 < abs(value) == len(names) and all(names) else Unknown("column")

    return columns_in(frame.session, list(map(key, leaves(values))))


def _subquery(frame: Frame, parts: tuple[str, ...]) -> Column:
    return Column(
        frame.session, Expr("(subquery)", (Ref(parts, "derived", "derived", frame.op),), frame.session.here())
    )


def _deduplicate(frame: Frame, call: Call) -> Frame:
    return frame.keyed(_subset(frame, call.values()), "key")


def _filter(frame: Frame, call: Call) -> Frame:
    return frame.keyed([parsed(frame.session, call.get(0, "condition"), is_condition=True)], "predicate")


_METHODS: dict[str, Callable[[Frame, Call], Value]] = {
    "select": _select,
    "selectExpr": _select_expressions,
    "withColumn": lambda frame, call: _with_columns(frame, [(call.get(0, "colName"), call.get(1, "col"))]),
    "withColumns": lambda frame, call: _mapping(frame, call, _with_columns),
    "withColumnRenamed": lambda frame, call: _renamed(frame, [(call.get(0, "existing"), call.get(1, "new"))]),
    "withColumnsRenamed": lambda frame, call: _mapping(frame, call, _renamed),
    "toDF": _to_frame,
    "to": _to_schema,
    "drop": _drop,
    "alias": _alias,
    "transform": lambda frame, call: frame.session.invoke(
        call.get(0, "func"), Call([frame, *call.args[1:]], {k: v for k, v in call.kwargs.items() if k != "func"})
    ),
    "unionByName": _stacked("all", by_name=True),
    "dropna": lambda frame, call: frame.keyed(_subset(frame, call.get(2, "subset")), "key"),
    "fillna": lambda frame, call: _fill(frame, call, "coalesce", 1),
    "replace": lambda frame, call: _fill(frame, call, "replace", 2),
    "randomSplit": lambda frame, call: [frame for _ in leaves(call.get(0, "weights"))],
    **dict.fromkeys(("filter", "where"), _filter),
    **dict.fromkeys(("join", "crossJoin", "lateralJoin"), _join),
    **dict.fromkeys(("union", "unionAll"), _stacked("all")),
    **dict.fromkeys(("intersect", "intersectAll"), _stacked("intersect")),
    **dict.fromkeys(("subtract", "exceptAll"), _stacked("except")),
    **dict.fromkeys(("orderBy", "sort"), _sort),
    **dict.fromkeys(("unpivot", "melt"), _unpivot),
    **dict.fromkeys(("distinct", "dropDuplicates", "drop_duplicates", "dropDuplicatesWithinWatermark"), _deduplicate),
    **dict.fromkeys(
        ("groupBy", "groupby", "rollup", "cube"),
        lambda frame, call: Groups(frame, _keys(frame, call.args)),
    ),
    "groupingSets": lambda frame, call: Groups(frame, _keys(frame, call.args[1:])),
    "sampleBy": lambda frame, call: frame.keyed(columns_in(frame.session, call.get(0, "col")), "key"),
    "scalar": lambda frame, call: _subquery(frame, (STAR,)),
    "exists": lambda frame, call: _subquery(frame, ()),
    "metadataColumn": lambda frame, call: column(frame.session, call.get(0, "colName")),
    "zipWithIndex": lambda frame, call: _with_columns(
        frame, [(call.get(0, "indexColName", default="index"), compose(frame.session, ["row_number()"]))]
    ),
    **dict.fromkeys(("toPandas", "pandas_api", "toArrow"), lambda frame, call: Table(frame.session, frame.op)),
    "agg": lambda frame, call: Groups(frame, []).method("agg", call),
    "colRegex": _matching,
    "na": lambda frame, call: Missing(frame),
    "stat": lambda frame, call: frame,
    "write": lambda frame, call: Writer(frame.session, {}, frame.op),
    "writeTo": lambda frame, call: Writer(frame.session, {"name": call.get(0, "table")}, frame.op),
    "writeStream": lambda frame, call: Writer(frame.session, {}, frame.op, is_stream=True),
    "mergeInto": merge_into,
}
