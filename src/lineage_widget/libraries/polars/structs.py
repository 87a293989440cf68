"""Structs, whose fields stay apart where the code has made them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from msgspec import structs

from lineage_widget.languages.python.contents import known_texts
from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import Call, Value
from lineage_widget.libraries.core.frames.follow import note_read
from lineage_widget.libraries.core.frames.values import Cell, arguments_of
from lineage_widget.libraries.core.patterns import can_select_columns, is_pattern
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.terms import EACH, Term, bracketed, compose, function_of, method_of
from lineage_widget.libraries.polars.expressions import (
    Context,
    Expr,
    Output,
    arguments,
    merged,
    method,
    unknown_method,
)
from lineage_widget.model.records import STAR


def struct_of(fields: Iterable[tuple[str, Term]]) -> Term:
    pairs = tuple({STAR if UNLISTED.search(name) else name: term for name, term in fields}.items())
    whole = function_of("struct", [term for _, term in pairs], exposure="raw")
    return replace(whole, refs=whole.expr.refs, fields=pairs)


def field_of(struct: Term, name: str) -> Term:
    """The plan may know the fields of a stored column. Of any other whose fields are not known, all feeds each."""
    fields = dict(struct.fields)
    if name in fields:
        return replace(fields[name], rows=struct.rows)
    whole = fields.get(STAR, struct)
    if fields:
        refs = (structs.replace(ref, parts=(name,)) if ref.parts == EACH else ref for ref in whole.refs)
    else:
        refs = (
            structs.replace(ref, fields=(*ref.fields, name)) if ref.effect == "copy" or ref.fields else ref
            for ref in whole.refs
        )
    whole = replace(whole, refs=tuple(refs), rows=struct.rows)
    return compose([*bracketed(whole), f".{name}"], exposure="raw")


def fields_of(struct: Term) -> list[tuple[str, Term]]:
    """Fields that are not known are one family."""
    fields = [(name, replace(term, rows=struct.rows)) for name, term in struct.fields]
    return fields or [(STAR, compose([*bracketed(struct), ".*"], exposure="raw"))]


def with_fields(term: Term, names: Iterable[str]) -> Term:
    """A struct of which each field is computed from all the inputs."""
    return replace(term, fields=tuple((name, replace(term, fields=())) for name in names))


class _Fields(dict[Any, Value]):
    """A struct as a function gets it. It notes which fields are read."""

    def __getitem__(self, key: Any) -> Value:
        found = super().__getitem__(key)
        return note_read(found) if isinstance(found, Cell) else found


class _OpenFields(Cell):
    """The same, where not all of its fields can be listed."""

    def item(self, key: Value) -> Value:
        if not (isinstance(key, str) and known_texts(key)):
            return super().item(key)
        return note_read(Cell(self.session, field_of(self.term, key), key))

    def method(self, name: str, call: Call) -> Value:
        return self.item(call.first) if name == "get" else super().method(name, call)

    def builtin(self, name: str, call: Call) -> Value:
        return self if name == "dict" else super().builtin(name, call)


def python_value(session: Session, term: Term, name: str = "value") -> Value:
    """One value of a column, as Python code gets it."""
    if not term.fields:
        return Cell(session, term, name)
    if any(STAR in own for own, _ in term.fields):
        return _OpenFields(session, term, name)
    return _Fields((own, python_value(session, field, own)) for own, field in fields_of(term))


def struct(session: Session, call: Call) -> Expr:
    """`pl.struct`."""

    def step(context: Context, given: list[list[Output]]) -> list[Output]:
        fields = [(own.name, own.term.using(own.doubt) if own.doubt else own.term) for own in given[0]]
        return [replace(merged(given[0], struct_of(fields)), doubt=None, name=first_name(given[0]))] if fields else []

    def first_name(outputs: list[Output]) -> str:
        return UNLISTED.sub(STAR, outputs[0].name)

    return Expr(session, step, (arguments(session, call, "schema", "eager"),))


def picked_fields(output: Output, names: list[str]) -> list[Output]:
    pairs = []
    for name in names:
        if name == STAR or (name.startswith("^") and name.endswith("$") and can_select_columns(name)):
            every = fields_of(output.term)
            pairs += [(own, term) for own, term in every if STAR in (name, own) or re.search(name, own)]
        else:
            pairs.append((name, field_of(output.term, name)))
    return [replace(output, name=name, term=term) for name, term in pairs]


@method("field unnest", "struct")
def _field(expr: Expr, name: str, call: Call) -> Value:
    if not (names := [STAR] if name.endswith("unnest") else known_texts(call.values())):
        return unknown_method(expr, name, call).alias(STAR)
    return Expr(expr.session, lambda _, given: [own for one in given[0] for own in picked_fields(one, names)], (expr,))


@method("with_fields eval", "struct")
def _with_fields(expr: Expr, name: str, call: Call) -> Value:
    new = arguments(expr.session, call)

    def change(context: Context, output: Output) -> Output:
        kept = fields_of(output.term) if name.endswith("with_fields") else []
        made = new.outputs(replace(context, inner=output.term))
        return merged([output, *made], struct_of([*kept, *((own.name, own.term) for own in made)]))

    return expr.map(change)


@method("rename_fields drop", "struct")
@method("prefix_fields suffix_fields map_fields", "name")
def _rename_fields(expr: Expr, name: str, call: Call) -> Value:
    session, texts = expr.session, known_texts(call.args or call.first)

    def change(context: Context, output: Output) -> Output:
        fields = fields_of(output.term)
        if name.endswith("drop"):
            return output.then(struct_of(pair for pair in fields if pair[0] not in texts))
        if name.endswith("rename_fields") and any(own == STAR for own, _ in fields):
            return output.then(with_fields(method_of(output.term, name, exposure="raw"), texts))
        labels: list[Value] = [*texts]
        if name.endswith("map_fields"):
            labels = [session.invoke(call.first, own) for own, _ in fields]
        elif name.startswith("name."):
            labels = [texts[0] + own if "prefix" in name else own + texts[0] for own, _ in fields if texts]
        if not (names := known_texts(labels)):
            return output.then(method_of(output.term, name, exposure="raw"))
        return output.then(struct_of(zip(names, (term for _, term in fields), strict=False)))

    return expr.map(change)


def _numbered(count: Value, more: int = 0) -> list[str]:
    return [f"field_{at}" for at in range(count + more)] if isinstance(count, int) and count < 1000 else []


def _group_names(pattern: Value) -> list[str]:
    text = re.sub(r"\(\?<(?=\w)", "(?P<", "".join(known_texts(pattern)))
    if not (text and is_pattern(text)):
        return []
    names = {number: name for name, number in re.compile(text).groupindex.items()}
    return [names.get(number, str(number)) for number in range(1, re.compile(text).groups + 1)]


@method("split_exact splitn extract_groups", "str")
@method("to_struct", "list", "arr")
def _split(expr: Expr, name: str, call: Call) -> Value:
    if name.endswith("to_struct"):
        given = next((value for value in call.values() if isinstance(value, list | tuple)), None)
        names = known_texts(given) or _numbered(call.kwargs.get("upper_bound"))
    elif name.endswith("groups"):
        names = _group_names(call.first)
    else:
        names = _numbered(call.get(1, "n"), more=name.endswith("exact"))
    kind, given_terms = "text" if name.startswith("str") else "", arguments_of(expr.session, call)

    def split(parts: list[Term]) -> Term:
        term = method_of(parts[0], name, given_terms)
        return with_fields(term.typed("text") if kind else term, names).typed("")

    return expr.combine([], split)


@method("value_counts rle")
def _count_values(expr: Expr, name: str, call: Call) -> Value:
    label = known_texts(call.kwargs.get("name")) or ["proportion" if call.kwargs.get("normalize") else "count"]

    def change(context: Context, output: Output) -> Output:
        count = function_of("count", [output.term], "aggregate", "aggregated").typed("number")
        fields: Mapping[str, Term] = (
            {"len": count, "value": output.term} if name == "rle" else {output.name: output.term, label[0]: count}
        )
        return output.then(struct_of(fields.items()))

    return expr.map(change)
