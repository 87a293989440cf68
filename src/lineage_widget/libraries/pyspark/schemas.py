"""Schemas, as `StructType` objects or as DDL text."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from lineage_widget.languages.python.values import Call, Model, Unknown, Value, is_known, leaves

_TOKEN = re.compile(r"`[^`]*`|'[^']*'|[(<]|[)>]|,|[^\s,:()<>`']+")


@dataclass(eq=False)
class Field(Model):
    name: Value
    type: Value = None

    def attribute(self, name: str) -> Value:
        return self.name if name == "name" else Unknown(name)

    def cases(self, split: Callable[[Value], list[Value]]) -> list[Value]:
        return [self if name is self.name else Field(name, self.type) for name in split(self.name)]


@dataclass(eq=False)
class Schema(Model):
    fields: list[Value]

    def attribute(self, name: str) -> Value:
        if name == "names":
            return [one.name if isinstance(one, Field) else one for one in self.fields]
        return self.fields if name == "fields" else Unknown(name)

    def method(self, name: str, call: Call) -> Value:
        if name == "add":
            first = call.get(0, "field")
            self.fields.append(first if isinstance(first, Field) else Field(first, call.get(1, "data_type")))
            return self
        return {"__iter__": list(self.fields), "fieldNames": self.attribute("names")}.get(name, NotImplemented)


def type_named(name: str, call: Call) -> Value:
    """What a constructor of `pyspark.sql.types` gives. An array counts as its elements."""
    if name == "StructType":
        return Schema([one for one in leaves(call.get(0, "fields")) if one is not None])
    if name == "StructField":
        return Field(call.get(0, "name"), call.get(1, "dataType"))
    inner = call.get(0, "elementType")
    return inner if name == "ArrayType" and isinstance(inner, Schema) else NotImplemented


def fields_of(schema: Value) -> list[Field]:
    """The fields of a schema in any of its forms. Empty unless all of them are known."""
    if isinstance(schema, str):
        return _from_ddl(schema) if is_known(schema) else []
    given = schema.fields if isinstance(schema, Schema) else schema if isinstance(schema, list | tuple) else []
    fields = [one if isinstance(one, Field) else Field(one) for one in given]
    return fields if all(isinstance(one.name, str) and is_known(one.name) for one in fields) else []


def _from_ddl(text: str) -> list[Field]:
    text = text.strip()
    while wrapped := re.fullmatch(r"(?:array|struct)\s*<(.*)>", text, re.IGNORECASE | re.DOTALL):
        text = wrapped[1].strip()
    entries: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(text):
        depth += (token in "(<") - (token in ")>")
        if token == "," and not depth:
            entries.append([])
        elif not depth and token not in ")>":
            entries[-1].append(token)
    entries = [entry for entry in entries if entry and entry[0].upper() != "CONSTRAINT"]
    return [Field(entry[0].strip("`")) for entry in entries] if all(len(entry) > 1 for entry in entries) else []
