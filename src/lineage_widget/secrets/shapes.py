"""Secrets that show by their shape: issued tokens, the password in an address, and `Pwd=...` in a connection string."""

import re
from collections.abc import Iterator

from lineage_widget.secrets.names import is_secret_name, may_be_secret

#: The start and end of a part of a text.
Span = tuple[int, int]

_ISSUED = r"""
    dapi[0-9a-f]{32}(?:-\d)? | dose[0-9a-f]{32}                     # Databricks
  | A[KS]IA[0-9A-Z]{16}                                             # AWS
  | gh[pousr]_\w{30,} | github_pat_\w{22,} | glpat-[\w-]{20,}
  | sk-(?=[a-z_-]{0,40}[A-Z\d])[\w-]{20,} | [sr]k_(?:live|test)_\w{16,}
  | xox[abeprs]-[\w-]{10,} | AIza[\w-]{35} | ya29\.[\w-]{20,}
  | hf_[A-Za-z0-9]{30,} | npm_[A-Za-z0-9]{36} | dbt[cu]_(?=[a-z_]{0,40}[A-Z\d])[\w-]{40,}
  | SG\.[\w-]{16,}\.[\w-]{16,}
  | eyJ[\w-]{8,}\.[\w-]+\.[\w-]*                                    # JSON Web Token
  | [\w~.]{3}\dQ~[\w~.-]{31,34}                                     # Microsoft Entra client secret
"""
#: Each has one group, which is the secret.
_SHAPES = tuple(
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        rf"(?<![\w-])({_ISSUED})",
        r"(?<![\w+/])([A-Za-z0-9+/]{86}==)",  # An Azure storage account's key.
        r"-----BEGIN[ A-Z]*PRIVATE[ ]KEY[ A-Z]*-----((?:[^-]|-(?!----END))+)",
        r"\b[Bb]earer[ ]((?=[A-Za-z]?[a-z]*[^\sa-z.,])[\w.~+/=-]{8,})",
        r"\bBasic[ ](?!(?:[A-Z]?[a-z]{2,})+\b)((?:[A-Za-z\d+/]{4}){2,}(?:[A-Za-z\d+/]{2,3}={0,2})?)(?![\w-])",
        # The password may hold @ or /. What follows a port is a path, which may hold @ too.
        r"""://[^/:@\s'"]*:(?!\d+[/?;])([^\s'"@;]{1,200}(?:@[^\s'"@/;,]{1,200})*)@""",
        r"https?://([\w-]{20,})@",
        r"""jdbc:oracle:\w+:[^\s/@'"]+/(\S{1,200})@""",
        r"hooks\.slack\.com/services/([\w/]+)",
    )
)
#: Those that a text can hold with no space and no address in it.
_UNSPACED = [shape for shape in _SHAPES if "[ ]" not in shape.pattern and "://" not in shape.pattern]
_SETTING = re.compile(
    r"""(?<![\w.-])((?i:api |access |secret )?[A-Za-z][\w.-]{0,100})"""
    r"""(?:\\?["']|\*\*)?[ \t]*(=|:(?![:/])| is )(?:\*\* )?[ \t]*"""
)
_VALUE = re.compile(r"""\\?(["'])\1?([^"'\n\\]{1,500})|\{((?!\{)[^}\n]{1,500})\}|([^;&\s'"{]{1,2000})""")
#: In an address or a connection string, these name secrets too.
_PARAMETERS = frozenset({"key", "sig", "code", "auth"})
#: A shape that starts with one of these goes on beyond a space.
SHAPE_WORDS = frozenset({*_PARAMETERS, "bearer", "basic", "jdbc"})
#: In a connection string, a value goes on to the next semicolon.
_TO_SEMICOLON = re.compile(r"[^;=\n]{1,100}(?=;)")
_MARKS = re.compile(r"[=:]|[^\s]{16}|earer |Basic | is |-----")


def find_shapes(text: str) -> Iterator[Span]:
    """Where prose, an address or the inside of a string literal holds a secret.

    >>> text = "Server=db;Pwd=hunter2;Port=1433"
    >>> [text[start:end] for start, end in find_shapes(text)]
    ['hunter2']
    """
    if not _MARKS.search(text):
        return
    for shape in _SHAPES:
        yield from (found.span(1) for found in shape.finditer(text) if may_be_secret(found[1]))
    for setting in _SETTING.finditer(text):
        name, sign, start = setting[1], setting[2], setting.start()
        is_parameter = name.lower() in _PARAMETERS and sign == "=" and text[start - 1 : start] in ("?", "&", ";")
        if (is_parameter or is_secret_name(name)) and (span := _find_value(text, setting)):
            yield span


def may_be_shape(chunk: str) -> bool:
    """Whether a text without spaces is a shape, or part of an address. `SHAPE_WORDS` tell of the other shapes."""
    return "://" in chunk or (len(chunk) >= 15 and any(shape.search(chunk) for shape in _UNSPACED))


def _find_value(text: str, setting: re.Match[str]) -> Span | None:
    """After `name=` any value counts. In "Token: the asset that is sold", a plain word is the start of a sentence."""
    found = _VALUE.match(text, setting.end())
    if found is None or found.lastindex is None:
        return None
    start, value = found.start(found.lastindex), found[found.lastindex]
    is_bare = found[4] is not None
    if is_bare:
        value = value.rstrip(",.)]}")
    is_tight = setting[2] == "=" and not any(map(str.isspace, setting[0]))
    is_listed = setting[2] == "=" and text[setting.start() - 3 : setting.start()].rstrip().endswith(";")
    is_prose = re.fullmatch(r"[^\d!#%*+@^~]*|\d{0,3}", value)
    if not may_be_secret(value) or value == "$" or (is_bare and is_prose and not (is_tight or is_listed)):
        return None
    rest = _TO_SEMICOLON.match(text, start) if is_bare and is_listed else None
    return start, rest.end() if rest else start + len(value)
