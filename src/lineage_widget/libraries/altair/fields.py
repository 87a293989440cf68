"""The fields that Altair's shorthand, channels, predicates and expressions name."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import Call, Model, Value
from lineage_widget.libraries.core.frames.functions import words

_AGGREGATES = words(
    """argmax argmin average count distinct max mean median min missing product q1 q3 ci0 ci1 stderr stdev stdevp sum
    valid values variance variancep exponential exponentialb"""
)
_WINDOWS = words("row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value")
_TIME_UNIT = re.compile(
    r"(?:binned)?(?:utc)?(?:year|quarter|month|week|day|date|dayofyear|hours|minutes|(?:milli)?seconds)+"
)
_TYPE = re.compile(r"(?<!\\):(?:[QNOTG]|quantitative|nominal|ordinal|temporal|geojson)$")
_DATUM = re.compile(r"""\bdatum(?:\.(\w+)|\[\s*(?:'([^']*)'|"([^"]*)")\s*\])""")


class Part(Model):
    """Any of Altair's objects that is no chart, by the call that made it. Its methods add keywords."""

    name: str
    call: Call

    def attribute(self, name: str) -> Value:
        return self.item(name)

    def item(self, key: Value) -> Value:
        return Part("field", Call([key])) if self.name == "datum" else Part("expr", Call([self]))

    def method(self, name: str, call: Call) -> Value:
        if self.name == "datum":
            return Part("value", call)
        if name in ("then", "otherwise", "when"):
            return Part(
                "condition",
                Call([Part("expr", Call([self, call.values()])), *self._branches(), *call.values()[: name != "when"]]),
            )
        if name == "__call__":
            return Part("expr", call)
        given = call.first if len(call.args) == 1 else call.kwargs
        return Part(self.name, Call(self.call.args, self.call.kwargs | {name: given}))

    def _branches(self) -> list[Value]:
        return self.call.args[1:] if self.name == "condition" else []

    def unary(self, symbol: str) -> Value:
        return Part("expr", Call([self]))

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        if symbol in ("is", "is not"):
            return (self is other) == (symbol == "is")
        return Part("expr", Call([self, other]))


class Field(NamedTuple):
    #: None for `count()`. It is no text where only a run tells it.
    name: Value
    #: The aggregate, window function or time unit around it.
    function: str = ""

    @property
    def is_aggregate(self) -> bool:
        return self.function in _AGGREGATES


def shorthand(text: str) -> Field:
    """
    >>> shorthand("sum(net sales):Q"), shorthand("count()").name, shorthand("weight(kg)").name
    (Field(name='net sales', function='sum'), None, 'weight(kg)')
    """
    text = _TYPE.sub("", text)
    found = re.fullmatch(r"(\w+)\((.*)\)", text, re.DOTALL)
    if found and (found[1] in _AGGREGATES or found[1] in _WINDOWS or _TIME_UNIT.fullmatch(found[1])):
        return Field(_unescaped(found[2]).strip("*") or None, found[1])
    return Field(_unescaped(text))


def _unescaped(name: str) -> str:
    return re.sub(r"\\([.:\[\]])", r"\1", name)


def settings_of(value: Value) -> dict[str, Value]:
    return value.call.kwargs if isinstance(value, Part) else value if isinstance(value, dict) else {}


def shown_fields(value: Value, repeated: Mapping[str, Value]) -> Iterator[Field]:
    """Those that a channel shows. `repeated` has the fields that `alt.repeat("row")` stands for."""
    given = settings_of(value)
    if isinstance(value, list | tuple):
        for part in value:
            yield from shown_fields(part, repeated)
    elif isinstance(value, str):
        yield shorthand(value)
    elif isinstance(value, Part) and value.name == "repeat":
        yield from map(Field, leaves(repeated.get(str(value.call.get(0, "repeater", default="repeat")))))
    elif isinstance(value, Part) and value.name == "condition":
        yield from shown_fields([*value.call.args[1:], given.get("if_true"), given.get("if_false")], repeated)
    elif isinstance(value, Part | dict):
        if isinstance(value, Part) and re.search(r"(?i)(?:value|datum|^expr|^when)$", value.name):
            return
        first = value.call.get(0) if isinstance(value, Part) else None
        function = given.get("aggregate", given.get("op", given.get("timeUnit")))
        inner = given.get("field", given.get("shorthand", first))
        fields = (
            [Field(_unescaped(inner))] if "field" in given and isinstance(inner, str) else shown_fields(inner, repeated)
        )
        for field in [Field(None)] if inner is None and function == "count" else fields:
            yield field._replace(function=function) if isinstance(function, str) else field
        yield from shown_fields(given.get("condition"), repeated)
    elif value is not None and not isinstance(value, bool):
        yield Field(value)


def tested_fields(value: Value, depth: int = 0) -> Iterator[Value]:
    """Those that an expression, a predicate, a selection or a sort order looks at."""
    if isinstance(value, str):
        yield from ("".join(found) for found in _DATUM.findall(value))
    elif isinstance(value, Part) and value.name == "field":
        yield value.call.first
    elif depth < 50 and isinstance(value, Part | dict | list | tuple):
        given = settings_of(value)
        named = [given.get("field"), given.get("fields")]
        if isinstance(value, Part) and re.search(r"SortField$|^Field\w+Predicate$", value.name):
            named.append(value.call.get(0))
        yield from (shorthand(name).name if isinstance(name, str) else name for name in leaves(named) if name)
        parts = (
            value.call.values()
            if isinstance(value, Part)
            else list(value.values() if isinstance(value, dict) else value)
        )
        for part in parts:
            yield from tested_fields(part, depth + 1)


def choosing_fields(channel: Value) -> Iterator[Value]:
    """Those by which a channel is sorted, or by which a condition chooses its value."""
    for part in channel if isinstance(channel, list | tuple) else [channel]:
        given = settings_of(part)
        is_condition = isinstance(part, Part) and part.name == "condition"
        yield from tested_fields(
            [given.get("sort"), part.call.get(0, "predicate") if isinstance(part, Part) and is_condition else None]
        )
