"""`lineage.yml`: its records, its patterns and its checks. A mistake in it raises, with file, line and remedy."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from difflib import get_close_matches
from typing import Any, NoReturn

from msgspec import Struct

from lineage_widget.inputs.edits import EDIT_KEYS, Edits, Keys, checked_edits, is_name
from lineage_widget.inputs.text import encoding_named
from lineage_widget.model.errors import LineageError
from lineage_widget.model.names import table_id
from lineage_widget.model.records import LAYERS, place

FILE_NAMES = ("lineage.yml", "lineage.yaml")
VERSION = 1
_KEYS = (
    "version", "dialects", "params", "aliases", "layers", "domains", "tags", "owners", "terms", "masks", "ignore",
    "edits", "encoding",
)  # fmt: skip
_TERM = "Revenue: {defines: fct_sales.amount}"
_IGNORE_KEYS = ("files", "nodes", "warnings")
_TERM_TEXTS = ("description", "domain", "owner", "status")
_TERM_KEYS = (*_TERM_TEXTS, "synonyms", "defines")


class Rule(Struct, frozen=True):
    """Whatever fits `pattern` gets `value`."""

    pattern: str
    value: str = ""
    line: int | None = None


class Term(Struct, frozen=True):
    """A business term, and the patterns of the nodes and columns that it defines."""

    name: str
    description: str | None = None
    domain: str | None = None
    owner: str | None = None
    status: str | None = None
    synonyms: tuple[str, ...] = ()
    defines: tuple[Rule, ...] = ()
    line: int | None = None


class Config(Struct, frozen=True):
    """One `lineage.yml`. Rules keep the file's order, since the first that fits wins."""

    file: str = "config"
    dialects: tuple[Rule, ...] = ()
    params: dict[str, Any] = {}
    #: A lower-cased name as some input writes it, and the name of the node that it means.
    aliases: dict[str, str] = {}
    layers: tuple[Rule, ...] = ()
    domains: tuple[Rule, ...] = ()
    tags: tuple[Rule, ...] = ()
    owners: tuple[Rule, ...] = ()
    terms: tuple[Term, ...] = ()
    #: The user's own functions that hide a value, lower-cased.
    masks: tuple[str, ...] = ()
    ignored_files: tuple[Rule, ...] = ()
    ignored_nodes: tuple[Rule, ...] = ()
    ignored_warnings: tuple[Rule, ...] = ()
    edits: Edits | None = None
    #: That of the files which are not UTF.
    encoding: str | None = None


def config_from_text(text: str, file: str) -> Config:
    """Read and check the text of a `lineage.yml`."""
    import yaml

    from lineage_widget.inputs.bounded_yaml import InvalidYaml, typed_values, yaml_document

    try:
        document = yaml_document(text)
        roots = [root for root in yaml.compose_all(text, yaml.SafeLoader) if isinstance(root, yaml.MappingNode)]
    except (InvalidYaml, yaml.YAMLError) as error:
        cause = str(error).partition("\n")[0]
        hint = ' Put a pattern that starts with * in quotes: "*.email".' if "alias" in cause.split() else ""
        hint = " Write a path with / or in single quotes." if "escape" in cause or "hex" in cause else hint
        raise LineageError(f"{place(file, getattr(error, 'line', None))}: not valid YAML: {cause}.{hint}") from None
    lines: dict[Keys, int] = {}
    pending: list[tuple[Keys, Any]] = [((), root) for root in roots]
    while pending:
        keys, node = pending.pop()
        if isinstance(node, yaml.SequenceNode):
            lines.update({(*keys, index): item.start_mark.line + 1 for index, item in enumerate(node.value)})
        elif isinstance(node, yaml.MappingNode) and len(keys) < 3:
            for key, value in node.value:
                inner, line = (*keys, str(key.value)), key.start_mark.line + 1
                if inner in lines:  # YAML would silently keep only the last.
                    raise LineageError(f"{place(file, line)}: '{key.value}' is already on line {lines[inner]}.")
                lines[inner] = line
                pending.append((inner, value))
    if isinstance(document, dict) and isinstance(document.get("params"), dict):
        document["params"] = typed_values(roots[0])["params"]
    return ConfigChecker(file, lines).config(document)


def foreign_key(text: str) -> tuple[str, int] | None:
    """A key, with its line, that shows YAML to be another tool's: most of its keys are nothing like ours.

    >>> foreign_key("version: 2\\nmodels: []"), foreign_key("tagz: {}")
    (('models', 2), None)
    """
    lines = (re.match(r"""["']?(\w[\w-]*)["']? *:""", line) for line in text.split("\n"))
    keys = [(found[1], number) for number, found in enumerate(lines, 1) if found and found[1] != "version"]
    others = [key for key in keys if not get_close_matches(key[0].lower(), _KEYS, 1, 0.7)]
    return others[0] if 2 * len(others) > len(keys) else None


class ConfigChecker(Struct):
    """Builds a Config from the plain values of a `lineage.yml`, or of a mapping with its keys."""

    file: str = "config"
    #: The line of each value, under the keys that lead to it.
    lines: dict[Keys, int] = {}

    def config(self, document: object) -> Config:
        version = self.mapping(document, (), "version: 1").get("version")
        if version not in (VERSION, str(VERSION), None):
            remedy = " Upgrade lineage-widget." if type(version) is int and version > VERSION else ""
            self.fail(("version",), f"this release reads version {VERSION}, not {version!r}.{remedy}")
        top = self.mapping(document, (), "version: 1", _KEYS)
        ignore = self.mapping(top.get("ignore"), ("ignore",), "files: [scratch/]", _IGNORE_KEYS)
        self.mapping(top.get("layers"), ("layers",), "gold: [marts/]", LAYERS)
        files, nodes, warnings = (self.patterns(ignore.get(key), ("ignore", key)) for key in _IGNORE_KEYS)
        edits = self.mapping(top.get("edits"), ("edits",), "hide: [stg_orders]", EDIT_KEYS)
        params = self.mapping(top.get("params"), ("params",), "env: prod")
        return Config(
            file=self.file,
            dialects=self.pairs(top, "dialects", "warehouse/: tsql"),
            params={name: str(value) if isinstance(value, date) else value for name, value in params.items()},
            aliases=self.aliases(self.pairs(top, "aliases", "orders: shop.orders")),
            layers=self.groups(top, "layers"),
            domains=self.groups(top, "domains"),
            tags=self.groups(top, "tags"),
            owners=self.groups(top, "owners"),
            terms=tuple(self.term(*pair) for pair in self.mapping(top.get("terms"), ("terms",), _TERM).items()),
            masks=tuple(rule.pattern.lower() for rule in self.patterns(top.get("masks"), ("masks",))),
            ignored_files=files,
            ignored_nodes=nodes,
            ignored_warnings=warnings,
            edits=checked_edits(edits, self.fail, self.lines, self.file) if edits else None,
            encoding=self.encoding(top.get("encoding")),
        )

    def fail(self, keys: Keys, message: str) -> NoReturn:
        raise LineageError(f"{place(self.file, self.lines.get(keys))}: {message}")

    def encoding(self, name: object) -> str | None:
        known = encoding_named(str(name)) if isinstance(name, str | int) else None
        if name is not None and not known:
            self.fail(("encoding",), f"unknown encoding {name!r}. Give one such as windows-1251, gbk or shift_jis.")
        return known

    def mapping(self, value: object, keys: Keys, example: str, choices: Sequence[str] = ()) -> dict[str, Any]:
        """With `choices`, no other key is allowed."""
        if not isinstance(value, Mapping | None):
            self.fail(keys, f"{repr(keys[-1]) if keys else 'the file'} must hold lines such as `{example}`.")
        found = {str(key): item for key, item in (value or {}).items()}
        for key in found:
            if choices and key not in choices:
                close = get_close_matches(key.lower(), choices, 1)
                remedy = f"Did you mean '{close[0]}'?" if close else f"Choose from {', '.join(choices)}."
                self.fail((*keys, key), f"unknown {'layer' if choices is LAYERS else 'key'} '{key}'. {remedy}")
        return found

    def pairs(self, top: Mapping[str, Any], key: str, example: str) -> tuple[Rule, ...]:
        rules = []
        for pattern, value in self.mapping(top.get(key), (key,), example).items():
            if not is_name(value):
                self.fail((key, pattern), f"'{pattern}' needs one name after it, as in `{example}`.")
            rules.append(Rule(pattern, value, self.lines.get((key, pattern))))
        return tuple(rules)

    def groups(self, top: Mapping[str, Any], key: str) -> tuple[Rule, ...]:
        groups = self.mapping(top.get(key), (key,), "name: [pattern, pattern]")
        return tuple(rule for name, value in groups.items() for rule in self.patterns(value, (key, name)))

    def patterns(self, value: object, keys: tuple[str, ...]) -> tuple[Rule, ...]:
        items: Sequence[Any] = value if isinstance(value, list | tuple) else [] if value is None else [value]
        if not all(map(is_name, items)):
            self.fail(keys, f"'{keys[-1]}' must hold a pattern or a list of patterns.")
        line = self.lines.get(keys)
        return tuple(Rule(item, keys[-1], self.lines.get((*keys, index), line)) for index, item in enumerate(items))

    def term(self, name: str, value: object) -> Term:
        """`Revenue: [patterns]` is short for `Revenue: {defines: [patterns]}`."""
        keys = ("terms", name)
        fields = self.mapping(value, keys, _TERM, _TERM_KEYS) if isinstance(value, Mapping) else {}
        texts = {key: fields[key] for key in _TERM_TEXTS if fields.get(key) not in (None, "")}
        for key, text in texts.items():
            if not isinstance(text, str):
                self.fail((*keys, key), f"'{key}' must hold text. Put it in quotes.")
            texts[key] = text.strip()
        synonyms = tuple(rule.pattern for rule in self.patterns(fields.get("synonyms"), (*keys, "synonyms")))
        patterns, at = (fields.get("defines"), (*keys, "defines")) if fields else (value or None, keys)
        defines = tuple(Rule(rule.pattern, name, rule.line) for rule in self.patterns(patterns, at))
        return Term(name, synonyms=synonyms, defines=defines, line=self.lines.get(keys), **texts)

    def aliases(self, rules: Iterable[Rule]) -> dict[str, str]:
        aliases: dict[str, str] = {}
        for rule in rules:
            name, meant = table_id(rule.pattern), table_id(rule.value)
            end = meant
            while end != name and end in aliases:
                end = aliases[end]
            if end != name:
                aliases[name] = rule.value if ":" in meant else meant
            elif meant != name:
                self.fail(("aliases", rule.pattern), f"the alias '{rule.pattern}' leads back to itself.")
        return aliases
