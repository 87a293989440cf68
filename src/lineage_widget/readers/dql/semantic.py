"""DQL's YAML: metrics, dimensions, segments, hierarchies and cubes."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from lineage_widget.inputs.bounded_yaml import InvalidYaml, Located, yaml_documents
from lineage_widget.inputs.documents import first_string, listing, mapping, records, strings
from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.readers.dql.artifacts import Artifacts
from lineage_widget.readers.dql.files import dialect_of, is_private, read_project
from lineage_widget.readers.dql.names import SOURCE_FORMAT, identifier, node_name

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

    @property
    def kind(self) -> str:
        return "metric" if self.section in ("metrics", "measures") else "dimension"


def read_yaml(file: InputFile) -> Unit | None:
    """None for YAML that is not DQL's."""
    settings, path = read_project(file)
    layer, path = mapping(settings, "semanticLayer"), path and path.lower()
    own = first_string(layer, "path") if first_string(layer, "provider") in (None, "dql") else None
    is_in_layer = path and path.startswith(posixpath.normpath((own or "semantic").lower().replace("\\", "/")) + "/")
    folders = (path or file.path.lower()).split("/")[:-1]
    if is_private(file) or not (is_in_layer or "semantic-layer" in folders):
        return None
    artifacts = Artifacts(file.path, dialect_of(file), file.settings)
    section = next((folder for folder in reversed(folders) if folder in _SECTIONS), "")
    members = [member for document in parse_yaml(file.text) for member in _members(artifacts.unit, document, section)]
    counts = Counter((member.kind, member.name.lower()) for member in members)
    cubes: dict[str | None, dict[str, str]] = defaultdict(dict)
    for position, member in enumerate(members):
        table = first_string(member.fields, "table")
        if member.fields.get("sql") and not (table or member.fields.get("cube")):
            message = f"'{member.name}' has `sql` but no `table`, so nothing feeds it."
            artifacts.unit.warn("invalid-dql", message, member.at, extent=whole_nodes([f"{member.kind}:{member.name}"]))
        is_namesake = table and counts[member.kind, member.name.lower()] > 1
        name, cube = f"{table}.{member.name}" if is_namesake else member.name, first_string(member.fields, "cube")
        if cube:
            cubes[cube][name.rpartition(".")[2].lower()] = f"@{member.kind}({name})"
        members[position] = member._replace(name=name, siblings=cubes[cube])
    for member in members:
        add_member(artifacts, member)
    return artifacts.unit.build(SOURCE_FORMAT) if members or artifacts.unit.warnings else None


def parse_yaml(content: str) -> list[Any]:
    """The documents of a YAML text, whose mappings know their lines."""
    try:
        return yaml_documents(content, located=True)
    except InvalidYaml as error:
        raise Unreadable("invalid-yaml", f"Not valid YAML, so the file was skipped: {error}.", error.line) from None


def add_member(artifacts: Artifacts, member: Member) -> None:
    """A metric or dimension has one column, computed from its table."""
    section, name, fields, at, _ = member
    implied = {"segments": {"type": "segment"}, "hierarchies": {"type": "hierarchy"}}.get(section, {})
    node = artifacts.declare(member.kind, name, {**implied, **fields}, at)
    if node is None:
        return
    for level in records(listing(fields, "levels")):
        if dimension := first_string(level, "dimension"):
            artifacts.link(node_name("dimension", dimension), node, "reads", at)
    table, column = first_string(fields, "table", "cube"), name.rpartition(".")[2]
    if not table or section == "hierarchies":
        return
    method, is_metric = str(fields.get("type")).lower(), member.kind == "metric"
    formula = first_string(fields, "sql", "expr") or ("*" if method == "count" else "" if is_metric else column)
    if not formula:
        artifacts.link(Name(table.lower()), node, "reads", at)
        return
    formula = _expand_members(formula, member)
    if is_metric and not _AGGREGATED.search(formula):
        formula = _AGGREGATES.get(method, "{}").format(formula)
    stated = (fields.get("filter"), *listing(fields, "filters"))  # Each is text, or in a cube `{sql: text}`.
    conditions = (condition for item in stated for condition in strings(mapping(item).get("sql", item)))
    filters = " AND ".join(f"({_expand_members(condition, member)})" for condition in conditions)
    sql = f"SELECT {formula}\nAS {identifier(column)} FROM {table}" + (f"\nWHERE {filters}" if filters else "")
    artifacts.read_sql(sql, node, at, is_whole=True, flat=True)


def _expand_members(sql: str, member: Member) -> str:
    """A cube's `{CUBE}.status` is a column, and its `{revenue}` or `{users.city}` another member."""

    def reference(match: re.Match[str]) -> str:
        cube, name = match["cube"], match["name"]
        if cube in (None, "CUBE", "TABLE", member.fields.get("cube")):
            return member.siblings.get(name.lower(), match[0])
        is_metric = member.fields.get("type") == "number" and member.kind == "metric"
        return f"@metric({name})" if is_metric else f"@dim({cube}.{name})"

    sql = re.sub(r"\$?\{(?:CUBE|TABLE)\}\.", "", sql)
    return _MEMBER.sub(reference, sql) if member.siblings else sql


def _members(unit: UnitBuilder, document: object, folder: str) -> Iterator[Member]:
    """A document is one definition, a list of them, or lists under plural keys."""
    if isinstance(document, Located) and "name" not in document:
        entries = _section_entries(document)
    else:
        entries = [(folder, definition) for definition in listing(document) if definition]
    for section, entry in entries:
        if not (name := _name(unit, entry)):
            continue
        section = section or _guess_section(entry)
        if section != "cubes":
            yield Member(section, name, entry, SourceSpan(entry.line))
            continue
        query = first_string(entry, "sql")
        table = first_string(entry, "table", "sql_table") or (f"({query}) AS {name}" if query else name)
        shared = {"table": table, "cube": name, "domain": entry.get("domain"), "owner": entry.get("owner")}
        for inner, definition in _section_entries(entry):
            if own := _name(unit, definition):
                member = Member(inner, own, {**shared, **definition}, SourceSpan(definition.line))
                yield member if member.kind == "metric" else member._replace(name=f"{name}.{own}")


def _section_entries(fields: Located) -> list[tuple[str, Any]]:
    return [(key, entry) for key in _SECTIONS if fields.get(key) for entry in listing(fields, key)]


def _name(unit: UnitBuilder, entry: object) -> str | None:
    if not (name := first_string(entry, "name")):
        unit.warn(
            "invalid-dql",
            "A definition has no `name`, and was skipped.",
            SourceSpan(getattr(entry, "line", 0)),
            unread=Unread.of(first_string(entry, "table") or "", may_write=False),
        )
    return name


def _guess_section(fields: Located) -> str:
    if _section_entries(fields):
        return "cubes"
    is_metric = fields.get("type") == "custom" or str(fields.get("type")) in _AGGREGATES
    return "hierarchies" if "levels" in fields else "metrics" if is_metric else "dimensions"
