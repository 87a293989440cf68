"""DQL's YAML: metrics, dimensions, segments, hierarchies and cubes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from lineage_widget.inputs.bounded_yaml import Located
from lineage_widget.inputs.file import InputFile
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.readers.dql.artifacts import Artifacts
from lineage_widget.readers.dql.names import SOURCE_FORMAT, identifier, node_name, text, texts
from lineage_widget.readers.dql.project import dialect_of, is_private, parse_yaml, project_of

_SECTIONS = ("metrics", "measures", "dimensions", "time_dimensions", "segments", "hierarchies", "cubes")
_AGGREGATES = {
    "sum": "SUM({})", "count": "COUNT({})", "count_distinct": "COUNT(DISTINCT {})", "avg": "AVG({})",
    "average": "AVG({})", "min": "MIN({})", "max": "MAX({})", "median": "MEDIAN({})",
}  # fmt: skip
_AGGREGATED = re.compile(r"\b(?:sum|count|avg|min|max|median)\s*\(", re.IGNORECASE)
_MEMBER = re.compile(r"\$?\{(?:(?P<cube>[^\W\d]\w*)\.)?(?P<name>\w+)\}")


class Member(NamedTuple):
    """A definition in one of the sections."""

    section: str
    name: str
    fields: dict[str, Any]
    at: SourceSpan
    #: In a cube: how to refer to each of its members, by lower-cased name.
    siblings: Mapping[str, str] = MappingProxyType({})


def read_yaml(file: InputFile) -> Unit | None:
    """None for YAML that is not DQL's."""
    if is_private(file):
        return None
    folders = file.path.lower().split("/")[:-1]
    project = project_of(file)
    if project:
        folders = project.path.lower().split("/")[:-1]
    if "semantic-layer" not in folders and not (project and project.holds_semantics()):
        return None
    artifacts = Artifacts(file.path, dialect_of(file), file.settings)
    section = next((folder for folder in reversed(folders) if folder in _SECTIONS), "")
    members = [member for document in parse_yaml(file.text) for member in _members(artifacts.unit, document, section)]
    counts = Counter((_kind(member), member.name.lower()) for member in members)
    cubes: dict[str | None, dict[str, str]] = defaultdict(dict)
    for position, member in enumerate(members):
        table = text(member.fields.get("table"))
        if member.fields.get("sql") and not (table or member.fields.get("cube")):
            artifacts.unit.warn(
                "invalid-dql", f"'{member.name}' has `sql` but no `table`, so nothing feeds it.", member.at
            )
        is_namesake = table and counts[_kind(member), member.name.lower()] > 1
        name, cube = f"{table}.{member.name}" if is_namesake else member.name, text(member.fields.get("cube"))
        if cube:
            cubes[cube][name.rpartition(".")[2].lower()] = f"@{_kind(member)}({name})"
        members[position] = member._replace(name=name, siblings=cubes[cube])
    for member in members:
        add_member(artifacts, member)
    return artifacts.unit.build(SOURCE_FORMAT) if members or artifacts.unit.warnings else None


def add_member(artifacts: Artifacts, member: Member) -> None:
    """A metric or dimension has one column, computed from its table."""
    section, name, fields, at, _ = member
    kind = _kind(member)
    implied = {"segments": {"type": "segment"}, "hierarchies": {"type": "hierarchy"}}.get(section, {})
    node = artifacts.declare(kind, name, {**implied, **fields}, at)
    if node is None:
        return
    levels = fields.get("levels")
    for level in levels if isinstance(levels, list) else ():
        if isinstance(level, dict) and (dimension := text(level.get("dimension"))):
            artifacts.link(node_name("dimension", dimension), node, "reads", at)
    table, column = text(fields.get("table"), fields.get("cube")), name.rpartition(".")[2]
    if not table or section == "hierarchies":
        return
    is_count = str(fields.get("type")).lower() == "count"
    formula = text(fields.get("sql"), fields.get("expr")) or ("*" if is_count else column if kind != "metric" else "")
    if not formula:
        artifacts.link(Name(table.lower()), node, "reads", at)
        return
    formula = _expand_members(formula, member)
    if kind == "metric" and not _AGGREGATED.search(formula):
        formula = _AGGREGATES.get(str(fields.get("type")).lower(), "{}").format(formula)
    filters = " AND ".join(f"({_expand_members(condition, member)})" for condition in _filters(fields))
    sql = f"SELECT {formula}\nAS {identifier(column)} FROM {table}" + (f"\nWHERE {filters}" if filters else "")
    artifacts.queries.read(sql, node, at, is_whole=True, flat=True)


def _filters(fields: dict[str, Any]) -> list[str]:
    """Each is text, or in a cube `{sql: text}`."""
    listed = fields.get("filters")
    items = [fields.get("filter"), *(listed if isinstance(listed, list) else [listed])]
    return [condition for item in items for condition in texts(item.get("sql") if isinstance(item, dict) else item)]


def _expand_members(sql: str, member: Member) -> str:
    """A cube's `{CUBE}.status` is a column, and its `{revenue}` or `{users.city}` another member."""

    def reference(match: re.Match[str]) -> str:
        cube, name = match["cube"], match["name"]
        if cube in (None, "CUBE", "TABLE", member.fields.get("cube")):
            return member.siblings.get(name.lower(), match[0])
        is_metric = member.fields.get("type") == "number" and _kind(member) == "metric"
        return f"@metric({name})" if is_metric else f"@dim({cube}.{name})"

    sql = re.sub(r"\$?\{(?:CUBE|TABLE)\}\.", "", sql)
    return _MEMBER.sub(reference, sql) if member.siblings else sql


def _kind(member: Member) -> str:
    return "metric" if member.section in ("metrics", "measures") else "dimension"


def _members(unit: UnitBuilder, document: object, folder: str) -> Iterator[Member]:
    """A document is one definition, a list of them, or lists under plural keys."""
    if isinstance(document, Located) and "name" not in document:
        entries = _section_entries(document)
    else:
        entries = [
            (folder, definition)
            for definition in (document if isinstance(document, list) else [document])
            if definition
        ]
    for section, entry in entries:
        if not (name := _name(unit, entry)):
            continue
        section = section or _guess_section(entry)
        if section != "cubes":
            yield Member(section, name, entry, SourceSpan(entry.line))
            continue
        query = text(entry.get("sql"))
        table = text(entry.get("table"), entry.get("sql_table")) or (f"({query}) AS {name}" if query else name)
        shared = {"table": table, "cube": name, "domain": entry.get("domain"), "owner": entry.get("owner")}
        for inner, definition in _section_entries(entry):
            if own := _name(unit, definition):
                member = Member(inner, own, {**shared, **definition}, SourceSpan(definition.line))
                yield member if _kind(member) == "metric" else member._replace(name=f"{name}.{own}")


def _section_entries(fields: Located) -> list[tuple[str, Any]]:
    lists = ((key, fields[key]) for key in _SECTIONS if fields.get(key))
    return [(key, entry) for key, value in lists for entry in (value if isinstance(value, list) else [value])]


def _name(unit: UnitBuilder, entry: object) -> str | None:
    name = text(entry.get("name")) if isinstance(entry, Located) else None
    if not name:
        unit.warn("invalid-dql", "A definition has no `name`, and was skipped.", SourceSpan(getattr(entry, "line", 0)))
    return name


def _guess_section(fields: Located) -> str:
    if _section_entries(fields):
        return "cubes"
    is_metric = fields.get("type") == "custom" or str(fields.get("type")) in _AGGREGATES
    return "hierarchies" if "levels" in fields else "metrics" if is_metric else "dimensions"
