"""Expand the `@` macros of a model into SQL that keeps its lines.

A variable without a value becomes a placeholder, and a macro that is not known a gap, as in Jinja.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from lineage_widget.languages.budget import Budget
from lineage_widget.languages.marks import GAP_END, GAP_START
from lineage_widget.languages.sql.positions import expected_after
from lineage_widget.model.partial_text import PartialText, placeholder
from lineage_widget.readers.sqlmesh.conditions import value_of
from lineage_widget.readers.sqlmesh.operators import OPERATORS
from lineage_widget.readers.sqlmesh.syntax import (
    TOKEN,
    as_lambda,
    closing,
    listed,
    literal,
    members,
    outer_tokens,
    unquoted,
)

#: What each run sets. No column feeds these.
OF_THE_RUN = re.compile(
    r"(?:start|end|execution|latest)_(?:dt|dtntz|date|ds|ts|tstz|epoch|millis|hour|time)"
    r"|runtime_stage|this_env|model_kind_name|gateway"
)
_VARIABLE = re.compile(r"@\{(\w+)\}|@(\w+)")
_KEYWORD = re.compile(r"(\w+)\s*:=(.*)", re.DOTALL)
_CLAUSES = ("with", "join", "where", "group_by", "having", "order_by", "limit")
_CLAUSE_START = re.compile(
    r"(?i)@?(?:join|where|group(?:_by)?|having|qualify|order(?:_by)?|limit)|left|right|inner|full|cross|union|\)"
)
_JOIN_KIND = re.compile(r"(?i)(?:\b(?:left|right|inner|full|cross|outer)\b\s*)+\Z")
_BEFORE_NAME = ("FROM", "JOIN", "AS", ".", "TABLE", "INTO", "UPDATE")
_MOST_STEPS = 200_000
#: The parameters of the lambdas around a text. Unlike variables, they need no `@`.
_Locals = Mapping[str, str]


class Macros:
    def __init__(self, variables: Mapping[str, str], note: Callable[[str, str], None], quote: str = '"') -> None:
        """`variables` hold SQL, by lower-cased name. `note` is told of each that the model itself sets."""
        self.variables, self._note, self._quote = dict(variables), note, quote
        self._budget = Budget(_MOST_STEPS)
        #: The conditions that could not be told, and that choose between two texts.
        self.undecided: list[str] = []

    def expand(self, text: str, names: _Locals | None = None, *, is_name: bool = False) -> str:
        """With `is_name`, a string's quotes are left out."""
        names = names or {}
        if "@" not in text and not names:
            return text
        out, at, last, earlier = "", 0, "", ""
        while token := TOKEN.search(text, at):
            self._budget.spend()
            out, at, word = out + text[at : token.start()], token.end(), token[0]
            if re.fullmatch(r"@\w+", word) and text[at : at + 1] == "(":
                end = closing(text, at + 1)
                name, arguments, at = word[1:].lower(), listed(text[at + 1 : end]), end + 1
                if name in _CLAUSES:
                    word, out, at = self._clause(name, arguments, names, out, text, at)
                else:
                    word = self._call(name, arguments, names, expected_after(last, earlier) == "value")
                    word = unquoted(word) if is_name or last in _BEFORE_NAME or text[at : at + 1] == "." else word
                if not word and last == ",":
                    out = "".join(out.rsplit(",", 1))
                elif not word and (comma := re.compile(r"\s*,").match(text, at)):
                    at = comma.end()
                self._budget.spend(0, len(word))
                out += word + "\n" * text.count("\n", token.start(), at)
            elif token["comment"]:
                out += word
            else:
                word = self._word(token, names, is_name or last in _BEFORE_NAME or text[at : at + 1] == ".")
                self._budget.spend(0, len(word))
                out += word
            if word and not token["comment"]:
                last, earlier = word.upper(), last
        return out + text[at:]

    def _word(self, token: re.Match[str], names: _Locals, is_name: bool) -> str:
        word = token[0]
        if token["word"] and (word.lower() in names or re.fullmatch(r"@\w+", word)):
            value = self._value(word.lstrip("@").lower(), names)
            return unquoted(value) if is_name and value[:1] == "'" else value
        if token["string"] and word[0] != "@" and "@{" not in word:
            return word
        inner = word[1:] if word[0] == "@" and not token["word"] else word
        return _VARIABLE.sub(lambda found: unquoted(self._value((found[1] or found[2]).lower(), names)), inner)

    def _value(self, name: str, names: _Locals) -> str:
        if (found := names.get(name, self.variables.get(name))) is not None:
            return found
        return f"'@{name}'" if OF_THE_RUN.fullmatch(name) else placeholder(name)

    def _clause(
        self, name: str, arguments: list[str], names: _Locals, out: str, text: str, at: int
    ) -> tuple[str, str, int]:
        """`@WHERE(cond) a > 1`: the keyword, or nothing and the place after the clause. An idle CTE does no harm."""
        if name == "with" or value_of(self.expand("".join(arguments[:1]), names)) not in (False, 0):
            return name.upper().replace("_", " ") + " ", out, at
        ends = (token.start() for token in outer_tokens(text, at) if _CLAUSE_START.fullmatch(token[0]))
        end = next((own for own in ends if text[own] != ")" or closing(text, at) == own), len(text))
        return " ", _JOIN_KIND.sub(lambda found: "\n" * found[0].count("\n"), out) if name == "join" else out, end

    def _call(self, name: str, arguments: list[str], names: _Locals, is_value: bool) -> str:
        def given(at: int) -> str:
            return self.expand(arguments[at], names) if at < len(arguments) else ""

        if name == "def" and len(arguments) == 2:
            key = arguments[0].lower()
            self.variables[key] = arguments[1] if as_lambda(arguments[1]) else given(1)
            self._note(key, unquoted(self.variables[key]))
            return ""
        if name in ("var", "blueprint_var") and arguments:
            key = unquoted(given(0)).lower()
            return self.variables.get(key) or given(1) or placeholder(key)
        if name == "if" and arguments:
            if (holds := value_of(given(0))) is None and given(0).upper() != "NULL":
                self.undecided += [given(0)] * (len(arguments) > 2)
                return given(1)
            return given(1 if holds else 2)
        if name == "eval" and arguments:
            return given(0) if (value := value_of(given(0))) is None else literal(value)
        if name in ("each", "filter", "reduce") and len(arguments) > 1 and PartialText(given(0)).only_name is None:
            return self._over(
                name, [own for at in range(len(arguments) - 1) for own in members(given(at))], arguments[-1], names
            )
        if as_lambda(self.variables.get(name, "")):
            return self._apply(self.variables[name], [given(at) for at in range(len(arguments))], {})
        values = [given(at) for at, own in enumerate(arguments) if not _KEYWORD.match(own)]
        keywords = {
            found[1].lower(): self.expand(found[2].strip(), names)
            for found in filter(None, map(_KEYWORD.match, arguments))
        }
        try:
            return OPERATORS[name](*values, **keywords).replace("`", self._quote)
        except (KeyError, TypeError):
            gap = f"{GAP_START}{name}(){GAP_END}"
            columns = [own for value in values if not as_lambda(value) for own in members(value)]
            return f"COALESCE({', '.join([gap, *columns])})" if is_value and columns else gap

    def _over(self, name: str, items: list[str], function: str, names: _Locals) -> str:
        if name == "reduce":
            return reduce(lambda one, other: self._apply(function, [one, other], names), items) if items else ""
        results = [self._apply(function, [item], names) for item in items]
        if name == "filter":
            results = [item for item, test in zip(items, results, strict=True) if value_of(test) not in (False, 0)]
        return ", ".join(filter(None, results))

    def _apply(self, function: str, arguments: Sequence[str], names: _Locals) -> str:
        parameters, body = as_lambda(self.variables.get(function.lstrip("@").lower(), function)) or ([], function)
        values = members(arguments[0]) if len(parameters) > len(arguments) == 1 else arguments
        return self.expand(body, {**names, **dict(zip(map(str.lower, parameters), values, strict=False))}).strip()
