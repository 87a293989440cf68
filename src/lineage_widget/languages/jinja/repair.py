"""Take out the Jinja that cannot be rendered, leaving every line where it is."""

import re

#: What takes the place of an expression. It is undefined, so it renders as a gap.
UNRENDERED = "unrendered"
_QUOTED = r"""'[^'\n]*'|"[^"\n]*\""""
_TAG = re.compile(
    rf"""\{{\#.*?\#\}}|\{{\{{(?:{_QUOTED}|[^'"{{]|\{{(?![{{%]))*?\}}\}}|\{{%(?:[^{{]|\{{(?!%))*?%\}}"""
    r"""|\{[{%#](?:(?!\}\}|%\})[^\n])*(?:\}\}|%\})?""",
    re.DOTALL,
)
_WORD = r"""\s*['"]([^'"\\\n]+)['"]\s*"""
_CALL = rf"""\b(ref|source)\s*\({_WORD}(?:,{_WORD})?,?\s*\)"""
_PLAIN = re.compile(rf"\{{\{{-?\s*(?:{_CALL}|this|{UNRENDERED}\(\))\s*-?\}}\}}")
_STATEMENT = re.compile(r"\{%[-+]?\s*(\w+)\b(.*?)[-+]?%\}", re.DOTALL)
_HEAD = {"for": re.compile(r"[\w\s,()]+?\sin\s"), "set": re.compile(r"\s+\w+\s*=")}
_CAPTURING = ("macro", "call", "set", "test", "docs", "materialization")


def stated_calls(source: str) -> list[str]:
    """The model or `source.table` of each call with plain arguments, in whatever branch it stands."""
    tags = (tag for tag in _TAG.findall(source) if not tag.startswith("{#"))
    calls = (call for tag in tags for call in re.findall(_CALL, tag))
    return [(second or first) if name == "ref" else f"{first}.{second}" for name, first, second in calls]


def without_line(source: str, line: int) -> str:
    """The source with the tags that touch one line made harmless."""
    lines = source.split("\n")
    start = sum(len(text) + 1 for text in lines[: line - 1])
    end = start + len("".join(lines[line - 1 : line]))
    return _TAG.sub(lambda tag: _harmless(tag[0]) if tag.start() <= end and tag.end() > start else tag[0], source)


def without_logic(source: str) -> str:
    """The source with only plain `ref`, `source` and `this` left, each loop's body once, and each `if`'s first arm."""
    pieces, position = [], 0
    blocks: list[tuple[str, bool]] = []  # Each open block, and whether its text is dropped, for itself or an outer one.
    for tag in _TAG.finditer(source):
        dropped = bool(blocks) and blocks[-1][1]
        text = source[position : tag.start()]
        pieces.append(_blank(text) if dropped else text)
        pieces.append(_harmless(tag[0]) if tag[0].startswith("{{") and not dropped else _blank(tag[0]))
        position = tag.end()
        if statement := _STATEMENT.fullmatch(tag[0]):
            word = statement[1]
            if word in ("if", "for") or (word in _CAPTURING and not (word == "set" and "=" in statement[2])):
                blocks.append((word, dropped or word in _CAPTURING))
            elif blocks and word in ("else", "elif"):
                blocks[-1] = blocks[-1][0], True
            elif blocks and word == f"end{blocks[-1][0]}":
                blocks.pop()
    return "".join(pieces) + source[position:]


def _harmless(tag: str) -> str:
    if _PLAIN.fullmatch(tag):
        return tag
    if tag.startswith("{{"):
        return _blank(tag) if re.match(r"\{\{-?\s*config\b", tag) else f"{{{{ {UNRENDERED}() }}}}{_blank(tag)}"
    statement = _STATEMENT.fullmatch(tag)
    word, rest = statement.groups() if statement else ("", "")
    if word in ("if", "elif"):
        return f"{{% {word} {UNRENDERED} {_blank(tag)}%}}"
    if word in _HEAD and (head := _HEAD[word].match(rest)):
        return f"{{% {word} {' '.join(head[0].split())} {UNRENDERED} {_blank(tag)}%}}"
    return tag if word in ("else", "endif", "endfor", "endset", "endmacro") else _blank(tag)


def _blank(text: str) -> str:
    return " " + "\n" * text.count("\n")
