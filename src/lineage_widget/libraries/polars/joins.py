"""Putting frames together: joins, `update` and `concat`."""

from collections.abc import Sequence
from functools import reduce

from lineage_widget.languages.python.values import Call, Value
from lineage_widget.libraries.core.frames.naming import name_of
from lineage_widget.libraries.core.frames.sheet import Affix, Sheet, gap_term
from lineage_widget.libraries.core.frames.values import Stream, sheet_of
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.terms import Term, compose, either, function_of, keys_match, listed
from lineage_widget.libraries.polars.expressions import Output, predicate, whole
from lineage_widget.libraries.polars.objects import Data, DataFrame, Series, evaluate, handles, terms_of
from lineage_widget.model.records import STAR
from lineage_widget.plan.operators import JoinKind
from lineage_widget.plan.selectors import Star

_KINDS: dict[str, JoinKind] = {
    "left": "left",
    "right": "right",
    "full": "full",
    "outer": "full",
    "outer_coalesce": "full",
    "semi": "semi",
    "anti": "anti",
}
_Keys = Sequence[Output]


def _side_by_side(left: Sheet, right: Sheet, kind: JoinKind, on: Term | None, suffix: Value) -> Sheet:
    """A column of the right gets a suffix where the left has its name too."""
    text = name_of(left.session, suffix or "_right") or STAR
    renamed = right.rename({name: name + text for name in right.columns if name in left.columns and name != STAR})
    if left.rest or right.rest:
        renamed = renamed.but(affixes=(*renamed.affixes, Affix("", text, right)))
    if renamed.rest:
        renamed = renamed.but(rest=renamed.rest.select(Star().suffixed_if_in(left.frame().op, text)))
    return left.joined(renamed, kind, on)


def _is_plain(sheet: Sheet, key: Output) -> bool:
    return sheet.may_have(key.name) and key.term.refs == sheet.column(key.name).refs


def _with_keys(sheet: Sheet, keys: _Keys) -> Sheet:
    """A key is there even where the columns cannot be listed."""
    return sheet.with_columns((key.name, key.term) for key in keys if sheet.rest and _is_plain(sheet, key))


def join(left: Sheet, right: Sheet, kind: JoinKind, keys: tuple[_Keys, _Keys], suffix: Value, merges: bool) -> Sheet:
    """Where it `merges` them, two keys that are plain columns become one."""
    on = keys_match(*([*map(whole, side)] for side in keys))
    if kind in ("semi", "anti"):
        return left.joined(right.bare(), kind, on)
    pairs = list(zip(*keys, strict=False))
    pairs = pairs if merges and all(_is_plain(left, own) and _is_plain(right, other) for own, other in pairs) else []
    left, right = _with_keys(left, keys[0]), _with_keys(right, keys[1])
    if kind == "right":
        return _side_by_side(left.drop(own.name for own, _ in pairs), right, kind, on, suffix)
    result = _side_by_side(left, right.drop(other.name for _, other in pairs), kind, on, suffix)
    return result.with_columns((own.name, either([own.term, other.term])) for own, other in pairs if kind == "full")


def _keys(left: Sheet, right: Sheet, call: Call, both: Value, *names: str) -> tuple[_Keys, _Keys]:
    given = (call.kwargs.get(name) if call.kwargs.get(name) is not None else both for name in names)
    first, second = ([] if own is None else evaluate(side, own) for side, own in zip((left, right), given, strict=True))
    return first, second


@handles("join")
def _join(frame: DataFrame, name: str, call: Call) -> Value:
    left, right = frame.sheet, sheet_of(frame.session, call.get(0, "other"))
    how, merges = frame.session.texts.of(call.get(2, "how")), call.kwargs.get("coalesce")
    keys = _keys(left, right, call, call.get(1, "on"), "left_on", "right_on")
    merges = how not in ("full", "outer") if merges is None else merges
    return frame.of(join(left, right, _KINDS.get(how, "inner"), keys, call.kwargs.get("suffix"), bool(merges)))


@handles("join_asof")
def _join_asof(frame: DataFrame, name: str, call: Call) -> Value:
    left, right = frame.sheet, sheet_of(frame.session, call.get(0, "other"))
    near = _keys(left, right, call, call.kwargs.get("on"), "left_on", "right_on")
    equal = _keys(left, right, call, call.kwargs.get("by"), "by_left", "by_right")
    tests = [
        keys_match(*([*map(whole, side)] for side in equal)),
        function_of("asof", map(whole, [*near[0], *near[1]])),
    ]
    is_merged = call.kwargs.get("coalesce") is not False
    shared = [own.name for own, other in zip(*near, strict=False) if own.name == other.name and is_merged]
    kept = right.drop([*shared, *(key.name for key in equal[1])])
    on = compose(listed(filter(None, tests), " and "))
    return frame.of(_side_by_side(left, kept, "left", on, call.kwargs.get("suffix")))


@handles("join_where")
def _join_where(frame: DataFrame, name: str, call: Call) -> Value:
    kind = _KINDS.get(frame.session.texts.of(call.kwargs.get("how")), "inner")
    both = _side_by_side(frame.sheet, sheet_of(frame.session, call.first), kind, None, call.kwargs.get("suffix"))
    [mask] = terms_of(both, predicate(frame.session, Call(call.args[1:])))
    return frame.of(frame.sheet.but(rows=both.where(mask).rows) if kind in ("semi", "anti") else both.where(mask))


@handles("update")
def _update(frame: DataFrame, name: str, call: Call) -> Value:
    left, right = frame.sheet, sheet_of(frame.session, call.get(0, "other"))
    kind = _KINDS.get(frame.session.texts.of(call.get(2, "how", default="left")), "inner")
    keys = _keys(left, right, call, call.get(1, "on"), "left_on", "right_on")
    result = left.joined(right.bare(), kind, keys_match(*([*map(whole, side)] for side in keys)))
    new = right.drop(key.name for key in keys[1])
    shared = [own for own in {**left.columns, **new.columns} if left.may_have(own) and new.may_have(own)]
    pairs = [(own, left.column(own), new.column(own)) for own in shared]
    pairs += [(own.name, own.term, other.term) for own, other in zip(*keys, strict=False) if kind == "full"]
    result = result.with_columns((own, function_of("coalesce", terms[::-1], exposure="raw")) for own, *terms in pairs)
    if left.rest and new.rest:
        others = gap_term(frame.session, "The columns that `update` changes cannot be listed", name, new.across())
        result = result.with_columns([(result.placeholder, result.column(result.placeholder).using(others))])
    return frame.of(result)


def _beside(left: Sheet, right: Sheet) -> Sheet:
    """Rows are matched by their positions."""
    if left.rows.history & right.rows.history or right.rows.is_blank:
        return left.beside(right).adopt(Term("", rows=(right.rows,)))[0]
    return (
        right.but(columns={}, rest=None).beside(left).beside(right)
        if left.rows.is_blank
        else left.joined(right, "full", None)
    )


def _aligned(sheets: list[Sheet], how: str) -> Sheet:
    """A join on the columns that all have."""
    shared: list[Value] = [name for name in sheets[0].columns if all(name in sheet.columns for sheet in sheets)]
    kind = _KINDS.get(how.removeprefix("align").lstrip("_") or "full", "inner")

    def add(left: Sheet, right: Sheet) -> Sheet:
        return join(left, right, kind, (evaluate(left, shared), evaluate(right, shared)), None, merges=True)

    result = reduce(add, sheets)
    if not any(sheet.rest for sheet in sheets):
        return result
    return result.decided_by(
        [gap_term(result.session, "Frames are aligned on columns that cannot be listed", "concat")]
    )


def concat(session: Session, given: Value, how: str) -> Value:
    parts = [given.sample] if isinstance(given, Stream) else session.operations.iterate(given)
    parts = [given] if isinstance(given, Data) else [part for part in parts if part is not None]
    first, *others = sheets = [sheet_of(session, part) for part in parts] or [Sheet.empty(session)]
    if parts and all(isinstance(part, Series) for part in parts):
        name = next(iter(first.columns), STAR)
        return Series.of(first.stacked(*(sheet.only(name, sheet.across()) for sheet in others)))
    if how.startswith("horizontal"):
        return DataFrame.of(reduce(_beside, sheets))
    return DataFrame.of(_aligned(sheets, how) if how.startswith("align") else first.stacked(*others))


@handles("vstack extend hstack merge_sorted")
@handles("append extend", Series)
def _stack(frame: Data, name: str, call: Call) -> Value:
    given = call.get(0, "other", "columns")
    parts: list[Value] = [frame, *given] if isinstance(given, list) else [frame, given]
    sheet = sheet_of(frame.session, concat(frame.session, parts, "horizontal" if name == "hstack" else "vertical"))
    if name == "merge_sorted":
        return frame.of(sheet.decided_by(terms_of(sheet, call.get(1, "key")), "sort"))
    if name in ("append", "extend") or call.kwargs.get("in_place"):
        frame.become(sheet)
        return frame
    return frame.of(sheet)
