"""SQL files that Python code fills in before it sends them: their `{fields}`, and whether the code has sent one."""

import re
from hashlib import blake2b

from lineage_widget.sql.syntax.placeholders import PLACEHOLDER

_COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
_FIELD = re.compile(rf"{_COMMENT}|'[^']*'|(?<![$&{{])(?<!\\\w)(\{{[^\W\d][\w.]*\}})(?!\}})", re.DOTALL)
#: A field that the script fills in itself, as in `REPLACE(query, '{table}', name)`.
_REPLACED = re.compile(r""",\s*['"](\{[\w.]+\})['"]\s*,""")
_FILLED_IN = re.compile(rf"{PLACEHOLDER.pattern}|\{{[^{{}}\n]*\}}|[{{}}\n]")


def with_placeholders(text: str) -> str:
    """Each `{field}` of `str.format` as `${field}`. Strings are left alone, since `'{a}'` is also an array."""
    if "{" not in text:
        return text
    own = set(_REPLACED.findall(text)) if "replace" in text.lower() else set()
    return _FIELD.sub(lambda match: f"${match[1]}" if match[1] and match[1] not in own else match[0], text)


def template_key(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


class OpenedTemplates:
    """The templates that some code has opened. One counts as sent once each of its statements has been."""

    def __init__(self) -> None:
        #: For each template, the fixed parts of each statement that is still to be sent.
        self._unsent: dict[str, list[list[str]]] = {}

    def open(self, text: str) -> None:
        if PLACEHOLDER.search(with_placeholders(text)):
            statements = re.sub(_COMMENT, "\n", text, flags=re.DOTALL).split(";")
            fixed = ([*filter(None, map(str.strip, _FILLED_IN.sub("\n", one).split("\n")))] for one in statements)
            self._unsent.setdefault(template_key(text), [parts for parts in fixed if parts])

    def send(self, text: str) -> list[str]:
        """The keys of the templates whose last statements these are."""
        sent = []
        for key, statements in self._unsent.items():
            left = [parts for parts in statements if not all(part in text for part in parts)]
            sent += [key] if statements and not left else []
            statements[:] = left
        return sent
