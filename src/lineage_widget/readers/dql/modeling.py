"""A domain's `*.dql.yaml` files. They carry no data, so what they say becomes properties of dbt models and blocks.

An entity's relationships, exports and contracts may stand in other files of its domain, and imports in other domains.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lineage_widget.inputs.bounded_yaml import Located
from lineage_widget.inputs.documents import first_string, strings
from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.model.gaps import Extent
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Unit, UnitBuilder
from lineage_widget.readers.dql.artifacts import json_fields
from lineage_widget.readers.dql.files import is_private
from lineage_widget.readers.dql.names import MODEL, SOURCE_FORMAT, node_name
from lineage_widget.readers.dql.semantic import parse_yaml

_ENTITY_FIELDS = ("business_name", "business_context", "analytical_role", "grain", "keys", "status")
#: By (domain, `entity` or `block`, its id): each property's remarks.
Remarks = dict[tuple[str, str, str], dict[str, list[str]]]


def read_modeling(file: InputFile) -> Unit | None:
    if is_private(file):
        return None
    unit = UnitBuilder(file.path)
    documents, remarks = parse_yaml(file.text), file.shared(collect_remarks)
    for domain, stated, entity in _entries(file.path, documents, "entities"):
        if not (model := first_string(entity, "dbt_model", "dbtModel")):
            unit.warn(
                "invalid-dql",
                "An entity has no `dbt_model`, and was skipped.",
                SourceSpan(entity.line),
                extent=Extent(),
            )
            continue
        properties = {"entity": entity.get("id"), **{key: entity.get(key) for key in _ENTITY_FIELDS}}
        declaration = Declaration(
            node_name(MODEL, model.split(".", 2)[-1] if model.startswith("model.") else model),
            domain=stated,
            owner=first_string(entity, "owner"),
            properties=json_fields(properties | remarks.get((domain, "entity", first_string(entity, "id") or ""), {})),
            at=SourceSpan(entity.line),
            declares=False,
        )
        unit.declarations.append(declaration)
    for section in ("contracts", "exports"):
        for domain, _, entry in _entries(file.path, documents, section):
            for block in strings(entry, "blocks"):
                name, at = node_name("block", block), SourceSpan(entry.line)
                properties = json_fields(remarks.get((domain, "block", block), {}))
                unit.declarations.append(Declaration(name, "block", properties=properties, at=at, declares=False))
    return unit.build(SOURCE_FORMAT) if unit.declarations or unit.warnings else None


def collect_remarks(file: InputFile) -> Remarks:
    files = {}
    for path in (*file.matching("*.dql.yaml"), *file.matching("*.dql.yml")):
        with suppress(Unreadable):  # Reading that file reports it.
            files[path] = [] if ".dql" in path.split("/") else parse_yaml(file.other(path) or "")

    def entries(section: str) -> Iterator[tuple[str, Located]]:
        return ((domain, item) for path, own in files.items() for domain, _, item in _entries(path, own, section))

    found: Remarks = {}

    def remark(domain: str, entry: Located, key: str, notes: list[str]) -> None:
        for kind, keys in (("entity", ("from", "entity", "entities")), ("block", ("blocks",))):
            for name in strings(entry, *keys):
                owner, *_, own = name.split("::") if "::" in name else (domain, name)
                found.setdefault((owner.lower(), kind, own), {}).setdefault(key, []).extend(notes)

    importers = defaultdict(list)
    for domain, item in entries("imports"):
        export = first_string(item, "export", "export_ref", "exportRef") or ""
        importers[export.partition("@")[0].lower()].append(_with_detail(domain or item.get("id"), item, "purpose"))
    for domain, item in entries("relationships"):
        remark(domain, item, "relationships", [_with_detail(item.get("to"), item, "cardinality", "id")])
    for domain, item in entries("contracts"):
        remark(domain, item, "contracts", [_with_detail(item.get("id"), item, "status")])
    for domain, item in entries("exports"):
        if name := first_string(item, "id"):
            remark(domain, item, "exports", [name])
            remark(domain, item, "imported_by", importers[(name if "." in name else f"{domain}.{name}").lower()])
    return found


def _entries(path: str, documents: list[Any], section: str) -> Iterator[tuple[str, str | None, Located]]:
    """Each entry with its domain's id, and that domain as stated, where its folder does not give it."""
    folders = f"/{path.lower()}".rpartition("/modeling/")[0] or f"/{path.lower()}".rpartition("/")[0]
    around = folders.rpartition("/domains/")[2].strip("/").replace("/", ".")
    for document in documents:
        entries = document.get(section) if isinstance(document, dict) else None
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(entry, Located):
                stated = first_string(entry, "domain", "consumer_domain") or first_string(document, "domain")
                yield (stated or around).lower(), stated, entry


def _with_detail(name: object, entry: Located, *keys: str) -> str:
    return f"{name} ({detail})" if (detail := first_string(entry, *keys)) else str(name)
