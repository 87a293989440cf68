"""The macros that a template can call, and which one a name means. None is compiled until it is called."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from lineage_widget.inputs.documents import Entry, records, text_of, texts
from lineage_widget.inputs.file import InputFile
from lineage_widget.readers.dbt.project import packages_of

_EDGE = re.compile(
    r"\{#.*?(?:#\}|\Z)|\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:endraw|\Z)"
    r"|\{%[-+]?\s*(?:macro\s+(?P<name>\w+)|(?P<end>endmacro)\s*[-+]?%\})",
    re.DOTALL,
)
#: A macro that only says that it is not implemented.
_REFUSAL = re.compile(r"\{%[^%]*%\}\s*\{[{%]-?\s*(?:do\s+)?exceptions\.[^{}]*\}\}?\s*\{%-?\s*endmacro")
_TEMPLATES = r"\.(sql|j2|jinja2?)$"
BUILT_IN = ("dbt", "dbt_date", "dbt_utils", "fivetran_utils")
#: Our version of these macros beats an installed package's, which would do no more than ask the database.
_ALWAYS_OURS = frozenset({
    "star", "union_relations", "unpivot", "get_column_values", "get_single_value", "get_query_results_as_dict",
    "get_relations_by_pattern", "get_relations_by_prefix", "date_spine", "fill_staging_columns", "slugify",
})  # fmt: skip
_PARENTS = {"redshift": "postgres", "databricks": "spark", "synapse": "fabric", "sqlserver": "fabric"}


class Macro(NamedTuple):
    package: str
    name: str
    text: str


@dataclass
class MacroLibrary:
    """The macros of a project and its packages, by package and name, with ours behind them."""

    root: str = ""
    packages: dict[str, dict[str, Macro]] = field(default_factory=dict)
    #: The project's `dispatch:` setting: for a namespace, the packages to search.
    search_orders: Mapping[str, list[str]] = field(default_factory=dict)
    #: The body of each of the project's own SQL functions.
    functions: dict[str, str] = field(default_factory=dict)

    def add(self, package: str, text: str) -> None:
        """Keep each macro of a file by itself, so that a fault in one costs no other."""
        macros, start = self.packages.setdefault(package, {}), None
        for edge in _EDGE.finditer(text):
            if edge["name"]:
                start = edge
            elif edge["end"] and start:
                macros[start["name"]] = Macro(package, start["name"], text[start.start() : edge.end()])
                start = None

    def member(self, package: str, name: str) -> Macro | None:
        """What `package.name` means."""
        theirs, ours = self.packages.get(package, {}).get(name), _built_in().packages.get(package, {}).get(name)
        if ours and (package == "dbt" or name in _ALWAYS_OURS):
            return ours
        # The cross-database macros were in dbt_utils before they moved to dbt.
        return theirs or ours or (self.member("dbt", name) if package == "dbt_utils" else None)

    def find(self, name: str, packages: Iterable[str]) -> Macro | None:
        """What a bare name means in code of these packages."""
        own = (self.packages.get(package, {}).get(name) for package in (*packages, self.root))
        return next(filter(None, own), None) or self.member("dbt", name)

    def dispatch(self, name: str, namespace: str, adapter: str, package: str) -> Macro | None:
        """What `adapter.dispatch` picks. Where it would find none, any warehouse's version says where data flows."""
        order = self.search_orders.get(namespace) or (self.root, namespace or package)
        for place in order:
            for prefix in (adapter, _PARENTS.get(adapter), "default"):
                if (macro := self.packages.get(place, {}).get(f"{prefix}__{name}")) and not _REFUSAL.match(macro.text):
                    return macro
        others = (macro for place in order for macro in self.packages.get(place, {}).values())
        versions = (macro for macro in others if macro.name.endswith(f"__{name}"))
        version = min(versions, key=lambda macro: bool(_REFUSAL.match(macro.text)), default=None)
        return _built_in().member(namespace or "dbt", name) or version or _built_in().member("dbt", name)


def project_library(file: InputFile, folder: str) -> MacroLibrary:
    """The macros of the project in a folder."""
    packages = packages_of(file, folder)
    rules = records(packages[0].settings, "dispatch")
    orders = {text_of(rule, "macro_namespace"): texts(rule, "search_order") for rule in rules}
    library = MacroLibrary(packages[0].name, {}, orders)
    for package in packages:
        library.add(package.name, "")
        for _, text in package.read_files(file, _TEMPLATES, "macros"):
            library.add(package.name, text)
    for path, text in packages[0].read_files(file, _TEMPLATES, "functions"):
        library.functions[path.rpartition("/")[2].partition(".")[0].lower()] = text
    return library


def manifest_library(root: str, macros: Iterable[Entry]) -> MacroLibrary:
    library = MacroLibrary(root)
    for macro in macros:
        package, name = text_of(macro, "package_name"), text_of(macro, "name")
        library.packages.setdefault(package, {})[name] = Macro(package, name, text_of(macro, "macro_sql"))
    return library


@cache
def _built_in() -> MacroLibrary:
    library = MacroLibrary()
    for package in BUILT_IN:
        library.add(package, (files(__package__) / "builtin" / f"{package}.jinja").read_text("utf-8"))
    return library
