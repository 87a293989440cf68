"""A manifest's compiled code, brought back to what the model's own file says, and the secrets pasted into it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from lineage_widget.inputs.documents import Entry, text_of, texts
from lineage_widget.languages.jinja.to_sql import Sql
from lineage_widget.model.traversal import breadth_first
from lineage_widget.secrets.literals import Formula
from lineage_widget.secrets.names import holds_secrets, may_be_secret

_PREFIX = "__dbt__cte__"
_INJECTED = re.compile(rf"\s*{_PREFIX}\w+\s+as\s*(?=\()", re.IGNORECASE)
_NAME = re.compile(rf"""(["`]?)\b{_PREFIX}(\w+)\1""", re.IGNORECASE)
_WITH = re.compile(rf"\bwith(?:\s+recursive)?(?=\s+{_PREFIX})", re.IGNORECASE)
_BRACKET = re.compile(r"""--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|[()]""", re.DOTALL)
_COMMA = re.compile(r"\s*,")
#: Matching lines takes quadratic time at worst.
_MOST_PAIRS = 4_000_000
#: A name that `var` or `env_var` asks for, or that Jinja gives a value.
_VARIABLE = re.compile(r"""var\s*\(\s*['"]([\w.-]+)['"]|\{%-?\s*set\s+(\w+)|\b(\w+)=['"]""")
_QUOTED_DEFAULT = re.compile(r"""var\s*\(\s*['"][\w.-]+['"]\s*,[^)]*|\{%-?\s*set\s.*?%\}|\b\w+=(['"]).*?\1""")


def compiled_sql(code: str, injected: Sequence[str], ephemerals: Mapping[str, str]) -> Sql:
    """`injected` has the CTEs that dbt put in front, and `ephemerals` the SQL name of each ephemeral model."""
    if _PREFIX in code.lower():
        code = _without_injected(code, injected)
        code = _NAME.sub(lambda name: ephemerals.get(name[2].lower(), name[2]), code)
    return Sql(code, [], {})  # Its lines are left to `source_lines`.


def _without_injected(code: str, injected: Sequence[str]) -> str:
    """Ephemeral models are nodes of their own, so their copies go."""
    if not (start := _WITH.search(code)):
        return code
    position, has_more = start.end(), True
    while has_more and (head := _INJECTED.match(code, position)):
        begin = position + len(head[0]) - len(head[0].lstrip())
        known = next((cte for cte in map(str.strip, injected) if cte and code.startswith(cte, begin)), None)
        position = begin + len(known) if known else _bracket_end(code, head.end())
        comma = _COMMA.match(code, position)
        position, has_more = comma.end() if comma else position, bool(comma)
    return code[: start.end() if has_more else start.start()] + code[position:]


def _bracket_end(code: str, position: int) -> int:
    depth = 0
    for token in _BRACKET.finditer(code, position):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if not depth:
            return token.end()
    return len(code)


def source_lines(code: str, raw: str) -> list[int]:
    """For each compiled line, the line of the file that is most likely to have made it."""
    made, written = ([line.strip() for line in text.split("\n")] for text in (code, raw))
    if not raw or len(made) == len(written) or len(made) * len(written) > _MOST_PAIRS:
        return [min(number, len(written) if raw else number) for number in range(1, len(made) + 1)]
    filled = [number for number, line in enumerate(written) if line] or [0]
    wanted = [number for number, line in enumerate(made) if line]
    matcher = SequenceMatcher(None, [written[at] for at in filled], [made[at] for at in wanted], autojunk=False)
    lines = [1] * len(made)
    for kind, start, end, first, last in matcher.get_opcodes():
        places = filled[start:end] or [filled[max(start - 1, 0)]]
        if kind != "equal":  # A line that only steers Jinja makes none.
            places = [index for index in places if not written[index].startswith(("{%", "{#", "{{ config"))] or places
        for offset, number in enumerate(wanted[first:last]):
            lines[number] = places[min(offset, len(places) - 1)] + 1
    return lines


def pasted_secrets(model: Entry, macros: Entry, raw: str, code: str) -> Iterator[str]:
    """A manifest keeps no variables. So where a model or its macros use a secret, each new literal counts as one."""
    used = breadth_first(texts(model, "depends_on", "macros"), lambda key: texts(macros, key, "depends_on", "macros"))
    templates = [text_of(macros, key, "macro_sql") for key in used]
    if any(map(_uses_secret, [raw, *templates])):
        written = _QUOTED_DEFAULT.sub("", "\n".join([raw, *templates]))
        for token in Formula(code).tokens:
            # A double quote is left to names, which `ref` and `source` bring.
            is_string = token.kind == "string" and code[token.span[0] - 1] != '"'
            if is_string and token.text not in written and may_be_secret(token.text):
                yield token.text


@lru_cache(maxsize=1024)  # Most models use the same macros.
def _uses_secret(template: str) -> bool:
    return "{" in template and any(holds_secrets("".join(names)) for names in _VARIABLE.findall(template))
