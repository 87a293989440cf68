"""The columns that an expression of a data flow uses, and those that a rule such as `each(match(...))` stands for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec.structs import replace as changed

from lineage_widget.languages.budget import Budget
from lineage_widget.languages.data_flows.constants import INTERPOLATION, constant
from lineage_widget.languages.data_flows.streams import Field, Stream
from lineage_widget.languages.data_flows.syntax import Node, parse_expression
from lineage_widget.languages.pipelines.values import Unknown, is_known
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import STAR
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Effect, Expr, Item, Ref, as_keys
from lineage_widget.plan.nested import field_of, one_of, struct_of, through, unplaced
from lineage_widget.plan.selectors import Star

#: Each also has a form that ends in `If`, whose first argument is a condition.
_AGGREGATES = frozenset(
    """approxdistinctcount avg count countall countdistinct countalldistinct covariancepopulation covariancesample
    kurtosis mean skewness stddev stddevpopulation stddevsample sum sumdistinct variance variancepopulation
    variancesample""".split()  # noqa: SIM905
)
#: These aggregate too, but give values of the rows as they are.
_PICKS = frozenset({"first", "last", "min", "max", "collect", "collectunique", "topn"})
_HASHES = ("md5", "sha1", "sha2")
_TYPES = {
    **{f"to{kind}": kind for kind in "string integer long short double float decimal boolean date timestamp".split()},  # noqa: SIM905
    **dict.fromkeys(("concat", "upper", "lower", "trim", "replace", "substring", "left", "right", *_HASHES), "string"),
    "count": "long",
}
#: Stands for the name of any column that is not listed. No function of names changes it.
_ANY_NAME = "\0"


@dataclass
class Scope:
    """What the expressions of one transformation can see."""

    stream: Stream
    script: str
    at: SourceSpan
    #: For `constant`.
    names: Mapping[str, Any]
    #: The parameters that were given as expressions, which may name columns.
    formulas: Mapping[str, Node]
    #: The streams that a cache sink holds, each with its keys.
    caches: Mapping[str, tuple[Stream, tuple[str, ...]]]
    #: Gives the operator of a gap, for what is not understood.
    gap: Callable[[str], int]
    budget: Budget
    locals: dict[str, Expr] = field(default_factory=dict)
    #: What `$$` stands for.
    this: Expr | None = None

    def value(self, node: Node) -> Any:
        return constant(node, self.names, self.budget)

    def expr(self, node: Node) -> Expr:
        self.budget.spend()
        expr = self._lower(node)
        text = self.script[node.start : node.end]
        if node.kind == "column":
            text = node.name
        elif self.this:
            text = text.replace("$$", self.this.text)
        return changed(expr, text=" ".join(text.split()), at=self.at)

    def _placed(self, node: Node) -> Expr:
        """With the place of each column in its text, where that column's own formula can then be shown."""
        expr, text = self.expr(node), self.script[node.start : node.end].replace("\n", " ")
        if node.kind == "column" or expr.fields or self.this:
            return expr
        columns = ((self.stream.find(own.name, own.detail), own) for own in node.walk() if own.kind == "column")
        places = group_by_key((found.key, own) for found, own in columns if found)
        refs: list[Ref] = []
        for ref in expr.refs:
            uses = places.get(ref.parts[0], []) if ref.op is None else []
            refs += [changed(ref, start=use.start - node.start, end=use.end - node.start) for use in uses] or [ref]
        return changed(expr, text=text, refs=tuple(refs))

    def _lower(self, node: Node) -> Expr:
        kind, name = node.kind, node.name
        if kind == "column":  # A mapping that is left empty has `{}`.
            return self.column(name, node.detail) if name else Expr("")
        if kind == "field":
            return self._field(node.parts[0], name)
        if kind == "cached":
            return self._cached(node, STAR)
        if kind == "local":
            return self.locals.get(name) or self.unknown(f"the local :{name}")
        if kind == "parameter" and name in self.formulas:
            return replace(self, formulas={})._lower(self.formulas[name])
        if kind == "mark" and name in ("$$", "$0") and self.this:
            return self.this
        if kind == "template":
            inner = filter(None, map(parse_expression, INTERPOLATION.findall(name)))
            return _derived(self._lower(part) for part in inner if part.kind != "column" or self.stream.find(part.name))
        return self._call(name.lower(), node.parts) if kind == "call" else Expr("")

    def unknown(self, what: str) -> Expr:
        return Expr(what, (Ref((STAR,), "unknown", op=self.gap(what)),), self.at)

    def column(self, name: str, stream: str = "") -> Expr:
        if found := self.stream.find(name, stream):
            return Expr(name, (Ref((found.key,)),), self.at)
        if (op := self.stream.upstream.get(stream.lower())) is not None:
            return Expr(name, (Ref((name,), op=op),), self.at)
        if found := self.stream.find(name):
            return Expr(name, (Ref((found.key,)),), self.at)
        return Expr(name, (Ref((name,)),), self.at) if self.stream.drifts else self.unknown(f"the column {name}")

    def _field(self, owner: Node, name: str) -> Expr:
        inner = owner.parts[0] if owner.kind == "call" and owner.name == "at" else owner
        return self._cached(inner, name) if inner.kind == "cached" else field_of(through(self.expr(owner)), name)

    def _cached(self, node: Node, name: str) -> Expr:
        if node.name not in self.caches:
            return self.unknown(f"the cache {node.name}")
        stream, keys = self.caches[node.name]
        own = (Ref((key,), op=stream.rows.op) for key in keys if node.parts)
        choosing = _choosing(Expr("", (*own, *_derived(map(self.expr, node.parts)).refs)))
        return _derived([Expr("", (Ref((name,), op=stream.rows.op),)), choosing])

    def _call(self, function: str, parts: tuple[Node, ...]) -> Expr:
        if function in ("byname", "bynames", "bypath", "byposition", "columns", "byorigin", "byorigins"):
            return self._by_value(function, list(map(self.value, parts)))
        if function == "struct":
            items = [item for item, _ in self.items(parts)[0]]
            return struct_of(_derived(item.expr for item in items), items)
        values, plain = list(map(self.expr, parts)), function.removesuffix("if")
        if function in ("==", "===", "equals") and len(values) == 2 and values[0].refs and values[1].refs:
            return through(Expr("", as_keys(values[0].refs, values[1].refs)))
        is_conditional = plain != function and plain in _AGGREGATES | _PICKS
        for at, value in enumerate(values):
            is_test = function == "case" and at % 2 == 0 and at < len(values) - 1
            if is_test or (at == 0 and (function == "iif" or is_conditional)) or (at > 0 and function == "at"):
                values[at] = _choosing(value)
        whole = _derived(values)
        if plain in _AGGREGATES | _PICKS:
            return changed(through(whole, "aggregate", "derived" if plain in _PICKS else "aggregated"), aggregate=True)
        if function in ("at", "array"):
            return one_of(whole, [through(value) for value in values[: 1 if function == "at" else None]])
        return through(whole, exposure="masked") if function in _HASHES else whole

    def _by_value(self, function: str, values: list[Any]) -> Expr:
        """The functions that choose columns by a name or a position that is itself a value."""
        first, stream, fields = (*values, "")[0], str((*values, "", "")[1]), self.stream.fields
        if function == "columns":
            chosen = [own.copied().expr for own in fields if not first or str(first).lower() in own.streams]
            return _derived([*chosen, *([Expr("", (Ref((STAR,)),))] if self.stream.is_open else [])])
        if function == "byposition" and isinstance(first, int) and 0 < first <= len(fields):
            return fields[first - 1].copied().expr
        names = first if isinstance(first, list) else [first]
        if not function.startswith(("byname", "bypath")) or not all(isinstance(n, str) and is_known(n) for n in names):
            return self.unknown("a column that is chosen at run time")
        names = [name.partition(".")[0] if function == "bypath" else name.strip() for name in names]
        found = [self.column(name, stream) for name in names if self.stream.drifts or self.stream.find(name)]
        return found[0] if function == "byname" and found else _derived(found)

    def type_of(self, node: Node) -> str:
        if node.kind == "column":
            return found.type if (found := self.stream.find(node.name, node.detail)) else ""
        if node.kind == "call":
            is_kept = node.name in ("first", "last", "min", "max") and node.parts
            return self.type_of(node.parts[0]) if is_kept else _TYPES.get(node.name.lower(), "")
        kind = self.names.get("type", "") if node.name == "$$" else "string" if node.kind == "text" else ""
        return kind if is_known(kind) else ""

    def items(self, entries: Iterable[Node], *, in_place: bool = False) -> tuple[list[tuple[Item, str]], list[Star]]:
        """The columns that `a`, `b = f(a)` and rules give, each with its type, and what rules make of unlisted ones.

        `in_place` says that a column which no entry names stays as it is.
        """
        items, stars, entries = list[tuple[Item, str]](), list[Star](), list(entries)
        for target, value in (entry.parts for entry in entries if entry.kind == "define"):
            self.locals[target.name] = self.expr(value)
        for entry in entries:
            if entry.kind == "assign":
                target, value = entry.parts
                expr = self._placed(value)
                while target.kind == "field":  # The struct keeps its other fields.
                    target = target.parts[0]
                    expr = changed(_derived([expr, self.expr(target)]), text=expr.text, at=self.at)
                name = target.name if target.kind == "column" else str(self.value(target))
                items.append((Item(name, expr), self.type_of(value)))
            elif entry.kind in ("column", "field"):
                items.append((Item(entry.name, self.expr(entry)), self.type_of(entry)))
            elif entry.kind == "call" and entry.name == "each":
                items += self._ruled(entry, in_place=in_place)
                stars += self._ruled_others(entry)
        return items, stars

    def _ruled(self, rule: Node, *, in_place: bool) -> Iterator[tuple[Item, str]]:
        if rule.parts and rule.parts[0].kind in ("column", "field"):
            # The fields of a struct, which are not listed here. Each comes from that column.
            return
        for position, own in enumerate(self.stream.fields, 1):
            scope = self._matching(own, position)
            if (matches := scope._matches(rule)) is False:
                continue
            for target, value in _assignments(rule):
                name, expr = scope.value(target), scope.expr(value) if value else own.copied().expr
                is_named = isinstance(name, str) and is_known(name)
                if not is_named or not (matches is True or (in_place and name == own.name)):
                    doubt = self.unknown("a rule that depends on the run")
                    name, expr = name if is_named else own.name, changed(expr, refs=expr.refs + doubt.refs)
                yield Item(name, expr), scope.type_of(value) if value else own.type

    def _ruled_others(self, rule: Node) -> Iterator[Star]:
        scope = self._matching(Field(_ANY_NAME, _ANY_NAME, "", ()), Unknown("position"))
        tests = (node for node in rule.walk() if node.kind == "call" and node.name not in _BY_EQUALITY)
        is_exact = not any(part.name == "name" for node in tests for part in node.parts)
        matches = scope._matches(rule) if is_exact else None
        if not self.stream.drifts or matches is False:
            return
        for target, value in _assignments(rule):
            star = self.stream.others if matches is True else self.stream.others.some()
            refs = scope.expr(value).refs if value else (Ref((_ANY_NAME,)),)
            effects: list[Effect] = [ref.effect for ref in refs if ref.parts == (_ANY_NAME,)]
            beside = tuple(ref for ref in refs if ref.parts != (_ANY_NAME,))
            prefix, found, suffix = str(scope.value(target)).partition(_ANY_NAME)
            star = star.mapped(effects[0] if effects else "derived", Expr("", beside, self.at) if beside else None)
            yield star.affixed(prefix, suffix) if found else star.some()

    def _matching(self, own: Field, position: object) -> "Scope":
        facts = {"name": own.name, "$$": own.name, "$0": own.name, "position": position}
        facts |= {"type": own.type or Unknown("type"), "stream": _Among(own.streams), "origin": _Among(own.streams[:1])}
        return replace(self, names={**self.names, **facts}, this=own.copied().expr)

    def _matches(self, rule: Node) -> bool | None:
        """None where only a run can tell."""
        tests = [part for part in rule.parts if part.kind == "call" and part.name == "match" and part.parts]
        value = self.value(tests[0].parts[0]) if tests else None
        return value if isinstance(value, bool) else None


#: These treat all names alike, but for those that they spell out.
_BY_EQUALITY = ("==", "!=", "in", "equals", "notEquals")


class _Among(tuple[str, ...]):
    """Equal to the name of each of these streams, in any letter case."""

    def __eq__(self, other: object) -> bool:
        return str(other).lower() in self

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__


def names_in_rules(scope: Scope, arguments: Iterable[Node]) -> Iterator[str]:
    """The names that rules compare columns with, as in `name != 'id'`. A stream that lists none has these."""
    for node in (node for argument in arguments for node in argument.walk() if node.name in _BY_EQUALITY):
        if any(part.kind == "column" and part.name == "name" for part in node.parts):
            for value in map(scope.value, node.parts):
                yield from (
                    n for n in (value if isinstance(value, list) else [value]) if isinstance(n, str) and is_known(n)
                )


def _assignments(rule: Node) -> list[tuple[Node, Node | None]]:
    """Each name that a rule gives, with its value. None stands for the column itself."""
    pairs: list[tuple[Node, Node | None]] = [(own.parts[0], own.parts[1]) for own in rule.parts if own.kind == "assign"]
    return pairs or [(Node("mark", "$$"), None)]


def _derived(values: Iterable[Expr]) -> Expr:
    values = list(values)
    refs = unplaced(ref for value in values for ref in value.refs)
    return changed(through(Expr("", refs, aggregate=any(value.aggregate for value in values))), keeps_fields=False)


def _choosing(expr: Expr) -> Expr:
    return Expr(expr.text, tuple(changed(ref, role="condition") for ref in expr.refs))


def chosen_by(expr: Expr, keys: Iterable[Expr]) -> Expr:
    """The expression over a window with these keys and this order."""
    return changed(_derived([expr, *map(_choosing, keys)]), text=expr.text, at=expr.at, aggregate=False)
