"""The metadata tables, the names that their columns go by, and their cells."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

#: Rows of cells, each with its number in the file.
Grid = Iterable[tuple[int, Sequence[object]]]
Cells = tuple[str | None, ...]
Row = tuple[int, Cells]

#: The words for each end of an edge, and for what a column says of it. The surest come first.
SIDES = {
    "source": ("source", "src", "from", "upstream"),
    "target": ("target", "tgt", "trg", "to", "destination", "dest", "dst", "downstream"),
}
_PARTS = {
    "": (
        "table", "tables", "tbl", "tableview", "tableorview", "tablefile", "tableorfile", "filetable", "view", "object",
        "", "entity", "model", "file", "dataset",
    ),
    "_database": ("database", "db", "catalog", "lakehouse", "warehouse"),
    "_schema": ("schema", "zone", "dataset"),
    "_column": ("column", "columns", "col", "field", "fields", "columnfield", "fieldcolumn", "attribute"),
}  # fmt: skip
_SIDED = frozenset(side + part for side in SIDES for part in _PARTS)


def _sided_names(side: str, words: Sequence[str]) -> tuple[str, ...]:
    """`Source Table`, `src_table_name` and `Table (Source)`."""
    pairs = ((prefix, word + end) for word in words for prefix in SIDES[side] for end in ("", "name", "nm"))
    return tuple(name for prefix, word in pairs for name in (prefix + word, word + prefix))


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
    **{f"{side}{part}": _sided_names(side, words) for side in SIDES for part, words in _PARTS.items()},
    **{f"{side}_layer": _sided_names(side, ("layer", "owner", "system")) for side in SIDES},
    "formula": (
        *(
            start + end
            for start in ("transformation", "transform")
            for end in ("", "s", "rule", "rules", "logic", "orrule", "expression", "sql", "mappingrules")
        ),
        "mappingrule", "mappinglogic", "expression", "formula", "derivation", "etlrule", "etlrules", "etllogic",
        "logic", "businessrule", "businessrules", "businesslogic", "rule",
    ),
    "job_id": ("jobid", "jobkey", "id"),
    "job_name": ("jobname", "job", "name"),
    "job": ("jobid", "jobkey", "jobname", "job"),
    "tag": ("tag", "tagname", "tags", "entitytag", "tagkey", "tagvalue", "tag1"),
    "tag_value": ("tagvalue", "value"),
    "column": ("columnname", "column"),
    "classification": ("classification", "classificationname", "classificationtype"),
    "classification_value": ("classificationvalue", "value"),
}  # fmt: skip

#: For each name, its meanings, and its rank among the names of each.
_MEANINGS: dict[str, dict[str, int]] = {}
for _meaning, _names in COLUMNS.items():
    for _rank, _name in enumerate(_names):
        _MEANINGS.setdefault(_name, {}).setdefault(_meaning, _rank)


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
        "Source Table and Target Table",
        "",
    ),
}
_NULLS = frozenset({"", "null", "(null)", "<null>", "none", "nan", "nat", "<na>", "n/a", "#n/a", "\\n"})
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
    return positions(tuple(header)).get(meaning)


@lru_cache(maxsize=256)
def positions(header: tuple[str, ...]) -> Mapping[str, int]:
    """The column of each meaning that the header has: the one with the best of its names."""
    meanings = [_MEANINGS.get(plain(name), {}) for name in header]
    found = [(rank, at, meaning) for at, ranks in enumerate(meanings) for meaning, rank in ranks.items()]
    best = {meaning: at for _, at, meaning in sorted(found, reverse=True)}
    for side in SIDES:  # A dataset is a table, unless it stands beside one.
        if side in best and best.get(f"{side}_schema") == best[side]:
            del best[f"{side}_schema"]
    return best


def meaning_of(name: str) -> str | None:
    """What a column says of one end of an edge: `source`, `target_schema` and the like."""
    return next((meaning for meaning in _MEANINGS.get(plain(name), ()) if meaning in _SIDED), None)


def roles_named(name: str) -> list[str]:
    """What a table's name says that it is: `dbo.Entities`, `etl_jobs`, `Entities (1)`."""
    words = [word.lower() for word in re.findall(r"[^\W\d_]+", name)]
    for start in range(len(words)):
        ending = "".join(words[start:])
        if found := [role for role, table in ROLES.items() if ending in (table.title.lower(), *table.names)]:
            return found
    return []


def rows_of(grid: Grid) -> Iterator[Row]:
    """The rows that hold anything."""
    return ((number, row) for number, values in grid if any(row := tuple(map(cell, values))))
