"""Column expressions. Each is written down as SQL would have it, with the columns that it uses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from msgspec.structs import replace as changed

from lineage_widget.inputs.params import with_booleans
from lineage_widget.languages.python.texts import unnumbered
from lineage_widget.languages.python.values import (
    SCALARS,
    UNLISTED,
    Call,
    Either,
    Model,
    Unknown,
    Value,
    leaves,
)
from lineage_widget.libraries.pasted import fed
from lineage_widget.libraries.session import Session, name_parts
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


@dataclass(frozen=True, eq=False)
class Column(Model):
    session: Session = field(repr=False)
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
            expr = Expr(text, (changed(ref, parts=(*ref.parts, key), end=len(text)),), self.expr.at)
            return Column(self.session, expr, (key,))
        if found := next((item for item in self.expr.fields if item.name == key), None):
            return Column(self.session, found.expr, (key,))
        if isinstance(key, slice):
            return self.method("substr", Call([key.start, key.stop]))
        result = compose(self.session, [self, "[", literal(self.session, key), "]"])
        return replace(result, expr=changed(result.expr, keeps_fields=not isinstance(key, str)))

    def operate(self, symbol: str, other: Value, reflected: bool) -> Value:
        if symbol in ("is", "is not", "in", "not in"):
            return NotImplemented if "in" in symbol else (self is other) == (symbol == "is")
        if other is NotImplemented:
            pieces: list[str | Column] = ["NOT " if symbol == "~" else symbol, *_enclosed(self)]
        else:
            if symbol in _COMPARISONS and isinstance(other, Unknown):
                self.session.watermarks.update(other.ops)
            sides = [_enclosed(self), _enclosed(literal(self.session, other))]
            pieces = [*sides[reflected], f" {_SQL_SYMBOLS.get(symbol, symbol)} ", *sides[not reflected]]
        return replace(compose(self.session, pieces), is_compound=True)

    def method(self, name: str, call: Call) -> Value:
        session, first = self.session, call.get(0)
        if name in ("alias", "name"):
            return replace(self, names=tuple(session.texts.of(one) for one in leaves(call.args)))
        if name.startswith(("asc", "desc")):
            return replace(self, expr=changed(self.expr, text=f"{self.expr.text} {name.upper().replace('_', ' ')}"))
        if name in ("cast", "astype", "try_cast"):
            kind = call.get(0, "dataType")
            text = kind.path.rpartition(".")[2].partition("Type")[0] if isinstance(kind, Unknown) else ""
            result = compose(session, ["CAST(", self, f" AS {(text or session.texts.of(kind)).upper()})"])
            return replace(result, names=self.names)
        if name in ("getItem", "getField"):
            return self.item(first)
        if name in ("when", "otherwise"):
            return self._case(name, call)
        if name == "over":
            clauses = first.pieces() if isinstance(first, Window) else []
            return compose(session, [self, " OVER (", *clauses, ")"], exposure="raw")
        if name == "outer":
            return unfollowed(session, self.expr.text, "A subquery uses a column of the query around it")
        if name == "transform":
            return session.invoke(first, Call([self]))
        if name == "__iter__":
            return NotImplemented
        values = [literal(session, one) for one in (leaves(call.args) if name == "isin" else call.values())]
        if name in _SUFFIXES:
            pieces: list[str | Column] = [_SUFFIXES[name]]
        elif name == "isin":
            pieces = [" IN (", *listed(values), ")"]
        elif name in _INFIXES or name == "between":
            pieces = [f" {_INFIXES.get(name, 'BETWEEN')} ", *listed(values, " AND ")]
        else:
            return compose(session, [f"{name}(", *listed([self, *values]), ")"])
        return replace(compose(session, [*_enclosed(self), *pieces]), is_compound=True)

    def _case(self, name: str, call: Call) -> "Column":
        opened = replace(self, expr=changed(self.expr, text=self.expr.text.removesuffix(" END")))
        if name == "when":
            return case(self.session, opened, call)
        return compose(self.session, [opened, " ELSE ", literal(self.session, call.get(0, "value")), " END"])


@dataclass(frozen=True, eq=False)
class Window(Model):
    session: Session = field(repr=False)
    keys: tuple[Column, ...] = ()
    order: tuple[Column, ...] = ()

    def attribute(self, name: str) -> Value:
        return Unknown(name)

    def method(self, name: str, call: Call) -> Value:
        given = tuple(columns_in(self.session, call.args)) if name in ("partitionBy", "orderBy") else ()
        return replace(self, order=given) if name == "orderBy" else replace(self, keys=given or self.keys)

    def pieces(self) -> list[str | Column]:
        keys: list[str | Column] = ["PARTITION BY ", *listed(self.keys)] if self.keys else []
        return [*keys, " ORDER BY " if keys else "ORDER BY ", *listed(self.order)] if self.order else keys


def _enclosed(column: Column) -> list[str | Column]:
    return ["(", column, ")"] if column.is_compound else [column]


def listed(columns: Sequence[Column], separator: str = ", ") -> list[str | Column]:
    pieces: list[str | Column] = []
    for one in columns:
        pieces += [separator, one]
    return pieces[1:]


def case(session: Session, start: str | Column, call: Call) -> Column:
    condition, value = call.get(0, "condition"), call.get(1, "value")
    return compose(session, [start, " WHEN ", literal(session, condition), " THEN ", literal(session, value), " END"])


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
    if len(text) > _LONGEST_TEXT:
        text, refs = text[:_LONGEST_TEXT] + "...", list(dict.fromkeys(changed(ref, start=0, end=0) for ref in refs))
    return Column(session, Expr(text, tuple(refs), session.here(), aggregate))


def named(session: Session, name: str, op: int | None = None) -> Column:
    """The column of this name: in the operator's output, or else in whatever DataFrame it is used on."""
    parts = tuple(name_parts(name)) if "`" in name or "." in name else (name,)
    return Column(session, Expr(name, (Ref(parts, op=op, end=len(name)),), session.here()), parts[-1:])


def literal(session: Session, value: Value) -> Column:
    """A value where PySpark takes a text as it stands."""
    if isinstance(value, Column):
        return value
    if isinstance(value, Either):
        return compose(session, listed([literal(session, one) for _, one in value.options], " | "))
    if isinstance(value, list | tuple | set):
        return compose(session, ["array(", *listed([literal(session, one) for one in leaves(value)]), ")"])
    text = session.texts.of(value := with_booleans(value))
    if isinstance(value, str):
        quoted = "'" + text.replace("'", "''") + "'"
        return Column(session, fed(Expr(quoted, at=session.here()), session.pasted))
    if isinstance(value, SCALARS):
        text = "NULL" if value is None else text.lower()
    return Column(session, Expr(unnumbered(text), session.sources(value), session.here()))


def column(session: Session, value: Value) -> Column:
    """A value where PySpark takes a text as a column's name."""
    if isinstance(value, Unknown) and not value.ops:
        text = session.texts.of(value)
        if "${" not in text:
            return named(session, text)
        value = text
    if isinstance(value, str) and "${" in UNLISTED.sub("", value):
        return replace(
            unfollowed(session, value, f"The column {value!r} is known only when the code runs"), names=(STAR,)
        )
    return named(session, value) if isinstance(value, str) else literal(session, value)


def columns_in(session: Session, values: Value) -> list[Column]:
    return [column(session, one) for one in leaves(values) if one is not None]


def parsed(session: Session, value: Value, *, is_condition: bool = False) -> Column:
    """A value where PySpark takes a text as SQL."""
    if isinstance(value, Column) or not isinstance(value, str | Unknown):
        return literal(session, value)
    text = session.texts.of(value)
    item = None if isinstance(value, Unknown) and "${" in text else sql_item(session, text)
    if item:
        expr = fed(item.expr, session.pasted, is_condition=is_condition)
        return Column(session, expr, (item.name,), is_compound=" " in expr.text)
    return unfollowed(session, text if len(text) < 80 else "...", "An expression cannot be read as SQL")


def unfollowed(session: Session, text: str, cause: str) -> Column:
    return Column(
        session, Expr(unnumbered(text), (Ref((STAR,), "unknown", op=session.gap((), cause)),), session.here())
    )


def sql_item(session: Session, text: str) -> Item | None:
    """One select item. A placeholder in it stands for a value, or for each of the columns that cannot be listed."""

    def restored(name: str) -> str:
        return _STAND_IN.sub(r"${*\1}", name)

    session.step(10 + len(text) // 50)
    plain = UNLISTED.sub(lambda found: f"_each_column_{found[0][3:-1]}_", text)
    item = session.script.expression(plain, session.here(), session.anything)
    if item is None:
        return None
    refs = [ref for ref in item.expr.refs if not any("${" in part for part in ref.parts)]
    if plain != text:
        refs = [Ref(tuple(map(restored, ref.parts)), ref.effect, ref.exposure) for ref in refs]
    return Item(restored(item.name), changed(item.expr, text=restored(item.expr.text), refs=tuple(refs)))
