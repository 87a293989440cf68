"""The columns, measures and tables that a DAX formula refers to, and what it does to each."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_widget.model.records import Exposure
from lineage_widget.plan.expressions import Effect

_TOKEN = re.compile(
    r"""(?P<skip>\s+|(?://|--)[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<text>"[^"]*(?:""[^"]*)*")
    |(?P<table>'[^']*(?:''[^']*)*')
    |(?P<field>\[[^\]]*(?:\]\][^\]]*)*(?:\]|\Z))
    |(?P<word>[^\W\d]\w*(?:\.\w+)*)
    |(?P<sign>[0-9][\w.]*|.)""",
    re.VERBOSE | re.DOTALL,
)
_SUMMING = re.compile(
    r"(?:SUM|AVERAGE|COUNT|PRODUCT|MEDIAN|GEOMEAN)A?X?|COUNT(?:ROWS|BLANK)|(?:APPROXIMATE)?DISTINCTCOUNT(?:NOBLANK)?"
    r"|(?:STDEV|VAR|PERCENTILE)X?\.\w+|XIRR|XNPV|LINESTX?"
)
#: These functions pick or join values, and show them unchanged. MIN and MAX do so only with one argument.
_PICKING = re.compile(r"(?:MIN|MAX)[AX]?|CONCATENATEX|(?:FIRST|LAST)(?:DATE|NONBLANK|NONBLANKVALUE)|SELECTEDVALUE")
#: A text among these functions' arguments names the column that the next argument gives.
_NAMING = ("ADDCOLUMNS", "SELECTCOLUMNS", "SUMMARIZE", "SUMMARIZECOLUMNS", "GROUPBY", "ROW")
#: The columns of CALENDAR, GENERATESERIES and `{...}`.
_GENERATED = re.compile(r"date|value\d*")
_MOST_ROW_CONTEXTS = 100


class Schema(NamedTuple):
    """What formulas can refer to. All keys are in lower case, except those of `functions`, which are in upper case."""

    #: Each table's own spelling.
    tables: Mapping[str, str]
    #: The lower-cased names of each table's columns and measures.
    fields: Mapping[str, Container[str]]
    #: For each such name, the tables that have it, and for each measure its table.
    owners: Mapping[str, list[str]]
    measures: Mapping[str, str]
    #: The DAX of each function that the model defines.
    functions: Mapping[str, str]


class _Token(NamedTuple):
    kind: str
    value: str
    written: str
    is_spaced: bool


@dataclass
class _Call:
    """A pair of brackets, with the function before it."""

    function: str
    outer: "_Call | None"
    commas: int = 0
    #: The tables that its arguments have named so far, one of which gives a bare column its row.
    tables: list[str] = field(default_factory=list)
    #: The variable or named column that the current argument defines.
    defines: str = ""
    effect: tuple[Effect, Exposure] = ("derived", "derived")


class Use(NamedTuple):
    """One reference. With no `column`, only the table's rows matter."""

    table: str
    column: str
    effect: Effect
    exposure: Exposure


@dataclass
class Analysis:
    """What one formula refers to."""

    #: The formula on one line, without comments.
    text: str = ""
    #: What each part refers to: the whole (""), each variable, and each named column (`[name]`).
    uses: dict[str, list[Use]] = field(default_factory=dict)
    #: The other parts that each part refers to.
    needs: dict[str, list[str]] = field(default_factory=dict)
    #: The spelling of each column that the formula names.
    named: dict[str, str] = field(default_factory=dict)
    functions: set[str] = field(default_factory=set)
    #: Bare names that fit no field, or several.
    unknown: list[str] = field(default_factory=list)
    aggregates: bool = False
    is_balanced: bool = True

    def uses_of(self, parts: Iterable[str], *, skip_named: bool = False) -> list[Use]:
        """What these parts refer to, by themselves or through other parts."""
        seen, pending = dict.fromkeys(parts), list(parts)
        while pending:
            for part in self.needs.get(pending.pop(), ()):
                if part not in seen and not (skip_named and part.startswith("[")):
                    seen[part] = None
                    pending.append(part)
        return list(dict.fromkeys(use for part in seen for use in self.uses.get(part, ())))


def analyze_dax(text: str, schema: Schema, home: str, *, has_row: bool = False) -> Analysis:
    """`home` is the formula's table. `has_row` says that it is a calculated column, whose own row comes first."""
    own = list(_tokens(text))
    analysis = _Reader(own, schema, home, has_row).read()
    analysis.text = "".join(" " * token.is_spaced + token.written for token in own).strip()
    bodies = dict(schema.functions)
    pending = sorted(analysis.functions & bodies.keys())
    while pending:
        if formula := bodies.pop(pending.pop(), None):
            inner = _Reader(list(_tokens(formula)), schema, home, has_row=False).read()
            analysis.uses.setdefault("", []).extend(inner.uses_of([""]))
            analysis.aggregates |= inner.aggregates
            pending += sorted(inner.functions & bodies.keys())
    return analysis


def _tokens(text: str) -> Iterator[_Token]:
    is_spaced = False
    for match in _TOKEN.finditer(text):
        kind, written = match.lastgroup or "", match[0]
        if kind != "skip":
            is_quoted = kind in ("text", "table", "field")
            closer = "]" if kind == "field" else written[0]
            value = written[1:].removesuffix(closer).replace(closer * 2, closer) if is_quoted else written
            yield _Token(kind, value, written, is_spaced)
        is_spaced = kind == "skip"


class _Reader:
    def __init__(self, own: list[_Token], schema: Schema, home: str, has_row: bool) -> None:
        blank = _Token("", "", "", False)
        self.is_lone = len(own) == 1 or (len(own) == 2 and own[1].kind == "field" and own[0].kind != "sign")
        self.tokens = [blank, *own, blank]
        self.schema, self.home, self.has_row = schema, home, has_row
        self.texts = {token.value.lower() for token in own if token.kind == "text"}
        self.analysis = Analysis()
        self.call = _Call("", None)
        self.calls: list[_Call] = []
        self.variables: set[str] = set()
        #: The part being defined at each open bracket, and each reference with its part and its call.
        self.parts = [""]
        self.found: list[tuple[str, _Call, str, str, bool]] = []

    def read(self) -> Analysis:
        for index in range(1, len(self.tokens) - 1):
            self._token(index)
        last = self.tokens[-2]
        self.analysis.is_balanced &= self.call.outer is None and (last.kind != "field" or last.written.endswith("]"))
        for call in self.calls:  # Outer calls come first.
            outer = call.outer.effect if call.outer else call.effect
            is_picking = _PICKING.fullmatch(call.function) and not (call.function in ("MIN", "MAX") and call.commas)
            if _SUMMING.fullmatch(call.function):
                call.effect = "aggregate", "aggregated"
            else:
                call.effect = ("aggregate", "raw") if is_picking and outer[0] != "aggregate" else outer
            self.analysis.aggregates |= call.effect[0] == "aggregate"
        for part, call, table, column, is_copy in self.found:
            use = Use(table, column, "copy", "raw") if is_copy else Use(table, column, *call.effect)
            self.analysis.uses.setdefault(part, []).append(use)
        return self.analysis

    def _token(self, index: int) -> None:
        before, token, after = self.tokens[index - 1 : index + 2]
        word = token.value.upper() if token.kind == "word" else ""
        if token.kind == "sign":
            self._sign(before, token.value)
        elif token.kind == "field":
            if before.written != ".":  # `Orders[Date].[Year]` is made from the column before it.
                self._field(index)
        elif word in ("VAR", "RETURN"):
            self._define(after.value.lower() if word == "VAR" else "")
        elif word and after.written == "(":
            self.analysis.functions.add(word)
        elif word and before.written.upper() == "VAR":
            self.variables.add(word.lower())
        elif word.lower() in self.variables and after.kind != "field":
            self._need(word.lower())
        elif self._is_table(token) and after.kind != "field":
            self._use(token.value, "", False)

    def _is_table(self, token: _Token) -> bool:
        return token.kind == "table" or (token.kind == "word" and token.value.lower() in self.schema.tables)

    def _sign(self, before: _Token, sign: str) -> None:
        call = self.call
        if sign in ("(", "{"):
            self.parts.append(self._part())
            self.call = _Call(before.value.upper() if before.kind == "word" and sign == "(" else "", call)
            self.calls.append(self.call)
        elif sign in (")", "}") and call.outer:
            call.outer.tables = list(dict.fromkeys(call.outer.tables + call.tables[-8:]))
            self.call = call.outer
            self.parts.pop()
        elif sign in (")", "}"):
            self.analysis.is_balanced = False
        elif sign in (",", ";"):
            call.commas += 1
            is_name = before.kind == "text" and call.function in _NAMING and not call.defines
            if is_name:
                self.analysis.named.setdefault(f"[{before.value.lower()}]", before.value)
            self._define(f"[{before.value.lower()}]" if is_name else "")

    def _define(self, part: str) -> None:
        self.call.defines = ""
        if part.startswith("["):  # A variable counts only where it is used.
            self._need(part)
        self.call.defines = part

    def _part(self) -> str:
        return self.call.defines or self.parts[-1]

    def _need(self, part: str) -> None:
        self.analysis.needs.setdefault(self._part(), []).append(part)

    def _field(self, index: int) -> None:
        before, name = self.tokens[index - 1], self.tokens[index].value
        is_keyword = before.written.upper() in ("RETURN", "NOT", "IN", "AND", "OR")
        is_qualified = self._is_table(before) or (before.kind == "word" and not is_keyword)
        start = self.tokens[index - 1 - is_qualified]
        is_whole = start.written in (",", ";") and self.tokens[index + 1].written in (",", ";", ")")
        is_copy = self.is_lone or (is_whole and self.call.defines.startswith("["))
        if is_qualified:
            is_own = name.lower() in self.schema.fields.get(before.value.lower(), ())
            self._use(before.value if is_own else self.schema.measures.get(name.lower(), before.value), name, is_copy)
        elif table := self._home_of(name):
            self._use(table, name, is_copy)

    def _home_of(self, name: str) -> str | None:
        """The table of a bare `[name]`: a measure's, or that of the nearest row with such a column."""
        key = name.lower()
        fields, owners, measure = self.schema.fields, self.schema.owners.get(key, []), self.schema.measures.get(key)
        own = fields.get(self.home.lower(), ())
        if self.has_row and key in own and measure:
            return self.home
        if measure:
            return measure
        if f"[{key}]" in self.analysis.named and self._part() != f"[{key}]":
            self._need(f"[{key}]")
            return None
        call: _Call | None = self.call
        for _ in range(_MOST_ROW_CONTEXTS if owners else 0):
            if call is None:
                break
            if table := next((table for table in call.tables if key in fields.get(table.lower(), ())), None):
                return table
            call = call.outer
        if key in own and (self.has_row or not _GENERATED.fullmatch(key)):
            return self.home
        if key in self.texts or _GENERATED.fullmatch(key):
            return None
        if len(owners) == 1:
            return owners[0]
        self.analysis.unknown.append(name)
        return None

    def _use(self, table: str, column: str, is_copy: bool) -> None:
        table = self.schema.tables.get(table.lower(), table)
        if table not in self.call.tables:
            self.call.tables.append(table)
        self.found.append((self._part(), self.call, table, column, is_copy))
