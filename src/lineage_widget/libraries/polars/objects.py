"""Frames and series, and the table in which the other modules register their methods."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Method, Model, Unknown, Value
from lineage_widget.libraries import data_signs
from lineage_widget.libraries.core.frames.control import known_rows
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Columnar
from lineage_widget.libraries.core.terms import Term, either
from lineage_widget.libraries.numpy import builtin_of_values
from lineage_widget.libraries.polars.expressions import NAMESPACES, Context, Expr, Output, columns_in, source, whole
from lineage_widget.libraries.polars.methods import AGGREGATING
from lineage_widget.libraries.polars.structs import python_value

#: A series without a name has an empty one, which no column of the graph can have.
UNNAMED = "column_0"
Handler = Callable[[Any, str, Call], Value]
_Handler = TypeVar("_Handler", bound=Handler)
#: By class and name. An attribute's name has a dot in front.
HANDLERS: dict[tuple[type, str], Handler] = {}
_GIVING_SERIES = ("mode", "implode", "unique_counts", "hist")


class Data(Columnar):
    """A frame or a series. Its sheet has keys only inside `map_groups`, where they are those of the group."""

    def run(self, name: str, *args: Value, **kwargs: Value) -> Value:
        return self.method(name, Call([*args], kwargs))

    def attribute(self, name: str) -> Value:
        found = HANDLERS.get((type(self), f".{name}"))
        return found(self, name, Call()) if found else Method(self, name)

    def item(self, key: Value) -> Value:
        return self.run("__getitem__", key)

    def builtin(self, name: str, call: Call) -> Value:
        kinds = [own.path for own in leaves(call.get(1)) if isinstance(own, Unknown)] if name == "isinstance" else []
        if kinds and not any(path.startswith("polars.") or not path for path in kinds):
            return False
        if kinds and all(path.startswith("polars.") for path in kinds):
            fitting = {path.rpartition(".")[2] for path in kinds} & ({"Series"} if self.is_flat else _FRAMES)
            return bool(fitting) and (self.is_flat or fitting == _FRAMES or Unknown())
        return builtin_of_values(self, name, call) if self.is_flat or name == "len" else NOT_MODELLED

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        return NOT_MODELLED if isinstance(other, Expr) else super().binary(symbol, other, reflected)


_FRAMES = {"DataFrame", "LazyFrame"}


class DataFrame(Data):
    """Eager or lazy."""

    rank = 4

    def method(self, name: str, call: Call) -> Value:
        if (rows := known_rows(self, name, call)) is not NOT_MODELLED:
            return rows
        return HANDLERS.get((DataFrame, name), DataFrame.unknown)(self, name, call)

    def unknown(self, name: str, call: Call) -> Value:
        if data_signs.stores(name, connects=False):
            return NOT_MODELLED
        why = f"The method {name!r} of a DataFrame is not understood"
        return self.of(Sheet.of(self.session, self.session.steps.gap(ops_in([self, *call.values()]), why, name)))

    def attribute(self, name: str) -> Value:
        is_known = {(DataFrame, name), (DataFrame, f".{name}")} & HANDLERS.keys()
        return super().attribute(name) if is_known else self.unknown(name, Call())

    def series(self, name: str) -> "Series":
        return Series.of(self.sheet.only(name, self.sheet.column(name)))

    def items(self) -> list[Value]:
        return [*map(self.series, self.sheet.all_names())]

    def assign(self, key: Value, value: Value) -> None:
        self.run("__setitem__", key, value)

    def part_for(self, name: str, position: int | None) -> Term:
        sheet = self.sheet
        if position is not None and sheet.is_fixed and position < len(sheet.columns):
            name = list(sheet.columns)[position]
        return sheet.column(name) if sheet.may_have(name) else self.term

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        if symbol in ("in", "not in"):
            return self.session.operations.binary(symbol, other, names_of(self.sheet)) if reflected else NOT_MODELLED
        return super().binary(symbol, other, reflected)


class Series(Data):
    """It has the methods of an expression."""

    is_flat = True
    rank = 1

    @property
    def name(self) -> str:
        return next(iter(self.sheet.columns), UNNAMED)

    @property
    def expr(self) -> Expr:
        output = Output(self.name, self.term, self.name)
        return source(self.session, lambda _: output)

    def attribute(self, name: str) -> Value:
        return Namespace(self, name) if name in NAMESPACES - {"name"} else super().attribute(name)

    def method(self, name: str, call: Call) -> Value:
        if name == "to_list" and (rows := known_rows(self, name, call)) is not NOT_MODELLED:
            return rows
        if found := HANDLERS.get((Series, name)):
            return found(self, name, call)
        result = self.evaluate(self.expr.method(name, call))
        is_single = name in AGGREGATING and name not in _GIVING_SERIES and isinstance(result, Series)
        return result.each() if is_single else result  # type: ignore[union-attr]

    def evaluate(self, value: Value) -> Value:
        if not isinstance(value, Expr):
            return value
        sheet = select(self.sheet, value)
        return (Series if len(sheet.columns) == 1 else DataFrame).of(sheet)

    def each(self) -> Value:
        return python_value(self.session, self.term, self.name)

    def assign(self, key: Value, value: Value) -> None:
        self.run("scatter", key, value)


class Namespace(Model):
    """`series.str`."""

    series: Series
    name: str

    @property
    def ops(self) -> tuple[int, ...]:
        return self.series.ops

    def method(self, name: str, call: Call) -> Value:
        result = self.series.evaluate(self.series.expr.method(f"{self.name}.{name}", call))
        return DataFrame.of(result.sheet) if name == "unnest" and isinstance(result, Series) else result

    def item(self, key: Value) -> Value:
        return self.method("field" if self.name == "struct" else "get", Call([key]))


def handles(names: str | Iterable[str], *kinds: type[Data]) -> Callable[[_Handler], _Handler]:
    """Register the function for these methods, of frames unless `kinds` says otherwise."""

    def register(handler: _Handler) -> _Handler:
        for name in names.split() if isinstance(names, str) else names:
            HANDLERS.update({(kind, name): handler for kind in kinds or [DataFrame]})
        return handler

    return register


def names_of(sheet: Sheet) -> list[Value]:
    names: list[Value] = [*sheet.all_names()]
    if sheet.doubts.keys() & sheet.columns.keys():
        sheet.session.python.state.branches.mark_uncertain(names)
    return names


def evaluate(sheet: Sheet, value: Value, hidden: Iterable[str] = ()) -> list[Output]:
    """The columns that names and expressions give. Those to which the order of the rows matters get its keys."""
    outputs = columns_in(sheet.session, value).outputs(Context(sheet, frozenset(hidden)))
    keys = [key.term for key in sheet.keys]
    is_one_row = all(ref.effect == "aggregate" for output in outputs for ref in output.term.refs)
    results = []
    for output in outputs:
        term = output.term.given(sheet.rows.order) if output.is_ordered else output.term
        is_window = (output.is_ordered or term.is_aggregate) and not is_one_row
        results.append(output.then(term.given(keys) if is_window else term))
    return results


def terms_of(sheet: Sheet, value: Value) -> list[Term]:
    """The keys or conditions that an argument gives. None gives none."""
    return [] if value is None else [*map(whole, evaluate(sheet, value))]


def put(sheet: Sheet, outputs: Sequence[Output]) -> Sheet:
    """Each output takes the place of its namesake, or is added at the end."""
    result, doubts, plain = sheet, dict(sheet.doubts), []
    for output in outputs:
        name, term, doubt = output.name, output.term, output.doubt
        is_unlisted = UNLISTED.search(name)
        if is_unlisted and is_unlisted[0] != name:
            renamed = sheet.bare().with_columns([(is_unlisted[0], term)])
            result = result.beside(renamed.affixed(name[: is_unlisted.start()], name[is_unlisted.end() :]))
            continue
        if doubt and (name in sheet.columns or (is_unlisted and sheet.rest)):
            # Where it comes from itself alone, it does so whether or not it is picked.
            is_own = len(term.sources) == 1 if is_unlisted else term.sources == sheet.column(name).sources
            term = term if is_unlisted else either([term, sheet.column(name)]).typed(sheet.columns[name].kind)
            term = term if is_own else term.using(doubt)
        elif doubt and is_unlisted:
            term = term.using(doubt)
        elif doubt and doubt.refs:
            doubts[name] = doubt
        elif not doubt:
            doubts.pop(name, None)
        plain.append((name, term))
    return result.with_columns(plain).but(doubts=doubts)


def select(sheet: Sheet, value: Value) -> Sheet:
    return put(sheet.bare(), evaluate(sheet, value))
