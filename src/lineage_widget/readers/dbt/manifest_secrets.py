"""The secrets that dbt has pasted into compiled code. A manifest keeps no variables, so they must be inferred."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from lineage_widget.readers.dbt.documents import mapping, text_of, texts
from lineage_widget.secrets.literals import Formula
from lineage_widget.secrets.names import holds_secrets, may_be_secret

#: A name that `var` or `env_var` asks for, or that Jinja gives a value.
_VARIABLE = re.compile(r"""var\s*\(\s*['"]([\w.-]+)['"]|\{%-?\s*set\s+(\w+)|\b(\w+)=['"]""")
_QUOTED_DEFAULT = re.compile(r"""var\s*\(\s*['"][\w.-]+['"]\s*,[^)]*|\{%-?\s*set\s.*?%\}|\b\w+=(['"]).*?\1""")


class PastedSecrets:
    """Where a model or its macros use a secret, each literal that only the compiled code has counts as one."""

    def __init__(self, macros: Mapping[str, Any]) -> None:
        self._macros = macros
        self._has_secret: dict[str, bool] = {}

    def in_model(self, model: Mapping[str, Any], template: str, compiled: str) -> Iterator[str]:
        used = self._macros_of(model)
        if _uses_secret(template) or any(map(self._macro_uses_secret, used)):
            written = _QUOTED_DEFAULT.sub("", "\n".join([template, *map(self._text, used)]))
            # A double quote is left to names, which `ref` and `source` bring.
            strings = (
                token
                for token in Formula(compiled).tokens
                if token.kind == "string" and compiled[token.span[0] - 1] != '"'
            )
            yield from (token.text for token in strings if token.text not in written and may_be_secret(token.text))

    def _macros_of(self, model: Mapping[str, Any]) -> list[str]:
        found, entries = dict[str, None](), [model]
        for entry in entries:
            for key in texts(mapping(entry.get("depends_on")).get("macros")):
                if key not in found:
                    found[key] = None
                    entries.append(mapping(self._macros.get(key)))
        return list(found)

    def _text(self, key: str) -> str:
        return text_of(mapping(self._macros.get(key)).get("macro_sql"))

    def _macro_uses_secret(self, key: str) -> bool:
        if key not in self._has_secret:
            self._has_secret[key] = _uses_secret(self._text(key))
        return self._has_secret[key]


def _uses_secret(template: str) -> bool:
    return "{" in template and any(holds_secrets("".join(names)) for names in _VARIABLE.findall(template))
