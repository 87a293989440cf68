"""The plain subset of Scala, rewritten line for line as Python: values, strings and chains of calls."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

_STRING_OR_COMMENT = re.compile(
    r'(?P<prefix>\b(?:s|f|raw)|\$)?(?:"""(?P<long>.*?)"""|(?<!\\)"(?P<short>(?:[^"\\\n]|\\.)*)")(?P<margin>\s*\.stripMargin)?'
    r"|//[^\n]*|/\*.*?(?:\*/|\Z)",
    re.DOTALL,
)
_INTERPOLATED = re.compile(r"\$\{([^{}]*)\}|\$(\w+)|[{}]")
_REWRITES: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"^[ \t]*import .*|\bnew\s+|:\s*_\*": "",
    r"\b(?:lazy\s+)?va[lr]\s+(\w+)(?:\s*:\s*[\w.\[\], ]+?)?\s*=": r"\1 =",
    r"\.to(Lower|Upper)Case\b(?:[ \t]*\(\))?": lambda found: f".{found[1].lower()}()",
    r"\b(?:Seq|List|Array)\(": "__sequence__(",
    r"\bMap\(": "__mapping__(",
    r"->": ",",
    r"&&": "&",
    r"\|\|": "|",
    r"!(?!=)": "~",
    r"\b(true|false)\b": lambda found: found[1].title(),
    r"\bnull\b": "None",
    r"^[ \t]+|(?<![ \t;])[ \t;]+$": "",
}
#: What the rewritten code calls, as Python.
PRELUDE = """
def __sequence__(*items): return list(items)
def __mapping__(*items): return dict(zip(items[::2], items[1::2]))
"""


class Api(NamedTuple):
    """How the Scala spelling of a library differs from its Python one."""

    #: Python that defines the names which Scala code takes for granted.
    imports: str
    #: For each prefix of a string, the function that it stands for.
    interpolators: Mapping[str, str]
    #: Patterns and their replacements. They do not apply inside strings.
    rewrites: Mapping[str, str]


def as_python(text: str, api: Api) -> str:
    """Anything beyond the subset, such as a block in braces, gives text that is not valid Python."""
    strings: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        body = found["short"] if found["long"] is None else found["long"]
        if body is None:
            return "\n" * found[0].count("\n")
        if found["margin"]:
            body = re.sub(r"(?m)^[ \t]*\|", "", body)
        is_formatted = found["prefix"] in ("s", "f", "raw")
        if is_formatted:
            body = _INTERPOLATED.sub(lambda part: f"{{{part[1] or part[2]}}}" if "$" in part[0] else part[0] * 2, body)
        quote = '"' if found["long"] is None else '"""'
        literal = f"{'f' * is_formatted}{quote}{body}{quote}"
        function = api.interpolators.get(found["prefix"])
        strings.append(f"{function}({literal})" if function else literal)
        return f"\0{len(strings) - 1}\0" + "\n" * (found["margin"] or "").count("\n")

    code = _STRING_OR_COMMENT.sub(set_aside, text.replace("\0", ""))
    if "{" in code:
        return "{"
    for pattern, replacement in {**api.rewrites, **_REWRITES}.items():
        code = re.sub(pattern, replacement, code, flags=re.MULTILINE)
    # A line that starts with a dot, or follows one that ends in `.` or `=`, goes on with the statement.
    code = re.sub(r"(?<!\n)\n+(?=\.)|(?<=[.=+])\n+", lambda found: "\\\n" * len(found[0]), code)
    return re.sub(r"\0(\d+)\0", lambda found: strings[int(found[1])], code)
