"""Keep passwords, keys and tokens out of every text that a Unit holds.

A text is a secret if the code calls it one, as in `password = "..."` or `.option("token", "...")`, or if it has the
shape of one.
"""

import re

HIDDEN = "***"
_WORDS = (
    r"pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|sas|signature|salt|pepper|authorization|"
    r"(?:api|access|account|secret|private|encryption|crypt|aes|storage|master|app|client|auth|sas|subscription|hash)"
    r"[_.-]?key(?:_?id)?"
)
_SECRET_NAME = re.compile(
    rf"(?:^|[\W_]|(?-i:(?<=[a-z])(?=[A-Z])))(?:{_WORDS})(?:_?(?:value|\d))?$|account\.key\.", re.I
)
_SHAPES = re.compile(
    r"""(?P<before>\b(?:\w*(?:password|secret|token|key)|pwd|sig|\w*signature)=)[^;&\s'"]{4,}(?<![,)])
    |(?P<user>://[^/:@\s'"]*:)[^/@\s'"]+(?=@)
    |\b(?:dapi[0-9a-f]{32}|AKIA[0-9A-Z]{16}|gh[pousr]_\w{30,}|sk-[\w-]{20,}|xox[abp]-[\w-]{10,})
    |\beyJ[\w-]{8,}\.[\w-]+\.[\w-]+
    |(?<=Bearer\ )[\w.~+/=-]{8,}""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")
_SECRET_IN_SQL = re.compile(
    rf"((?<![a-z])(?:{_WORDS})`?\s*=+\s*|crypt\s*\((?:[^(),]|\((?:[^()]|\([^()]*\))*\)){{1,200}},\s*)'[^'\n]+'",
    re.IGNORECASE,
)
_SHORTEST = 4
#: As in `CHECK_PASS = "PASS"` and `use_token = "true"`.
_VERDICTS = frozenset({"pass", "passed", "passing", "success", "valid", "true", "false", "none", "null"})


def is_secret_name(name: str) -> bool:
    return len(name) < 200 and bool(_SECRET_NAME.search(name))


def hidden(text: str) -> str:
    """The text without what has the shape of a secret."""
    return Secrets().hidden(text)


class Secrets:
    def __init__(self) -> None:
        self._known: list[str] = []

    def add(self, text: object) -> None:
        if isinstance(text, str) and len(text) >= _SHORTEST and "${" not in text and text not in self._known:
            self._known.append(text)
            self._known.sort(key=len, reverse=True)

    def note(self, name: object, value: object) -> None:
        if isinstance(name, str) and isinstance(value, str) and is_secret_name(name) and value.lower() not in _VERDICTS:
            self.add(value)

    def hidden(self, text: str) -> str:
        return _SHAPES.sub(lambda found: (found["before"] or found["user"] or "") + HIDDEN, self._without_known(text))

    def known_in_sql(self, text: str) -> str:
        """Only the noted secrets, and only within quotes."""
        return _QUOTED.sub(lambda found: self._without_known(found[0]), text) if self._known else text

    def _without_known(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, HIDDEN)
        return text

    def hidden_in_sql(self, text: str) -> str:
        """Only within quotes: a password may well be the name of a table or column too."""
        text = _SECRET_IN_SQL.sub(lambda found: f"{found[1]}'{HIDDEN}'", text)
        return _QUOTED.sub(lambda found: self.hidden(found[0]), text)
