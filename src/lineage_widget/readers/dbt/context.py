"""The names that dbt gives a template: `ref`, `source`, `var`, `adapter`, the macros, and the rest."""

import re
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from jinja2 import ChainableUndefined
from msgspec import Struct, field

from lineage_widget.inputs.documents import listing, mapping
from lineage_widget.languages.jinja.errors import LIMIT_ERRORS, cause_of, is_template_error
from lineage_widget.languages.jinja.repair import code_tags
from lineage_widget.languages.jinja.sandbox import GAP, Members, Returned, Sandbox, Unknown
from lineage_widget.languages.jinja.to_sql import Sql
from lineage_widget.model.faults import fault
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.unit import UnitBuilder
from lineage_widget.readers.dbt.database import DATABASE, Adapter, Listings, Relation, quoted_parts
from lineage_widget.readers.dbt.functions import FILTERS, FUNCTIONS, MODULES, nothing, raise_error
from lineage_widget.readers.dbt.macros import BUILT_IN, Macro, MacroLibrary
from lineage_widget.readers.dbt.project import ADDED_UP
from lineage_widget.secrets.names import secret_values

#: Put before a `ref` whose name a CTE also has, so that the CTE cannot hide it.
REF_SCHEMA = "dbt_ref"
_STRING = r"""\s*['"]([^'"\\\n]+)['"]\s*"""
#: A call of `ref` or `source` on literals, which cannot fail. `source` needs both of its arguments for that.
LITERAL_CALL = rf"""\b(ref|source(?=[^,)]*,\s*['"]))\s*\({_STRING}(?:,{_STRING})?,?\s*\)"""
_MISSING = object()


class Surroundings(Struct, frozen=True):
    """All that a template's output depends on, besides its text."""

    dialect: str = "ansi"
    #: The user's values, which beat the project's `variables`.
    params: Mapping[str, Any] = {}
    variables: Mapping[str, Any] = {}
    #: Called only if the template needs a macro.
    library: Callable[[], MacroLibrary] = MacroLibrary
    package: str = ""
    adapter: str | None = None
    #: A manifest's tables, by model name or `source.table`. Without a manifest, those names are the ids.
    places: Mapping[str, Relation] = {}
    #: The settings that the model has before its own `config` call.
    config: Mapping[str, Any] = {}
    #: A model's settings in the YAML files, which beat those. Called only if the template asks for a setting.
    documented: Callable[[str], Mapping[str, Any]] = lambda model: {}
    #: Filled while rendering, with the names that `var`, `env_var` and `target` were asked for.
    asked: set[str] = set()
    #: Takes the values of the variables that have a secret's name, and our own faults in rendering a setting.
    unit: UnitBuilder = field(default_factory=lambda: UnitBuilder(""))

    def table_id(self, name: str) -> str:
        return relation.id if (relation := self.places.get(name.lower())) else name.lower()


class Rendered(Struct, array_like=True):
    #: One text, or two where undecided tests such as `is_incremental()` lead to SQL that neither includes.
    texts: list[Sql] = []
    #: The ids of the tables that `ref` and `source` name.
    tables: dict[str, None] = {}
    #: Those that they name only in branches that were not taken.
    untaken: list[str] = []
    config: dict[str, Any] = {}
    #: Their lines are the template's.
    warnings: list[Diagnostic] = []
    listings: Listings = field(default_factory=Listings)
    #: Nothing in it was left to a guess, so dbt would compile the same.
    is_exact: bool = True
    #: The tables that it looked for in a source's schema, whose YAML may know them under that identifier.
    looked_up: dict[str, None] = {}
    #: The package or project that a `ref` names, by the model's name.
    packages: dict[str, str] = {}


class Context(Mapping[str, Any]):
    """One model's names. What the template says through them is collected in `rendered`."""

    def __init__(self, model: str | None, around: Surroundings, *, is_hook: bool = False) -> None:
        self.model = model
        self.around = around
        self.rendered = Rendered()
        self.sandbox = Sandbox(FILTERS, self.rendered.listings.compared, self._read_source_models, self._note_secrets)
        #: The tables whose names a CTE also has.
        self.shadowed: set[str] = set()
        #: By the name of a macro that failed: the cause where that lies in the macro, and the warning where it is ours.
        self.failures: dict[str, str] = {}
        self.faults: dict[str, Diagnostic] = {}
        self.is_incremental_asked = False
        self._packages = [around.package]
        self._loaded: dict[Macro, Any] = {}
        kind = around.adapter or {"ansi": "postgres", "tsql": "sqlserver"}.get(around.dialect, around.dialect)
        self._adapter = Adapter(self.sandbox, around.dialect, kind, self.rendered.listings, self._dispatch)
        self.rendered.looked_up = self._adapter._beside_sources
        self._names = self._standard_names()
        #: The SQL that a hook runs by itself.
        self.queries: list[str] = []
        if is_hook:
            self._names |= {"run_query": self._run_query, "statement": self._statement}
        self.qualify_refs(set())

    def __getitem__(self, name: str) -> Any:
        if name in self._names:
            return self._names[name]
        library = self.around.library()
        if macro := library.find(name, (self._packages[0], self._packages[-1])):
            return self._callable(macro)
        if name in library.packages or name in BUILT_IN:
            return Members(lambda member: self._callable(library.member(name, member), f"{name}.{member}"))
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def stated_tables(self, source: str) -> dict[str, None]:
        """The tables of each plain `ref` and `source` call in a text, in whatever branch it stands."""
        calls = (call for tag in code_tags(source) for call in re.findall(LITERAL_CALL, tag))
        names = ((second or first) if function == "ref" else f"{first}.{second}" for function, first, second in calls)
        return dict.fromkeys(map(self.around.table_id, names))

    def _standard_names(self) -> dict[str, Any]:
        params, unknown = _nest_params(self.around.params), self.sandbox.unknown
        target = {"type": self._adapter.type(), **mapping(params, "target")}
        model = {"name": self.model or unknown("model.name"), "package_name": self.around.package}
        modules = {key: self._members(members, f"modules.{key}.") for key, members in MODULES.items()}
        return {
            **self.sandbox.globals,
            **dict.fromkeys(("null", "NULL"), ChainableUndefined()),  # People write it, and dbt finds it undefined.
            **params,
            "params": params.get("params", self._members(params, "")),
            "target": self._members(target, "target."),
            "model": self._members(model, "model."),
            "flags": self._members({"FULL_REFRESH": False, "WHICH": "run"}, "flags."),
            "project_name": self.around.package,
            "ref": self._ref,
            "source": lambda source_name, table_name: self._table(str(source_name), str(table_name)),
            "builtins": Members(lambda name: self._names.get(name, unknown(f"builtins.{name}"))),
            "context": Members(lambda name: self.get(name, unknown(name))),
            "config": _Config(self.rendered.config, self._inherited),
            "var": _Var(self._var, self.around),
            "env_var": self._env_var,
            "is_incremental": self._is_incremental,
            "should_full_refresh": lambda: not self._is_incremental(),
            "execute": True,
            "adapter": self._adapter,
            "api": {"Relation": self._adapter, "Column": {"translate_type": str}},
            "exceptions": Members(lambda name: nothing if name == "warn" else raise_error),
            "modules": self._members(modules, "modules."),
            **dict.fromkeys(("load_relation", "load_cached_relation"), lambda relation: relation),
            **dict.fromkeys(("run_query", "load_result"), unknown(DATABASE)),
            **FUNCTIONS,
            "render": lambda string: self.sandbox.output(str(string), self),
            "function": self._function,
        }

    def _members(self, values: Mapping[str, Any], prefix: str) -> Members:
        def member(name: str) -> Any:
            self.around.asked.add(prefix + name)
            return values[name] if name in values else self.sandbox.unknown(prefix + name)

        return Members(member)

    def _inherited(self) -> Mapping[str, Any]:
        project, documented = self.around.config, self.around.documented(self.model) if self.model else {}
        return {**project, **documented, "meta": mapping(project, "meta") | mapping(documented, "meta")}

    def _run_query(self, sql: Any, *more: Any) -> Any:
        """Our stand-ins for macros that only ask the database pass their arguments, which are no SQL."""
        if not more and not re.match(r"\s*(?:select|with|show|desc)", str(sql), re.IGNORECASE):
            self.queries.append(str(sql))
        return self.sandbox.unknown(DATABASE)

    def _statement(self, *args: Any, caller: Callable[[], str] = str, **kwargs: Any) -> str:
        self._run_query(caller())
        return ""

    def _function(self, first: Any, *others: Any) -> str:
        """One of the project's SQL functions. Whoever calls it reads its tables."""
        name = str((first, *others)[-1])
        self.rendered.tables |= self.stated_tables(self.around.library().functions.get(name.lower(), ""))
        return name

    def _is_incremental(self) -> bool:
        self.is_incremental_asked = True
        return self.sandbox.arm

    def _ref(self, first: Any, /, *others: Any, version: Any = None, v: Any = None) -> Relation:
        names, version = (first, *others), v if version is None else version
        model = str(names[-1]) if version is None else f"{names[-1]}_v{version}"
        self.rendered.packages.update((model.lower(), str(package)) for package in names[-2:-1])
        return self._table(model)

    def _table(self, *parts: str) -> Relation:
        relation = self._relation(*parts)
        if relation.id:
            self.rendered.tables[relation.id] = None
        self._adapter._remember(relation, parts[-1])
        return relation

    def _read_source_models(self, arguments: Mapping[str, Any]) -> None:
        """The Data Vault packages take their inputs by name, and call `ref` or `source` themselves."""
        for key in ("source_model", "source_models"):
            stated = arguments.get(key)
            for entry in stated.items() if isinstance(stated, dict) else listing(stated):
                parts = entry if isinstance(entry, tuple) else (mapping(entry).get("name", entry),)
                if names := [part for part in parts if isinstance(part, str)]:
                    self._table(*names)

    def _relation(self, *parts: str) -> Relation:
        name, params, unknown = ".".join(parts), self.around.params, self.sandbox.unknown
        database, schema = (params.get(key, unknown(key)) for key in ("target.database", "target.schema"))
        if not (relation := self.around.places.get(name.lower())):
            sql = quoted_parts(name, self.around.dialect)
            relation = Relation(name.lower(), sql, database, parts[0] if parts[1:] else schema, parts[-1])
        if re.search(GAP, name):
            return replace(relation, id="", sql=name)
        return replace(relation, sql=f"{REF_SCHEMA}.{relation.sql}" if relation.id in self.shadowed else relation.sql)

    def qualify_refs(self, tables: set[str]) -> None:
        """From now on, print REF_SCHEMA before these tables, of which `this` may be one."""
        self.shadowed |= tables
        if self.model:
            self._names["this"] = this = self._relation(self.model)
            self._adapter._remember(this)

    def _env_var(self, name: str, default: Any = _MISSING) -> Any:
        self.around.asked.add(name)
        return self._value(name, self.around.params.get(name, default))

    def _var(self, name: str, default: Any = _MISSING) -> Any:
        self.around.asked.add(name)
        params, variables = self.around.params, self.around.variables
        value = params[name] if name in params else variables.get(name, default)
        if name in params or name not in variables or not isinstance(value, str) or not re.search("{[{%]", value):
            return self._value(name, value)
        # Packages keep a `ref` in a variable.
        text = self.sandbox.output(value, self)
        self._note_secrets(name, text)
        return self._adapter._printed_as(text.strip()) or {"True": True, "False": False}.get(text, text)

    def _value(self, name: str, value: Any) -> Any:
        return self.sandbox.unknown(str(name)) if value is _MISSING else self._note_secrets(name, _copy(value))

    def _note_secrets(self, name: str, value: Any) -> Any:
        self.around.unit.secrets |= {text.strip() for text in secret_values(name, value) if not re.search(GAP, text)}
        return value

    def _dispatch(self, macro_name: str, macro_namespace: Any = None, packages: Any = None) -> Any:
        namespaces = [name for name in listing(macro_namespace or packages) if isinstance(name, str)] or [""]
        library, kind = self.around.library(), self._adapter.type()
        found = (library.dispatch(str(macro_name), namespace, kind, self._packages[-1]) for namespace in namespaces)
        return self._callable(next(filter(None, found), None), macro_name)

    def _callable(self, macro: Macro | None, name: str = "") -> Any:
        if macro is None:
            return self.sandbox.unknown(name)

        def call(*args: Any, **kwargs: Any) -> Any:
            result = self._call(macro, args, kwargs)
            # `get_salt()` is a variable in all but name. With arguments or brackets, its result is SQL.
            is_value = not (args or kwargs) and isinstance(result, str) and re.fullmatch(r"\s*[^\s()']+\s*", result)
            return self._note_secrets(macro.name, result) if is_value else result

        return call

    def _call(self, macro: Macro, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A macro that fails costs only what it makes."""
        self._packages.append(macro.package)
        try:
            if macro not in self._loaded:
                self._loaded[macro] = self.sandbox.load_macros(macro.text, self)[macro.name]
            return self._loaded[macro](*args, **kwargs)
        except Returned as returned:
            return returned.args[0]
        except LIMIT_ERRORS:
            raise
        except Exception as error:
            name = macro.name.rpartition("__")[2] or macro.name
            if is_template_error(error):
                self.failures.setdefault(name, cause_of(error))
            else:
                self.faults.setdefault(name, fault(error, f"What the macro '{name}' makes is not traced"))
            self.rendered.tables |= self.stated_tables(macro.text)
            return self.sandbox.unknown(f"{name}()")
        finally:
            self._packages.pop()


@dataclass(eq=False, repr=False)
class _Var:
    _value: Callable[..., Any]
    _around: Surroundings

    def __call__(self, var_name: str, default: Any = _MISSING) -> Any:
        return self._value(var_name, default)

    def has_var(self, var_name: str) -> bool:
        self._around.asked.add(var_name)
        return var_name in self._around.params or var_name in self._around.variables


@dataclass(eq=False, repr=False)
class _Config:
    _values: dict[str, Any]
    _inherited: Callable[[], Mapping[str, Any]]

    def __call__(self, *mappings: dict[str, Any], **values: Any) -> str:
        if not all(isinstance(settings, dict) for settings in mappings):
            raise_error("config takes a dictionary or named arguments")
        for settings in (*mappings, values):
            for name, value in settings.items():
                before = self._values.get(name)
                if name in ADDED_UP:  # A template may be rendered several times.
                    seen = [*map(str, listing(before))]
                    value = [*listing(before), *(item for item in listing(value) if str(item) not in seen)]
                self._values[name] = mapping(before) | mapping(value) if name == "meta" else value
        return ""

    def set(self, name: str, value: Any) -> str:
        return self({name: value})

    def get(self, name: str, default: Any = None, validator: Any = None) -> Any:
        return self._values[name] if name in self._values else _copy(self._inherited().get(name, default))

    require = get

    def meta_get(self, name: str, default: Any = None) -> Any:
        return (mapping(self._inherited().get("meta")) | mapping(self.get("meta"))).get(name, default)

    meta_require = meta_get


def _copy(value: Any) -> Any:
    """A copy, since a template can change a list."""
    if not isinstance(value, list | dict | set):
        return value
    items = value.values() if isinstance(value, dict) else value
    return value if any(isinstance(item, Unknown | Relation) for item in items) else deepcopy(value)


def _nest_params(params: Mapping[str, Any]) -> dict[str, Any]:
    """The params as names in a template, where `target.schema` is the `schema` of `target`."""
    names = {name: _copy(value) for name, value in params.items() if "." not in name}
    for name, value in params.items():
        owner, dot, attribute = name.partition(".")
        if dot and isinstance(names.setdefault(owner, {}), dict):
            names[owner][attribute] = _copy(value)
    return names
