"""`${x}`, `$(x)`, `&{x}` and `<% x %>`: filled in, or else disguised as letters so that they can stand in a name."""

import re
from collections.abc import Mapping

PLACEHOLDER = re.compile(r"(?:[$&]\{|\$\(|<% *)([\w.:-]+)(?:[})]| *%>)")
_PLAIN = "${}().:-&<%> "
_DISGUISED = "".join(chr(0xE000 + offset) for offset in range(len(_PLAIN)))
_HIDE = str.maketrans(_PLAIN, _DISGUISED)
#: Ends a quoted table's name that only its letter case tells from another in the statement.
QUOTED = "\ue0ff"
_SHOW = str.maketrans(_DISGUISED, _PLAIN, QUOTED)


#: A script can give values itself: Spark's and Hive's SET, sqlcmd's :setvar, and a Databricks widget's default.
_SETTING = (
    r"^[ \t]*(?:SET[ \t]+(?:hivevar:|hiveconf:)?(?P<set>[\w.]+)[ \t]*=|:setvar[ \t]+(?P<setvar>\w+)"
    r"|CREATE[ \t]+WIDGET[ \t]+\w+[ \t]+(?P<widget>\w+)[ \t]+DEFAULT)[ \t]*(?P<value>'[^'\n]*'|\"[^\"\n]*\"|[^;\n]*)"
)
_SETTING_OR_PLACEHOLDER = re.compile(f"{PLACEHOLDER.pattern}|{_SETTING}", re.IGNORECASE | re.MULTILINE)
_LONGEST_VALUE = 10_000


def _may_have(text: str) -> bool:
    return "$" in text or "&{" in text or "<%" in text


def value_of(name: str, params: Mapping[str, str], settings: Mapping[str, str]) -> str | None:
    keys = name.lower(), name.lower().rpartition(":")[2]  # Hive writes ${hivevar:x}.
    return next((values[key] for values in (params, settings) for key in keys if key in values), None)


def filled(text: str, params: Mapping[str, str], settings: dict[str, str]) -> str:
    """The text with values put in. `params` win over the script's own `settings`, which this adds to.

    Keys are lower-cased. A value stays on its line, so that later lines keep their numbers.
    """

    def value(match: re.Match[str]) -> str:
        found = value_of(match[1], params, settings)
        return match[0] if found is None else found.replace("\n", " ")

    def either(match: re.Match[str]) -> str:
        if match[1]:
            return value(match)
        given = match["value"]
        if match["set"] and given[:1] not in "'\"" and given.count("(") > given.count(")"):  # It goes on below.
            given = text[match.start("value") : match.end() + _LONGEST_VALUE].partition(";")[0]
            given = re.sub(r"('[^']*')|--.*", lambda piece: piece[1] or "", given)
        given = PLACEHOLDER.sub(value, given.strip())[:_LONGEST_VALUE]
        name = match["set"] or match["setvar"] or match["widget"]
        settings[name.lower()] = given if match["set"] else given.strip("'\"")
        return PLACEHOLDER.sub(value, match[0])

    has_work = _may_have(text) or "set " in (lower := text.lower()) or "widget " in lower
    return _SETTING_OR_PLACEHOLDER.sub(either, text) if has_work else text


def disguised(text: str) -> str:
    """The text, at the same length, with each placeholder reading as part of a word."""
    return PLACEHOLDER.sub(lambda match: match[0].translate(_HIDE), text) if _may_have(text) else text


def revealed(name: str) -> str:
    return name if name.isascii() else name.translate(_SHOW)


def names_in(text: str) -> list[str]:
    return [match[1] for match in PLACEHOLDER.finditer(text)]
