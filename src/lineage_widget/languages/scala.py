"""The plain subset of Scala, rewritten line for line as Python: values, strings and chains of calls."""

import re

_STRING_OR_COMMENT = re.compile(
    r'(?P<prefix>\b(?:s|f|raw)|\$)?(?:"""(?P<long>.*?)"""|(?<!\\)"(?P<short>(?:[^"\\\n]|\\.)*)")(?P<margin>\s*\.stripMargin)?'
    r"|//[^\n]*|/\*.*?(?:\*/|\Z)",
    re.DOTALL,
)
_INTERPOLATED = re.compile(r"\$\{([^{}]*)\}|\$(\w+)|[{}]")
_NO_BRACKETS = (
    "distinct|cache|persist|count|show|toDF|collect|first|asc|desc|isNull|isNotNull|dropDuplicates|load|save|start|"
    "execute|getOrCreate|printSchema|toLowerCase|toUpperCase"
)
_REWRITES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"^[ \t]*import .*", ""),
        (r"\b(?:lazy\s+)?va[lr]\s+(\w+)(?:\s*:\s*[\w.\[\], ]+?)?\s*=", r"\1 ="),
        (r"\.as\[\w+\]|\bnew\s+", ""),
        (r"\.as\(", ".alias("),
        (rf"\.({_NO_BRACKETS})\b(?![ \t]*\()", r".\1()"),
        (r"\.to(Lower|Upper)Case", lambda found: "." + found[1].lower()),
        (r"\b(?:Seq|List|Array)\(", "__sequence__("),
        (r"\bMap\(", "__mapping__("),
        (r":\s*_\*", ""),
        (r"->", ","),
        (r"=!=", "!="),
        (r"===", "=="),
        (r"&&", "&"),
        (r"\|\|", "|"),
        (r"!(?!=)", "~"),
        (r"\b(true|false)\b", lambda found: found[1].title()),
        (r"\bnull\b", "None"),
        (r"\bSaveMode\.(\w+)", r"'\1'"),
        (r"^[ \t]+|(?<![ \t;])[ \t;]+$", ""),
    )
]
#: What the rewritten code calls, as Python.
PRELUDE = """
from pyspark.sql.functions import *
def __sequence__(*items): return list(items)
def __mapping__(*items): return dict(zip(items[::2], items[1::2]))
"""


def as_python(text: str) -> str:
    """Anything beyond the subset, such as a block in braces, gives text that is not valid Python."""
    strings: list[str] = []

    def held(found: re.Match[str]) -> str:
        body = found["short"] if found["long"] is None else found["long"]
        if body is None:
            return "\n" * found[0].count("\n")
        if found["margin"]:
            body = re.sub(r"(?m)^[ \t]*\|", "", body)
        is_formatted = found["prefix"] in ("s", "f", "raw")
        if is_formatted:
            body = _INTERPOLATED.sub(lambda one: f"{{{one[1] or one[2]}}}" if one[0][0] == "$" else one[0] * 2, body)
        quote = '"' if found["long"] is None else '"""'
        literal = f"{'f' * is_formatted}{quote}{body}{quote}"
        strings.append(f"col({literal})" if found["prefix"] == "$" else literal)
        return f"\0{len(strings) - 1}\0" + "\n" * (found["margin"] or "").count("\n")

    code = _STRING_OR_COMMENT.sub(held, text.replace("\0", ""))
    if "{" in code:
        return "{"
    for pattern, replacement in _REWRITES:
        code = pattern.sub(replacement, code)
    # A line that starts with a dot, or follows one that ends in `.` or `=`, goes on with the statement.
    code = re.sub(r"(?<!\n)\n+(?=\.)|(?<=[.=+])\n+", lambda found: "\\\n" * len(found[0]), code)
    return re.sub(r"\0(\d+)\0", lambda found: strings[int(found[1])], code)
