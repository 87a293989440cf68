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
_STATEMENT = re.compile(r"\{%[-+]?\s*(\w+)\b(.*?)[-+]?%\}", re.DOTALL)
_HEAD = {"for": re.compile(r"[\w\s,()]+?\sin\s"), "set": re.compile(r"\s+\w+\s*=")}


def code_tags(source: str) -> list[str]:
    """Each `{{ ... }}` and `{% ... %}`, in whatever branch it stands."""
    return [tag for tag in _TAG.findall(source) if not tag.startswith("{#")]


class Repairer:
    def __init__(self, kept: str, silent: str, blocks: tuple[str, ...]) -> None:
        """The patterns match the expressions that always render, and the start of those that print nothing.

        `blocks` are the caller's own block tags whose text is no output.
        """
        self._kept = re.compile(rf"\{{\{{-?\s*(?:{kept}|{UNRENDERED}\(\))\s*-?\}}\}}")
        self._silent = re.compile(rf"\{{\{{-?\s*(?:{silent})")
        self._capturing = ("macro", "call", "set", *blocks)

    def without_line(self, source: str, line: int) -> str:
        """The source with the tags that touch one line made harmless."""
        lines = source.split("\n")
        start = sum(len(text) + 1 for text in lines[: line - 1])
        end = start + len("".join(lines[line - 1 : line]))
        return _TAG.sub(lambda tag: tag[0] if tag.end() <= start or tag.start() > end else self._defuse(tag[0]), source)

    def without_logic(self, source: str) -> str:
        """The source with only the kept expressions left, each loop's body once, and each `if`'s first arm."""
        pieces, position = [], 0
        blocks: list[tuple[str, bool]] = []  # Each open block, and whether its text is dropped.
        for tag in _TAG.finditer(source):
            dropped = bool(blocks) and blocks[-1][1]
            text = source[position : tag.start()]
            pieces.append(_blank(text) if dropped else text)
            pieces.append(self._defuse(tag[0]) if tag[0].startswith("{{") and not dropped else _blank(tag[0]))
            position = tag.end()
            if statement := _STATEMENT.fullmatch(tag[0]):
                word = statement[1]
                if word in ("if", "for", *self._capturing) and not (word == "set" and "=" in statement[2]):
                    blocks.append((word, dropped or word in self._capturing))
                elif blocks and word in ("else", "elif"):
                    blocks[-1] = blocks[-1][0], True
                elif blocks and word == f"end{blocks[-1][0]}":
                    blocks.pop()
        return "".join(pieces) + source[position:]

    def _defuse(self, tag: str) -> str:
        if self._kept.fullmatch(tag):
            return tag
        if tag.startswith("{{"):
            return _blank(tag) if self._silent.match(tag) else f"{{{{ {UNRENDERED}() }}}}{_blank(tag)}"
        statement = _STATEMENT.fullmatch(tag)
        word, rest = statement.groups() if statement else ("", "")
        if word in ("if", "elif"):
            return f"{{% {word} {UNRENDERED} {_blank(tag)}%}}"
        if word in _HEAD and (head := _HEAD[word].match(rest)):
            return f"{{% {word} {' '.join(head[0].split())} {UNRENDERED} {_blank(tag)}%}}"
        return tag if word in ("else", "endif", "endfor", "endset", "endmacro") else _blank(tag)


def _blank(text: str) -> str:
    return " " + "\n" * text.count("\n")
