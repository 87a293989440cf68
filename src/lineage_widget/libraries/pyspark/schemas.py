"""Schemas, as `StructType` objects or as DDL text, and the `Row` class."""

import re
from collections.abc import Callable, Sequence

from lineage_widget.languages.python.contents import is_known, leaves
from lineage_widget.languages.python.values import (
    NOT_MODELLED,
    Call,
    Class,
    ClassModel,
    Instance,
    Method,
    Model,
    Unknown,
    Value,
)

_TOKEN = re.compile(r"`[^`]*`|'[^']*'|[(<]|[)>]|,|[^\s,:()<>`']+")
_GENERATED = re.compile(r"\bGENERATED\s+ALWAYS\s+AS\s*\(([^']*(?:'[^']*'[^']*)*)\)", re.IGNORECASE)


class Field(Model):
    name: Value
    type: Value = None

    def attribute(self, name: str) -> Value:
        return self.name if name == "name" else Unknown(name)

    def cases(self, split: Callable[[Value], list[Value]]) -> list[Value]:
        return [self if name is self.name else Field(name, self.type) for name in split(self.name)]


class Schema(Model):
    fields: list[Value]

    def attribute(self, name: str) -> Value:
        if name == "names":
            return [field.name if isinstance(field, Field) else field for field in self.fields]
        return self.fields if name == "fields" else Unknown(name)

    def method(self, name: str, call: Call) -> Value:
        if name == "add":
            first = call.get(0, "field")
            self.fields.append(first if isinstance(first, Field) else Field(first, call.get(1, "data_type")))
            return self
        return self.attribute("names") if name == "fieldNames" else NOT_MODELLED

    def items(self) -> list[Value]:
        return list(self.fields)


class _Row(ClassModel):
    def member(self, owner: Instance | Class, name: str) -> Value:
        return Method(owner.attributes, "copy") if name == "asDict" else NOT_MODELLED


def row_class(fields: Sequence[str] = ()) -> Class:
    return Class("Row", fields=[*fields], model=_Row())


def construct_type(name: str, call: Call) -> Value:
    """What a constructor of `pyspark.sql.types` gives. An array counts as its elements."""
    if name == "StructType":
        return Schema([field for field in leaves(call.get(0, "fields")) if field is not None])
    if name == "StructField":
        return Field(call.get(0, "name"), call.get(1, "dataType"))
    inner = call.get(0, "elementType")
    return inner if name == "ArrayType" and isinstance(inner, Schema) else NOT_MODELLED


def fields_of(schema: Value) -> list[Field]:
    """The fields of a schema in any of its forms. Empty unless all of them are known."""
    if isinstance(schema, str):
        return _from_ddl(schema) if is_known(schema) else []
    given = schema.fields if isinstance(schema, Schema) else schema if isinstance(schema, list | tuple) else []
    fields = [field if isinstance(field, Field) else Field(field) for field in given]
    return fields if all(isinstance(field.name, str) and is_known(field.name) for field in fields) else []


def field_names(schema: Value) -> list[str]:
    return [str(field.name) for field in fields_of(schema)]


def generated_columns(schema: Value) -> dict[str, Value]:
    """The formula of each column that DDL text declares as GENERATED ALWAYS AS (...)."""
    entries = _entries(schema) if isinstance(schema, str) else []
    found = (
        (entry[0][0].strip("`"), _GENERATED.search(entry[0].string, entry[0].end(), end)) for entry, end in entries
    )
    return {name: formula[1] for name, formula in found if formula}


def _from_ddl(text: str) -> list[Field]:
    text = text.strip()
    while wrapped := re.fullmatch(r"(?:array|struct)\s*<(.*)>", text, re.IGNORECASE | re.DOTALL):
        text = wrapped[1].strip()
    entries = [entry for entry, _ in _entries(text)]
    return [Field(entry[0][0].strip("`")) for entry in entries] if all(len(entry) > 1 for entry in entries) else []


def _entries(text: str) -> list[tuple[list[re.Match[str]], int]]:
    """Of each column, the words outside brackets, and where its definition ends."""
    entries: list[list[re.Match[str]]] = [[]]
    ends, opened = [], ""
    for token in _TOKEN.finditer(text):
        if token[0] == "(" or (token[0] == "<" and "(" not in opened):
            opened += token[0]
        elif opened[-1:] + token[0] in ("()", "<>"):
            opened = opened[:-1]
        elif token[0] == "," and not opened:
            entries.append([])
            ends.append(token.start())
        elif not opened:
            entries[-1].append(token)
    pairs = zip(entries, [*ends, len(text)], strict=True)
    return [(entry, end) for entry, end in pairs if entry and entry[0][0].upper() != "CONSTRAINT"]
