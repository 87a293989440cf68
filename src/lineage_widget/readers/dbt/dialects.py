"""Which SQL dialect a project's models are in: the one that is stated, or else the one that they show."""

import re
from collections import Counter
from contextlib import suppress

from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.sql.dialects import ANSI, detect_dialect, dialect_named
from lineage_widget.model.errors import LineageError
from lineage_widget.readers.dbt.database import BACKTICK_DIALECTS
from lineage_widget.readers.dbt.project import DbtProject, adapter_at, package_at

_SAMPLE = 60
#: What a template shows if it has nothing but backticks, which several warehouses use.
_BACKTICKS = "backticks"
_TAG = re.compile(r"\{#.*?(?:#\}|\Z)|\{[{%](.*?)(?:[%}]\}|\Z)", re.DOTALL)
_STRING = re.compile(r"""'[^']*'|"[^"]*\"""")
#: Settings that only one warehouse has.
_OWN_SETTINGS = {
    "bigquery": re.compile(
        r"""\b(?:require_partition_filter|hours_to_expiration|partition_expiration_days)\b|\bpartition_by\W+field\b"""
    ),
    "snowflake": re.compile(r"\b(?:snowflake_warehouse|copy_grants|automatic_clustering)\b"),
    "databricks": re.compile(r"\b(?:liquid_clustered_by|databricks_compute)\b"),
}
#: Code for several warehouses says nothing about which one is used.
_PORTABLE = re.compile(r"target\.type|adapter\.type|macro\s+[a-z]+__")


def adapter_dialect(adapter: str | None) -> str | None:
    with suppress(LineageError):
        return dialect_named(adapter) if adapter else None
    return None


def stated_dialect(file: InputFile, project: DbtProject | None) -> str | None:
    """The dialect that the user gave, or else that of the project's warehouse."""
    return file.settings.dialect or adapter_dialect(file.shared(adapter_at, project.root.folder) if project else None)


def detected_dialect(file: InputFile, project: DbtProject | None) -> str:
    """A project has one warehouse, so a model that shows no sign of it goes by the others."""
    own = _dialect_shown(file.text)
    if project and own in (ANSI, _BACKTICKS):
        common = file.shared(commonest_dialect, project.root.folder)
        if own == ANSI or common in BACKTICK_DIALECTS:
            return common
    return "databricks" if own == _BACKTICKS else own


def _dialect_shown(template: str) -> str:
    """The dialect of a template's SQL. Every warehouse has `dbt.safe_cast`, so of a Jinja tag just the strings do."""
    sql = _TAG.sub(lambda tag: " ".join(["jinja", *_STRING.findall(tag[1] or "")]), template)
    dialect = detect_dialect(sql)
    is_weak = dialect == "databricks" and "`" in sql and detect_dialect(sql.replace("`", '"')) != dialect
    return _BACKTICKS if is_weak else dialect


def commonest_dialect(file: InputFile, folder: str) -> str:
    """The dialect that most of a sample of the project's models and macros show."""
    package = file.shared(package_at, folder)
    votes = Counter(name for name, setting in _OWN_SETTINGS.items() if setting.search(package.text))
    for _, text in package.read_files(file, r"\.sql$", "models", "macros", most=_SAMPLE):
        if not _PORTABLE.search(text):
            stated = (name for name, setting in _OWN_SETTINGS.items() if setting.search(text))
            votes[next(stated, None) or _dialect_shown(text)] += 1
    del votes[ANSI]
    if backticks := votes.pop(_BACKTICKS, 0):
        fitting = (name for name in votes if name in BACKTICK_DIALECTS)
        votes[max(fitting, key=votes.__getitem__, default="databricks")] += backticks
    return max(votes, key=votes.__getitem__, default=ANSI)
