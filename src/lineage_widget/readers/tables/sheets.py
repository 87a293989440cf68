"""From a grid of cells, as a spreadsheet or a database gives it, to a Sheet: which table it is, and its rows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from lineage_widget.unit import Sheet

#: Rows of cells, each with its number in the file.
Grid = Iterable[tuple[int, Sequence[object]]]

#: What a column means, and the names that it goes by once reduced by `plain`.
COLUMNS = {
    "entity": ("entityid", "entitykey", "targetentityid", "targetid", "entity", "entityname", "targetentityname"),
    "id": ("entityid", "entitykey", "id"),
    "target_zone": ("targetzone", "tozone", "zone"),
    "target_name": ("targetname", "toentityname", "targetentityname", "entityname", "name"),
    "source_zone": ("sourcezone", "fromzone"),
    "source_name": ("sourcename", "fromentityname", "sourceentityname"),
    "source_id": ("sourceentityid", "sourceid", "sourceentitykey", "sourceentityname", "sourceentity"),
    "target_id": ("targetentityid", "targetid", "targetentitykey", "targetentityname", "targetentity"),
    "source": (
        "sourcetable", "sourcetablename", "srctable", "fromtable", "source", "sourcename", "sourceentityname",
        "sourceentity", "sourcemodel", "sourcefile", "from", "upstream", "src",
    ),
    "target": (
        "targettable", "targettablename", "tgttable", "totable", "destinationtable", "target", "targetname",
        "targetentityname", "targetentity", "targetmodel", "to", "downstream", "dst", "destination",
    ),
    **{
        f"{side}_{part}": tuple(prefix + word for word in words for prefix in prefixes)
        for side, prefixes in {"source": ("source", "src", "from"), "target": ("target", "tgt", "to")}.items()
        for part, words in (
            ("database", ("database", "databasename", "db", "catalog")),
            ("schema", ("schema", "schemaname", "zone")),
            ("column", ("column", "columnname", "field", "fieldname")),
        )
    },
    "formula": ("transformation", "transformationrule", "transformationlogic", "mappingrule", "expression", "formula"),
    "job_id": ("jobid", "jobkey", "id"),
    "job_name": ("jobname", "job", "name"),
    "job": ("jobid", "jobkey", "jobname", "job"),
    "tag": ("tag", "tagname", "tags", "entitytag", "tagkey", "tagvalue", "tag1"),
    "tag_value": ("tagvalue", "value"),
    "column": ("columnname", "column"),
    "classification": ("classification", "classificationname", "classificationtype"),
    "classification_value": ("classificationvalue", "value"),
}  # fmt: skip


class Role(NamedTuple):
    """One of the tables."""

    title: str
    #: Other names for the table, reduced by `plain`.
    names: tuple[str, ...]
    #: The meanings that its header must have, and how an error spells them.
    needs: tuple[str, ...]
    wants: str
    #: Without its name, the reduced header must also hold this.
    sign: str


ROLES = {
    "entities": Role(
        "Entities",
        ("entity",),
        ("id", "target_name"),
        "EntityId and TargetName",
        r"\bentity(id|key)\b.*\b(targetname|toentityname)\b",
    ),
    "job_targets": Role(
        "JobTargetEntities",
        ("jobtargets", "jobentities"),
        ("job", "entity"),
        "JobId and TargetEntityId",
        r"^(?!.*\bsource).*\btargetentity",
    ),
    "mappings": Role(
        "TargetEntitySources",
        ("entitysources", "mappings", "entitymappings"),
        ("source_id", "target_id"),
        "TargetEntityId and SourceEntityId",
        r"\bsourceentity(id|key)\b",
    ),
    "jobs": Role("Jobs", ("job",), ("job_id", "job_name"), "JobId and JobName", r"\bjobid\b.*\bjobname\b"),
    "watermarks": Role("Watermarks", ("watermark", "entitywatermarks"), ("entity",), "EntityId", "watermark"),
    "classifications": Role(
        "EntityClassifications",
        ("classifications", "entityclassification"),
        ("entity",),
        "EntityId",
        "sensitiv|classification|retention",
    ),
    "tags": Role("EntityTags", ("tags", "entitytag"), ("entity", "tag"), "EntityId and Tag", "tag"),
    "list": Role(
        "Lineage",
        ("edges", "dependencies", "mappings", "targetentitysources"),
        ("source", "target"),
        "Source and Target",
        "",
    ),
}
_NULLS = frozenset({"", "null", "(null)", "<null>", "none", "nan", "nat", "<na>", "n/a", "#n/a", "\\n"})
#: A header stands within this many rows that are not blank.
_TITLE_ROWS = 20
#: Far more than a metadata table has.
MOST_COLUMNS = 256


def plain(name: str) -> str:
    """`[Entity ID]`, `entity_id` and `EntityId` are one name."""
    return re.sub(r"[\W_]", "", name).lower()


def cell(value: object) -> str | None:
    """A value as text, or None for the many ways to write nothing."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = unicodedata.normalize("NFC", str(value))
    text = " ".join(text.replace("\u200b", "").replace("\ufeff", "").split())
    return None if text.lower() in _NULLS else text


def key(text: str | None) -> str:
    """An id as it compares.

    >>> [key(text) for text in ("1.0", "001", "1,0", "1,200", "{AB-12}", "1.5")]
    ['1', '1', '1', '1200', 'ab-12', '1.5']
    """
    text = (text or "").strip("'{}").lower()
    if number := re.fullmatch(r"(\d{1,3}(?:[, ]\d{3})+|\d+)(?:[.,]0*)?", text):
        return re.sub(r"\D", "", number[1]).lstrip("0") or "0"
    return text


def position(header: Sequence[str], meaning: str) -> int | None:
    names = [plain(name) for name in header]
    return next((names.index(name) for name in COLUMNS[meaning] if name in names), None)


def roles_named(name: str) -> list[str]:
    """What a table's name says that it is: `dbo.Entities`, `etl_jobs`, `Entities (1)`."""
    words = [word.lower() for word in re.findall(r"[^\W\d_]+", name)]
    for start in range(len(words)):
        ending = "".join(words[start:])
        if found := [role for role, one in ROLES.items() if ending in (one.title.lower(), *one.names)]:
            return found
    return []


def rows_of(grid: Grid) -> Iterator[tuple[int, tuple[str | None, ...]]]:
    """The rows that hold anything."""
    return ((number, row) for number, values in grid if any(row := tuple(map(cell, values))))


def recognised(name: str, grid: Grid, *, is_meant: bool = False) -> Sheet | None:
    """The table that the name or the header shows the grid to be. `is_meant`: the user gave it as one of ours."""
    rows, named = rows_of(grid), roles_named(name)
    top = list(islice(rows, _TITLE_ROWS))
    for index, (_, cells) in enumerate(top):
        header = tuple(one or "" for one in cells)
        if role := _role(header[:MOST_COLUMNS], named, is_meant):
            below = (row for part in (top[index + 1 :], rows) for row in part if row[1] != cells)
            return Sheet(role, name, header, tuple(below))
    return None


def fault(name: str, grid: Grid, *, is_meant: bool = False) -> str | None:
    """Why a grid that `recognised` refuses is not the table that its name says, if it looks like ours at all."""
    named = roles_named(name)
    header = max(
        (cells for _, cells in islice(rows_of(grid), _TITLE_ROWS)), key=lambda row: sum(map(bool, row)), default=()
    )
    names = [one for one in header if one]
    is_ours = "entit" in plain(name) and (
        plain(name) != "entities" or any(re.search("zone|^target", plain(one)) for one in names)
    )
    is_list = "list" in named and not {"sourcetable", "targettable"}.isdisjoint(map(plain, names))
    if not named or not (is_meant or is_ours or is_list):
        return None
    found = f"has {', '.join(names[:12])}" if names else "is empty"
    return f"{name} was skipped: it needs the columns {ROLES['list' if is_list else named[0]].wants}, but {found}."


def _role(header: Sequence[str], named: Sequence[str], is_meant: bool) -> str | None:
    def fits(role: str) -> bool:
        found = {position(header, meaning) for meaning in ROLES[role].needs}
        return None not in found and len(found) == len(ROLES[role].needs)

    names = [plain(name) for name in header if name]
    spelt = " ".join(sorted(names))
    for role in named:
        # A file called entities.csv with `id` and `name` may be anybody's.
        if fits(role) and (is_meant or role == "list" or re.search("entity|zone|job", spelt)):
            return role
    for role, one in ROLES.items():
        if one.sign and fits(role) and re.search(one.sign, spelt):
            return role
    if fits("list"):
        ends = {plain(header[position(header, meaning) or 0]) for meaning in ("source", "target")}
        # Mail, transfers and date ranges have a `from` and a `to` as well.
        if is_meant or len(names) == 2 or ("from" not in ends and ends <= set(names[:3])):
            return "list"
    return None
