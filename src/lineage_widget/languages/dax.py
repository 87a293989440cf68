"""The columns, measures and tables that a DAX formula refers to, and what it does to each."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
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
    #: The part of the formula that it stands in.
    within: str
    commas: int = 0
    #: The tables that its arguments have named so far, one of which gives a bare column its row.
    tables: list[str] = field(default_factory=list)
    #: The variable or named column that the current argument defines.
    defines: str = ""
    effect: tuple[Effect, Exposure] = ("derived", "derived")

    @property
    def part(self) -> str:
        return self.defines or self.within


class Use(NamedTuple):
    """One reference. With no `column`, only the table's rows matter."""

    table: str
    column: str
    effect: Effect
    exposure: Exposure


def analyze_dax(text: str, schema: Schema, home: str, *, has_row: bool = False) -> "Analysis":
    """`home` is the formula's table. `has_row` says that it is a calculated column, whose own row comes first."""
    analysis, bodies = Analysis(text, schema, home, has_row), dict(schema.functions)
    pending = sorted(analysis.functions & bodies.keys())
    while pending:
        if formula := bodies.pop(pending.pop(), None):
            inner = Analysis(formula, schema, home, has_row=False)
            analysis.uses[""] += inner.uses_of()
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


class Analysis:
    """What one formula refers to. Its parts are the whole (""), each variable, and each named column (`[name]`)."""

    def __init__(self, text: str, schema: Schema, home: str, has_row: bool) -> None:
        own, blank = list(_tokens(text)), _Token("", "", "", False)
        #: The formula on one line, without comments.
        self.text = "".join(" " * token.is_spaced + token.written for token in own).strip()
        #: What each part refers to, and the other parts that it needs.
        self.uses, self._needs = defaultdict[str, list[Use]](list), defaultdict[str, list[str]](list)
        #: The spelling of each column that the formula names.
        self.named: dict[str, str] = {}
        self.functions: set[str] = set()
        #: Bare names that fit no field, or several.
        self.unknown: list[str] = []
        self.aggregates, self.is_balanced = False, True
        self._schema, self._home, self._has_row = schema, home, has_row
        self._is_lone = len(own) == 1 or (len(own) == 2 and own[1].kind == "field" and own[0].kind != "sign")
        self._tokens = [blank, *own, blank]
        self._texts = {token.value.lower() for token in own if token.kind == "text"}
        self._variables: set[str] = set()
        self._call = _Call("", None, "")
        self._calls: list[_Call] = []
        #: Each reference, with its part and its call. A call's effect is known only once its brackets are closed.
        self._found: list[tuple[str, _Call, str, str, bool]] = []
        self._read()

    def uses_of(self, part: str = "", *, skip_named: bool = False) -> list[Use]:
        """What a part refers to, by itself or through other parts."""
        seen, pending = {part: None}, [part]
        while pending:
            for needed in self._needs[pending.pop()]:
                if needed not in seen and not (skip_named and needed.startswith("[")):
                    seen[needed] = None
                    pending.append(needed)
        return list(dict.fromkeys(use for part in seen for use in self.uses[part]))

    def _read(self) -> None:
        for index in range(1, len(self._tokens) - 1):
            self._read_token(index)
        last = self._tokens[-2]
        self.is_balanced &= self._call.outer is None and (last.kind != "field" or last.written.endswith("]"))
        for call in self._calls:  # Outer calls come first.
            outer = call.outer.effect if call.outer else call.effect
            is_picking = _PICKING.fullmatch(call.function) and not (call.function in ("MIN", "MAX") and call.commas)
            if _SUMMING.fullmatch(call.function):
                call.effect = "aggregate", "aggregated"
            else:
                call.effect = ("aggregate", "raw") if is_picking and outer[0] != "aggregate" else outer
            self.aggregates |= call.effect[0] == "aggregate"
        for part, call, table, column, is_copy in self._found:
            use = Use(table, column, "copy", "raw") if is_copy else Use(table, column, *call.effect)
            self.uses[part].append(use)

    def _read_token(self, index: int) -> None:
        before, token, after = self._tokens[index - 1 : index + 2]
        word = token.value.upper() if token.kind == "word" else ""
        if token.kind == "sign":
            self._read_sign(before, token.value)
        elif token.kind == "field":
            if before.written != ".":  # `Orders[Date].[Year]` is made from the column before it.
                self._read_field(index)
        elif word in ("VAR", "RETURN"):
            self._define(after.value.lower() if word == "VAR" else "")
        elif word and after.written == "(":
            self.functions.add(word)
        elif word and before.written.upper() == "VAR":
            self._variables.add(word.lower())
        elif word.lower() in self._variables and after.kind != "field":
            self._needs[self._call.part].append(word.lower())
        elif self._is_table(token) and after.kind != "field":
            self._add_use(token.value, "", False)

    def _is_table(self, token: _Token) -> bool:
        return token.kind == "table" or (token.kind == "word" and token.value.lower() in self._schema.tables)

    def _read_sign(self, before: _Token, sign: str) -> None:
        call = self._call
        if sign in ("(", "{"):
            self._call = _Call(before.value.upper() if before.kind == "word" and sign == "(" else "", call, call.part)
            self._calls.append(self._call)
        elif sign in (")", "}") and call.outer:
            call.outer.tables = list(dict.fromkeys(call.outer.tables + call.tables[-8:]))
            self._call = call.outer
        elif sign in (")", "}"):
            self.is_balanced = False
        elif sign in (",", ";"):
            call.commas += 1
            is_name = before.kind == "text" and call.function in _NAMING and not call.defines
            if is_name:
                self.named.setdefault(f"[{before.value.lower()}]", before.value)
            self._define(f"[{before.value.lower()}]" if is_name else "")

    def _define(self, part: str) -> None:
        if part.startswith("["):  # A variable counts only where it is used.
            self._needs[self._call.within].append(part)
        self._call.defines = part

    def _read_field(self, index: int) -> None:
        before, name = self._tokens[index - 1], self._tokens[index].value
        is_keyword = before.written.upper() in ("RETURN", "NOT", "IN", "AND", "OR")
        is_qualified = self._is_table(before) or (before.kind == "word" and not is_keyword)
        start = self._tokens[index - 1 - is_qualified]
        is_whole = start.written in (",", ";") and self._tokens[index + 1].written in (",", ";", ")")
        is_copy = self._is_lone or (is_whole and self._call.defines.startswith("["))
        if is_qualified:
            is_own = name.lower() in self._schema.fields.get(before.value.lower(), ())
            self._add_use(
                before.value if is_own else self._schema.measures.get(name.lower(), before.value), name, is_copy
            )
        elif table := self._home_of(name):
            self._add_use(table, name, is_copy)

    def _home_of(self, name: str) -> str | None:
        """The table of a bare `[name]`: a measure's, or that of the nearest row with such a column."""
        key = name.lower()
        fields, owners = self._schema.fields, self._schema.owners.get(key, [])
        own = fields.get(self._home.lower(), ())
        if measure := self._schema.measures.get(key):
            return self._home if self._has_row and key in own else measure
        if f"[{key}]" in self.named and self._call.part != f"[{key}]":
            self._needs[self._call.part].append(f"[{key}]")
            return None
        call: _Call | None = self._call
        for _ in range(_MOST_ROW_CONTEXTS if owners else 0):
            if call is None:
                break
            if table := next((table for table in call.tables if key in fields.get(table.lower(), ())), None):
                return table
            call = call.outer
        if key in own and (self._has_row or not _GENERATED.fullmatch(key)):
            return self._home
        if key in self._texts or _GENERATED.fullmatch(key):
            return None
        if len(owners) == 1:
            return owners[0]
        self.unknown.append(name)
        return None

    def _add_use(self, table: str, column: str, is_copy: bool) -> None:
        table = self._schema.tables.get(table.lower(), table)
        if table not in self._call.tables:
            self._call.tables.append(table)
        self._found.append((self._call.part, self._call, table, column, is_copy))
