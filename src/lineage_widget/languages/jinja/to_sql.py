"""From the sandbox's output to SQL: a source line for each line, and for each gap whatever fits its place.

`{{ money('x') }} as y` becomes `jinja_money() as y`, and `from {{ env }}.sales` becomes `from __env__.sales`.
"""

import re
from typing import NamedTuple

from lineage_widget.languages.jinja.sandbox import GAP, LINE_MARK
from lineage_widget.languages.sql.templates import COMMENT

#: The time of a run changes no lineage.
CLOCKS = ("run_started_at", "modules.datetime", "modules.pytz")
_GAP = re.compile(GAP)
_TOKEN = re.compile(rf"""{COMMENT}|'[^']*'|"[^"]*"|`[^`]*`|{GAP}|\w+|\S""", re.DOTALL)
_BEFORE_TABLE = frozenset({"from", "join"})
_BEFORE_NAME = frozenset({"as", ":", "into", "table", "view", "update", "using", "exists"})
_BEFORE_QUERY = frozenset({"union", "all", "intersect", "except"})
_BEFORE_VALUE = frozenset({
    "select", "distinct", "where", "and", "or", "not", "on", "case", "when", "then", "else", "by", "having", "qualify",
    "in", "between", "like", "ilike", "limit", *",(+-*/%=<>|[",
})  # fmt: skip
_AFTER_VALUE = frozenset({
    "as", "from", "over", "where", "group", "order", "having", "qualify", "limit", "union", "is", "in", "and", "or",
    "asc", "desc",
})  # fmt: skip


class Sql(NamedTuple):
    text: str
    #: The template's line for each line of the text.
    lines: list[int]
    #: The name of each Unknown that was printed outside a comment, and its first line in the template.
    gaps: dict[str, int]
    #: The calls that stand for values which we could not render.
    stand_ins: frozenset[str]


def to_sql(output: str) -> Sql:
    texts, lines, current = [], [], 1
    for marked in output.split("\n"):
        pieces = LINE_MARK.split(marked)
        first = None
        for position, piece in enumerate(pieces):
            if position % 2:
                current = int(piece)
            elif first is None and piece.strip():
                first = current
        texts.append("".join(pieces[::2]))
        lines.append(first or current)
    text = "\n".join(texts)
    return _filled(text, lines) if _GAP.search(text) else Sql(text, lines, {}, frozenset())


def _filled(text: str, lines: list[int]) -> Sql:
    tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith(("--", "/*"))]
    pieces: list[str] = []
    gaps: dict[str, int] = {}
    stand_ins = set()
    before = ["", ""]
    position = line = 0
    for index, token in enumerate(tokens):
        word = token[0].lower()
        if names := _GAP.findall(token[0]):
            line += text.count("\n", position, token.start())
            for name in names:
                gaps.setdefault(name, lines[line])
            line += token[0].count("\n")
            after = tokens[index + 1][0].lower() if index + 1 < len(tokens) else ""
            around = text[token.start() - 1 : token.start()] + text[token.end() : token.end() + 1]
            names_cte = after == "as" and index + 2 < len(tokens) and tokens[index + 2][0] == "("
            if token["gap"] is None or names_cte or re.search(r"[\w.\ue002\ue003]", around):
                word = _GAP.sub(lambda gap: placeholder(gap["gap"]), token[0])
            else:
                ends_line = index + 1 < len(tokens) and "\n" in text[token.end() : tokens[index + 1].start()]
                word = _filling(token["gap"], before, after, ends_line=ends_line)
            stand_ins.update(re.findall(r"jinja_\w+\(\)|__jinja_\w+__", word))
            pieces += [text[position : token.start()], word]
            position = token.end()
        if word:
            before = [before[1], "," if word.endswith(",") else word]
    return Sql("".join(pieces) + text[position:], lines, gaps, frozenset(stand_ins))


def _filling(name: str, before: list[str], after: str, *, ends_line: bool) -> str:
    call = f"jinja_{_word(name)}()"
    earlier, last = before
    if name.startswith(CLOCKS) and last in _BEFORE_VALUE and last != "in":
        return "dbt_run_time()"
    if last in _BEFORE_NAME or (last in _BEFORE_TABLE and "(" not in name):
        return placeholder(name)
    if (last == "" and after == ",") or (last == "with" and after != "as"):  # It makes CTEs.
        comma = "" if after in (",", "select", "(") else ","
        return f"{'' if last else 'with '}{placeholder(name)} as (select 1){comma}"
    starts_query = last in _BEFORE_QUERY or (last == "(" and earlier in {"as", *_BEFORE_TABLE})
    if (starts_query or last in ("", ";")) and after in ("", ")", ";", "union"):
        return f"select * from {call}"
    if starts_query or (last == "*" and earlier in ("select", ".", ",")) or (last == "," and after == "select"):
        return ""
    if last in ("select", ",") and ends_line and after not in _AFTER_VALUE and re.match(r"[\w\ue002]", after):
        return f"{call},"  # It brings its own comma after the columns that it makes.
    if after == "from" and last not in _BEFORE_VALUE:
        return f", {call}"  # Or before them.
    if last == "in":
        return f"({call})"
    return call if last in _BEFORE_VALUE or last in _BEFORE_TABLE else ""


def placeholder(name: str) -> str:
    return f"__jinja_{_word(name)}__" if "(" in name else f"__{_word(name)}__"


def _word(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_")
