"""DAX text to a tree of brackets and variables. Operators stay flat: their order never decides what feeds a value."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

_TOKEN = re.compile(
    r"""(?P<skip>\s+|(?://|--)[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<text>"[^"]*(?:""[^"]*)*")
    |(?P<table>'[^']*(?:''[^']*)*')
    |(?P<field>\[[^\]]*(?:\]\][^\]]*)*(?:\]|\Z))
    |(?P<word>[^\W\d]\w*(?:\.\w+)*)
    |(?P<sign>[0-9][\w.]*|.)""",
    re.VERBOSE | re.DOTALL,
)
_OPERATORS = ("RETURN", "NOT", "IN")


class Term(Struct):
    """By `kind`: a `text`, `table`, `word` or `sign`; a `field` of `table`, which may be empty; or one with `parts`.

    Those are a `call` of the function `value` (brackets alone have none), a `list` in braces, and a `block`, whose
    parts define its `names` and then give its result.
    """

    kind: str
    value: str = ""
    table: str = ""
    parts: "list[list[Term]]" = []
    names: list[str] = []


class Formula(NamedTuple):
    terms: list[Term]
    #: On one line, without comments.
    text: str
    is_balanced: bool
    #: The lower-cased names in it that may be tables.
    tables: frozenset[str]


class _Token(NamedTuple):
    kind: str
    value: str
    written: str
    is_spaced: bool


def parse(text: str) -> Formula:
    """Any text gives a tree. Brackets that do not match are closed or passed over."""
    tokens, root = list(_tokens(text)), Term("call", parts=[[]])
    stack, is_balanced = [root], not tokens or tokens[-1].kind != "field" or tokens[-1].written.endswith("]")
    for token in tokens:
        word = token.value.upper() if token.kind == "word" else ""
        if word in ("VAR", "RETURN"):
            _start_definition(stack, word)
        elif token.written in (",", ";", ")", "}"):
            while stack[-1].kind == "block":
                stack.pop()
            if token.written in ",;" and len(stack) > 1:
                stack[-1].parts.append([])
            elif len(stack) > 1:
                stack.pop()
            elif token.written in ")}":
                is_balanced = False
        else:
            _add_term(stack, token)
    is_balanced &= all(term.kind == "block" for term in stack[1:])
    shown = "".join(" " * token.is_spaced + token.written for token in tokens).strip()
    tables = frozenset(token.value.lower() for token in tokens if token.kind in ("word", "table"))
    return Formula(root.parts[0], shown, is_balanced, tables)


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


def _start_definition(stack: list[Term], word: str) -> None:
    """A VAR where a value is due opens a block. Any other VAR, and RETURN, ends the definition before it."""
    terms = stack[-1].parts[-1]
    is_due = not terms or (terms[-1].kind == "sign" and not terms[-1].value[0].isdigit())
    if word == "RETURN" or not is_due:
        while stack[-1].kind == "block" and len(stack[-1].parts) > len(stack[-1].names):
            stack.pop()
    if word == "VAR" and (is_due or stack[-1].kind != "block"):
        stack[-1].parts[-1].append(block := Term("block"))
        stack.append(block)
    if stack[-1].kind == "block":
        stack[-1].parts.append([])
        stack[-1].names += [""] * (word == "VAR")


def _add_term(stack: list[Term], token: _Token) -> None:
    holder = stack[-1]
    terms = holder.parts[-1]
    before = terms[-1] if terms else Term("")
    is_name = before.kind == "word" and before.value.upper() not in _OPERATORS
    if holder.kind == "block" and len(holder.names) == len(holder.parts) and not terms:
        if not holder.names[-1]:
            holder.names[-1] = token.value.lower()
            return
        if token.written == "=":
            return
    if token.written in ("(", "{"):
        function = terms.pop().value.upper() if is_name and token.written == "(" else ""
        terms.append(Term("call" if token.written == "(" else "list", function, parts=[[]]))
        stack.append(terms[-1])
    elif token.kind != "field":
        terms.append(Term(token.kind, token.value))
    elif (before.kind, before.value) != ("sign", "."):  # `Orders[Date].[Year]` is made from the column before it.
        terms.append(Term("field", token.value, terms.pop().value if is_name or before.kind == "table" else ""))
