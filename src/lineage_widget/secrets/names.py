"""The names that say of a column, variable or setting that it holds a secret, and the values that they stand for."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

#: These count even when run together with the word before them, as in `PGPASSWORD`.
_CERTAIN = r"password|passwd|passphrase|passcode|pwd|secret|api_?key|(?:access|api|auth|bearer|refresh|sas)token"
_KEYS = (
    "access|account|aes|api|app|auth|aws|cipher|client|consumer|crypt|crypto|decrypt|decryption|enc|encrypt|encryption|"
    "hash|hashing|hmac|jwt|license|master|private|sas|secret|shared|sign|signing|ssh|storage|subscription"
)
_WORDS = rf"pass|token|credentials?|creds|sas|signature|salt|pepper|authorization|(?:{_KEYS})_?key(?:_?id)?"
#: `password_prod` holds a password, while `password_length` and `secret_scope` do not.
_ENDINGS = (
    r"value|val|str|string|text|plain|plaintext|raw|bytes|b64|base64|hex|hash|hashed|encrypted|old|new|current|"
    r"default|primary|secondary|dev|test|qa|uat|stage|staging|prod|prd|production|v?\d+"
)
_SECRET_NAME = re.compile(
    rf"(?:{_CERTAIN}|(?:^|_)(?:{_WORDS}))(?:_(?:{_ENDINGS})|value|\d+)*$|account_key_.*_windows_net|^dbt_env_secret_"
)
_SECRET_WORD = re.compile(rf"{_CERTAIN}|token|credential|conn(?:ection)?_?str")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LONGEST_NAME = 200
#: As in `CHECK_PASS = "PASS"` and `use_token = "true"`.
_VERDICT = re.compile(r"pass(?:ed|ing)?|fail(?:ed)?|success|valid|true|false|yes|no|none|null|n/a|unknown", re.I)
#: A blockchain's tokens go by their public address.
_PUBLIC = re.compile(r"0x[0-9a-fA-F]{40}")
_PLACEHOLDER = re.compile(r"\$\{[^{}]*\}|\{\{.*\}\}|\$\(\w+\)|\{\w*\}|<[\w -]+>|%s|\*+")


def _snake_case(name: str) -> str:
    return _WORD_BREAK.sub("_", name).strip("_").lower() if len(name) < _LONGEST_NAME else ""


@lru_cache(maxsize=1 << 16)
def is_secret_name(name: str) -> bool:
    """Whether a column, variable or option of this name holds a secret.

    >>> [is_secret_name(name) for name in ("dbPassword", "API-Key", "pii_salt_v2", "token_count", "secret_scope")]
    [True, True, True, False, False]
    """
    return bool(_SECRET_NAME.search(_snake_case(name)))


@lru_cache(maxsize=1 << 12)
def is_secret_property(name: str) -> bool:
    """A wider test for free-form metadata, where hiding too much costs no lineage: `password_for_etl` counts too."""
    return is_secret_name(name) or bool(_SECRET_WORD.search(_snake_case(name)))


def may_be_secret(value: str) -> bool:
    """False for a flag, a separator or a placeholder, whatever it is given to."""
    is_mark = sum(map(str.isalnum, value[:_LONGEST_NAME])) < 2
    return not (is_mark or _VERDICT.fullmatch(value) or _PLACEHOLDER.fullmatch(value) or _PUBLIC.fullmatch(value))


def secret_values(name: object, value: object) -> Iterator[str]:
    """The secrets in a named value, which may be a mapping of further names.

    >>> list(secret_values("db", {"user": "ann", "password": "hunter2"}))
    ['hunter2']
    """
    pending, seen = [(name, value)], set()
    while pending:
        name, value = pending.pop()
        if isinstance(value, str | int):
            if isinstance(name, str) and is_secret_name(name) and may_be_secret(text := str(value)):
                yield from [text] * ("${" not in text)
        elif isinstance(value, Mapping | list | tuple) and id(value) not in seen:
            seen.add(id(value))
            pending += value.items() if isinstance(value, Mapping) else [(name, item) for item in value]
