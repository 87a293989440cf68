"""A DataFrame: the operator that gives its rows, and how expressions bind to it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace as changed

from lineage_widget.languages.python.texts import unnumbered
from lineage_widget.languages.python.values import UNLISTED, Call, Model, Unknown, Value, is_known, ops_in
from lineage_widget.libraries.pyspark.columns import Column, column, named, unfollowed
from lineage_widget.libraries.pyspark.schemas import Field, Schema
from lineage_widget.libraries.pyspark.stars import names_of, picked, without_missing
from lineage_widget.libraries.session import Session
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Filter, Operator, Project
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.values import EFFECTS

FILE_METADATA = "_metadata"


@dataclass(frozen=True, eq=False)
class Frame(Model):
    session: Session = field(repr=False)
    op: int
    #: The rows that each lower-cased alias stands for. Spark lets one outlive later steps, which SQL does not.
    aliases: Mapping[str, int] = field(default_factory=dict)
    #: The operators that it starts from.
    roots: frozenset[int] = frozenset()
    #: The DataFrames that it was made from, and the condition if that was by a join.
    parents: "tuple[Frame, ...]" = field(default=(), repr=False)
    on: Expr | None = None
    #: Its rows, where the code lists them.
    rows: tuple[Value, ...] | None = None

    @property
    def ops(self) -> tuple[int, ...]:
        return (self.op,)

    def then(self, operator: Operator | int, *others: "Frame") -> "Frame":
        op = operator if isinstance(operator, int) else self.session.add(operator)
        parents = (self, *others)
        roots = frozenset(root for one in parents for root in one.roots or one.ops)
        aliases = {key: rows for one in parents for key, rows in one.aliases.items()}
        return Frame(self.session, op, aliases, roots, parents)

    def unknown(self, cause: str, *values: Value) -> "Frame":
        return Frame(self.session, self.session.gap([self.op, *ops_in(values)], cause))

    def bound(self, one: Column) -> Expr:
        """The expression, with each alias resolved."""
        expr = self._resolved(one.expr) if self.aliases else one.expr
        return self._with_file_metadata(expr) if FILE_METADATA in expr.text else expr

    def _with_file_metadata(self, expr: Expr) -> Expr:
        """What a file source tells of its files stays within reach, whatever has been selected since."""
        if len(self.roots) != 1 or FILE_METADATA in self.session.columns(self.op):
            return expr
        refs = (
            changed(ref, op=min(self.roots)) if ref.op in (None, self.op) and ref.parts[:1] == (FILE_METADATA,) else ref
            for ref in expr.refs
        )
        fields = (changed(item, expr=self._with_file_metadata(item.expr)) for item in expr.fields)
        return changed(expr, refs=tuple(refs), fields=tuple(fields))

    def _resolved(self, expr: Expr) -> Expr:
        refs = (
            changed(ref, parts=ref.parts[1:], op=self.aliases[ref.parts[0].lower()])
            if ref.op is None and ref.parts[1:] and ref.parts[0].lower() in self.aliases
            else ref
            for ref in expr.refs
        )
        fields = (changed(item, expr=self._resolved(item.expr)) for item in expr.fields)
        return changed(expr, refs=tuple(refs), fields=tuple(fields))

    def attribute(self, name: str) -> Value:
        if name in ("write", "writeStream", "na", "stat"):
            return self.method(name, Call([]))
        if name in ("columns", "dtypes", "schema"):
            names = names_of(self.session, self.op)
            if name == "schema":
                return Schema([Field(one) for one in names])
            return names if name == "columns" else [(one, Unknown("type")) for one in names]
        if name == "sparkSession":
            return Unknown("spark", "spark", is_named=True)
        if name in ("rdd", "isStreaming") or name.startswith("_"):
            return Unknown(name, "spark" if name == "_jdf" else "", self.ops if name == "rdd" else ())
        return named(self.session, name, self.op)

    def item(self, key: Value) -> Value:
        if isinstance(key, Column | list | tuple):
            return self.method("filter" if isinstance(key, Column) else "select", Call([key]))
        if isinstance(key, int) and "" not in (names := self.session.columns(self.op)) and 0 <= key < len(names):
            key = names[key]
        if isinstance(key, str) and is_known(UNLISTED.sub("", key)):
            return named(self.session, key, self.op)
        return column(self.session, key if isinstance(key, str | Unknown) else Unknown("column"))

    def operate(self, symbol: str, other: Value, reflected: bool) -> Value:
        return (self is other) == (symbol in ("is", "==")) if symbol in ("is", "is not", "==", "!=") else NotImplemented

    def method(self, name: str, call: Call) -> Value:
        return self.session.frame_method(self, name, call)

    def lacking(self, name: str) -> Model:
        return self.project(Star().without(name)) if is_known(name) else self

    def items(self, columns: Iterable[Column]) -> list[Item | Star]:
        """The columns as a select list."""
        items: list[Item | Star] = []
        for one in columns:
            expr = self.bound(one)
            ref = expr.refs[0] if one.plain else None
            if one.pattern:
                items.append(Star().matching(one.pattern))
            elif ref and ref.parts[-1] == STAR:
                items.append(Star(ref.parts[:-1]) if ref.parts[:-1] else Star(op=ref.op))
            elif UNLISTED.search(one.name) or any(map(_placeholder, expr.refs)):
                items.append(self.each_column(one.name, expr))
            else:
                items += [Item(unnumbered(name), expr) for name in one.names or (one.name,)]
        return items

    def each_column(self, name: str, expr: Expr) -> Item | Star:
        """What a loop over columns that cannot be listed does to each of them."""
        uses = [ref for ref in expr.refs if _placeholder(ref)]
        if UNLISTED.fullmatch(name) and uses:
            effect = max((ref.effect for ref in uses), key=EFFECTS.__getitem__)
            others = changed(expr, refs=tuple(ref for ref in expr.refs if ref not in uses))
            beside = self._of_all(others) if others.refs else None
            return changed(self._picked(uses[0]), op=uses[0].op).mapped(effect, beside)
        if UNLISTED.search(name) and not expr.refs:  # As where missing columns are filled with nulls.
            return Item(STAR, changed(expr, text=UNLISTED.sub(STAR, expr.text)))
        if UNLISTED.search(name):
            text = UNLISTED.sub(STAR, expr.text)
            return Item(STAR, unfollowed(self.session, text, "Columns that cannot be listed get new names").expr)
        return Item(name, self._of_all(expr))

    def _picked(self, ref: Ref) -> Star:
        return picked(self.session, _placeholder(ref), self.op if ref.op is None else ref.op)

    def _of_all(self, expr: Expr) -> Expr:
        """An expression that takes all the columns which a placeholder stands for, as a hash of them does."""

        def whole(ref: Ref) -> Ref:
            rows = self.session.add(Project(self.op if ref.op is None else ref.op, (self._picked(ref),)))
            return Ref((STAR,), ref.effect, ref.exposure, rows)

        if not UNLISTED.search(expr.text):
            return expr
        refs = (whole(ref) if _placeholder(ref) else changed(ref, start=0, end=0) for ref in expr.refs)
        return changed(expr, text=UNLISTED.sub(STAR, expr.text), refs=tuple(refs))

    def conditions(self, columns: Iterable[Column], role: Literal["predicate", "key", "sort"]) -> tuple[Condition, ...]:
        """A watermark picks rows, and is no source of them."""
        found = []
        for one in columns:
            expr = self._of_all(self.bound(one))
            refs = (ref for ref in expr.refs if ref.end or not self.session.is_watermark(ref.op))
            found.append(Condition(changed(expr, refs=tuple(refs)), role))
        return tuple(found)

    def project(self, *items: Item | Star) -> "Frame":
        """A column that the code has looked for stays out where another file shows that it is not there."""
        session, sought = self.session, []

        def optional(item: Item) -> Item:
            key = item.name.lower()
            uses = [ref for ref in item.expr.refs if ref.op in (None, self.op) and ".".join(ref.parts).lower() == key]
            if not uses or key not in session.texts.unlisted.sought:
                return item
            sought.append(Item(item.name, Expr("")))
            refs = (changed(ref, optional=True) if ref in uses else ref for ref in item.expr.refs)
            return changed(item, expr=changed(item.expr, refs=tuple(refs)))

        if session.texts.unlisted.sought:
            items = tuple(optional(one) if isinstance(one, Item) else one.map_replacements(optional) for one in items)
        op = session.add(Project(self.op, items))
        return self.then(without_missing(session, op, sought, self.op) if sought else op)

    def keyed(self, columns: Iterable[Column], role: Literal["predicate", "key", "sort"]) -> "Frame":
        return self.then(Filter(self.op, self.conditions(columns, role)))

    def descends_from(self, op: int) -> bool:
        pending, seen = [self], {self.op}
        while pending and op not in seen:
            parents = [one for one in pending.pop().parents if one.op not in seen]
            seen.update(one.op for one in parents)
            pending += parents
        return op in seen


def _placeholder(ref: Ref) -> str:
    return next(filter(UNLISTED.fullmatch, ref.parts), "")


def as_frame(session: Session, value: Value) -> Frame:
    """Whatever the code uses as a DataFrame."""
    if isinstance(value, Frame):
        return value
    if isinstance(value, Model) and len(value.ops) == 1:
        return Frame(session, value.ops[0])
    made_by = value.path.removesuffix("()").lstrip(".") if isinstance(value, Unknown) else ""
    source = f"{made_by!r}, which is not understood" if made_by else "code that cannot be followed"
    return Frame(session, session.gap(ops_in(value), f"A DataFrame comes from {source}"))
