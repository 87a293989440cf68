"""Column expressions. Each is written down as SQL would have it, with the columns that it uses."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from lineage_widget.inputs.params import with_booleans
from lineage_widget.languages.python.contents import SCALARS, leaves
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Either, Model, Unknown, Value
from lineage_widget.libraries.core.catalog import name_parts
from lineage_widget.libraries.core.pasted import with_pasted_refs
from lineage_widget.libraries.core.session import LibraryObject, Session
from lineage_widget.libraries.pyspark.function_kinds import effect_of
from lineage_widget.model.partial_text import is_partial, placeholder
from lineage_widget.model.records import CONCEALMENT, STAR, Exposure
from lineage_widget.plan.expressions import Effect, Expr, Item, Ref
from lineage_widget.plan.values import EFFECTS

_SQL_SYMBOLS = {"==": "=", "&": "AND", "|": "OR"}
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
_SUFFIXES = {"isNull": " IS NULL", "isNotNull": " IS NOT NULL"}
_INFIXES = {"like": "LIKE", "ilike": "ILIKE", "rlike": "RLIKE", "eqNullSafe": "<=>"}
#: A formula that doubles at each step is cut short here.
_LONGEST_TEXT = 2000
_STAND_IN = re.compile(r"_each_column_(\d+)_")


class Column(LibraryObject):
    expr: Expr
    #: Its name in a `select`. A generator may give several columns.
    names: tuple[str, ...] = ()
    #: Whether it needs brackets inside another operator.
    is_compound: bool = False
    #: For `colRegex`: what the names of the columns must fit.
    pattern: str = ""

    @property
    def name(self) -> str:
        return self.names[0] if self.names else f"({self.expr.text})" if self.is_compound else self.expr.text

    @property
    def plain(self) -> Ref | None:
        """The reference, where the expression is nothing else."""
        refs = self.expr.refs
        return refs[0] if len(refs) == 1 and refs[0].effect == "copy" and refs[0].parts else None

    def attribute(self, name: str) -> Value:
        return self.item(name)

    def item(self, key: Value) -> Value:
        if isinstance(key, str) and (ref := self.plain):
            text = f"{self.expr.text}.{key}"
            expr = Expr(text, (replace(ref, parts=(*ref.parts, key), end=len(text)),), self.expr.at)
            return Column(self.session, expr, (key,))
        if found := next((item for item in self.expr.fields if item.name == key), None):
            return Column(self.session, found.expr, (found.name,))
        if isinstance(key, slice):
            return self.method("substr", Call([key.start, key.stop]))
        result = compose(self.session, [self, "[", literal(self.session, key), "]"])
        return replace(result, expr=replace(result.expr, keeps_fields=not isinstance(key, str)))

    def unary(self, symbol: str) -> Value:
        return replace(compose(self.session, ["NOT " if symbol == "~" else symbol, *_bracket(self)]), is_compound=True)

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        if symbol in ("is", "is not", "in", "not in"):
            return NOT_MODELLED if "in" in symbol else (self is other) == (symbol == "is")
        if symbol in _COMPARISONS and isinstance(other, Unknown):
            self.session.collected.watermarks.update(other.ops)
        sides = [_bracket(self), _bracket(literal(self.session, other))]
        pieces = [*sides[reflected], f" {_SQL_SYMBOLS.get(symbol, symbol)} ", *sides[not reflected]]
        return replace(compose(self.session, pieces), is_compound=True)

    def merge(self, values: Sequence[Value], forced: bool) -> Value:
        columns = [value for value in values if isinstance(value, Column)]
        return replace(compose(self.session, interleave(columns, " | ")), names=self.names) if forced else NOT_MODELLED

    def passed_to(self, function: str, call: Call) -> Value:
        """A function that is given columns, and no DataFrame, gives a column."""
        if any(isinstance(leaf, Model) and leaf.ops for leaf in leaves(call.values())):
            return NOT_MODELLED
        if function == "round":  # Python's own, whose digits are no column's name.
            return call_of(self.session, function, [literal(self.session, value) for value in call.values()])
        return call_of(self.session, function, [column(self.session, leaf) for leaf in leaves(call.values())])

    def with_direction(self, direction: str) -> "Column":
        return replace(self, expr=replace(self.expr, text=f"{self.expr.text} {direction.upper().replace('_', ' ')}"))

    def method(self, name: str, call: Call) -> Value:
        session, first = self.session, call.get(0)
        if name in ("alias", "name"):
            return replace(self, names=tuple(session.texts.of(arg) for arg in leaves(call.args)))
        if name.startswith(("asc", "desc")):
            return self.with_direction(name)
        if name in ("cast", "astype", "try_cast"):
            kind = call.get(0, "dataType")
            text = kind.path.rpartition(".")[2].partition("Type")[0] if isinstance(kind, Unknown) else ""
            result = compose(session, ["CAST(", self, f" AS {(text or session.texts.of(kind)).upper()})"])
            return replace(result, names=self.names)
        if name in ("getItem", "getField"):
            return self.item(first)
        if name in ("when", "otherwise"):
            return self.continue_case(name, call)
        if name == "over":
            clauses = first.pieces() if isinstance(first, Window) else []
            return compose(session, [self, " OVER (", *clauses, ")"], exposure="raw")
        if name == "outer":
            return unfollowed_column(session, self.expr.text, "A subquery uses a column of the query around it")
        if name == "transform":
            return session.invoke(first, self)
        values = [literal(session, arg) for arg in (leaves(call.args) if name == "isin" else call.values())]
        if name in _SUFFIXES:
            pieces: list[str | Column] = [_SUFFIXES[name]]
        elif name == "isin":
            pieces = [" IN (", *interleave(values), ")"]
        elif name in _INFIXES or name == "between":
            pieces = [f" {_INFIXES.get(name, 'BETWEEN')} ", *interleave(values, " AND ")]
        else:
            return compose(session, [f"{name}(", *interleave([self, *values]), ")"])
        return replace(compose(session, [*_bracket(self), *pieces]), is_compound=True)

    def continue_case(self, name: str, call: Call) -> "Column":
        opened = replace(self, expr=replace(self.expr, text=self.expr.text.removesuffix(" END")))
        if name == "otherwise":
            return compose(self.session, [opened, " ELSE ", literal(self.session, call.get(0, "value")), " END"])
        condition, value = (literal(self.session, part) for part in (call.get(0, "condition"), call.get(1, "value")))
        return compose(self.session, [opened, " WHEN ", condition, " THEN ", value, " END"])


class Window(LibraryObject):
    keys: tuple[Column, ...] = ()
    order: tuple[Column, ...] = ()

    def attribute(self, name: str) -> Value:
        return Unknown(name)

    def method(self, name: str, call: Call) -> Value:
        given = tuple(columns_in(self.session, call.args)) if name in ("partitionBy", "orderBy") else ()
        return replace(self, order=given) if name == "orderBy" else replace(self, keys=given or self.keys)

    def pieces(self) -> list[str | Column]:
        keys: list[str | Column] = ["PARTITION BY ", *interleave(self.keys)] if self.keys else []
        return [*keys, " ORDER BY " if keys else "ORDER BY ", *interleave(self.order)] if self.order else keys


def _bracket(column: Column) -> list[str | Column]:
    return ["(", column, ")"] if column.is_compound else [column]


def interleave(columns: Sequence[Column], separator: str = ", ") -> list[str | Column]:
    return [piece for column in columns for piece in (separator, column)][1:]


def compose(
    session: Session, pieces: Sequence[str | Column], effect: Effect = "derived", exposure: Exposure = "derived"
) -> Column:
    """Text and expressions in a row, as one expression that does this to each of their columns."""
    text, refs, aggregate = "", [], effect == "aggregate"
    for piece in pieces:
        if isinstance(piece, Column):
            aggregate = aggregate or piece.expr.aggregate
            for ref in piece.expr.refs:
                shift = len(text) if ref.end else 0
                stronger = max(ref.effect, effect, key=EFFECTS.__getitem__)
                hiding = max(ref.exposure, exposure, key=CONCEALMENT.__getitem__)
                refs.append(Ref(ref.parts, stronger, hiding, ref.op, ref.start + shift, ref.end + shift))
        text += piece if isinstance(piece, str) else piece.expr.text
    session.limits.spend(0, size=20 * (len(pieces) + len(refs)))
    if len(text) > _LONGEST_TEXT:
        text, refs = text[:_LONGEST_TEXT] + "...", list(dict.fromkeys(replace(ref, start=0, end=0) for ref in refs))
    return Column(session, Expr(text, tuple(refs), session.steps.here(), aggregate))


def column_named(session: Session, name: str, op: int | None = None) -> Column:
    """The column of this name: in the operator's output, or else in whatever DataFrame it is used on."""
    parts = tuple(name_parts(name)) if "`" in name or "." in name else (name,)
    return Column(session, Expr(name, (Ref(parts, op=op, end=len(name)),), session.steps.here()), parts[-1:])


def literal(session: Session, value: Value) -> Column:
    """A value where PySpark takes a text as it stands."""
    if isinstance(value, Column):
        return value
    if isinstance(value, Either):
        return compose(session, interleave([literal(session, option) for _, option in value.options], " | "))
    if isinstance(value, list | tuple | set):
        return compose(session, ["array(", *interleave([literal(session, leaf) for leaf in leaves(value)]), ")"])
    text = session.texts.of(value := with_booleans(value))
    if isinstance(value, str):
        quoted = "'" + text.replace("'", "''") + "'"
        return Column(session, with_pasted_refs(Expr(quoted, at=session.steps.here()), session.collected.pasted))
    if isinstance(value, SCALARS):
        text = "NULL" if value is None else text.lower()
    return Column(session, Expr(strip_serial_numbers(text), session.collected.sources(value), session.steps.here()))


def column(session: Session, value: Value) -> Column:
    """A value where PySpark takes a text as a column's name."""
    if isinstance(value, Unknown) and not value.ops:
        value = session.texts.of(value)
    if isinstance(value, str) and is_partial(UNLISTED.sub("", value)):
        cause = f"The column {value!r} is known only when the code runs"
        return replace(unfollowed_column(session, value, cause), names=(STAR,))
    return column_named(session, value) if isinstance(value, str) else literal(session, value)


def columns_in(session: Session, values: Value) -> list[Column]:
    columns = [column(session, leaf) for leaf in leaves(values) if leaf is not None]
    session.limits.spend(len(columns) // 2)
    return columns


def call_of(session: Session, function: str, arguments: Sequence[Column], opening: str = "") -> Column:
    """`function(a, b)`. An `opening` such as `count(DISTINCT ` takes the place of its name and bracket."""
    pieces: list[str | Column] = [opening or f"{function}(", *interleave(arguments), ")"]
    return compose(session, pieces, *effect_of(function, session.catalog.context.masks))


def parse_column(session: Session, value: Value, *, is_condition: bool = False) -> Column:
    """A value where PySpark takes a text as SQL."""
    if not isinstance(value, str | Unknown):
        return literal(session, value)
    text = session.texts.of(value)
    item = None if isinstance(value, Unknown) and is_partial(text) else sql_item(session, text)
    if item:
        expr = with_pasted_refs(item.expr, session.collected.pasted, is_condition=is_condition)
        return Column(session, expr, (item.name,), is_compound=" " in expr.text)
    return unfollowed_column(session, text if len(text) < 80 else "...", "An expression cannot be read as SQL")


def unfollowed_column(session: Session, text: str, cause: str) -> Column:
    unknown = Ref((STAR,), "unknown", op=session.steps.gap((), cause))
    return Column(session, Expr(strip_serial_numbers(text), (unknown,), session.steps.here()))


def sql_item(session: Session, text: str) -> Item | None:
    """One select item. A placeholder in it stands for a value, or for each of the columns that cannot be listed."""

    def restore_unlisted(name: str) -> str:
        return _STAND_IN.sub(placeholder(r"*\1"), name)

    session.limits.spend(10 + len(text) // 50)
    plain = UNLISTED.sub(lambda found: f"_each_column_{found[0][3:-1]}_", text)
    item = session.catalog.script.expression(plain, session.steps.here(), session.columns.anything)
    if item is None:
        return None
    refs = [ref for ref in item.expr.refs if not any(map(is_partial, ref.parts))]
    if plain != text:
        refs = [Ref(tuple(map(restore_unlisted, ref.parts)), ref.effect, ref.exposure) for ref in refs]
    expr = replace(item.expr, text=restore_unlisted(item.expr.text), refs=tuple(refs))
    return Item(restore_unlisted(item.name), expr)
