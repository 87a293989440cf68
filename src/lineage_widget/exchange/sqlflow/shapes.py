"""Flatten the three JSON shapes and XML. A part of the wrong shape costs itself alone."""

import json
import re
from collections.abc import Mapping
from typing import Any

from lineage_widget.exchange.extension import KEY
from lineage_widget.exchange.sqlflow.model import HELPERS, KINDS, End, Field, Item, Model, Relationship
from lineage_widget.inputs.file import Unreadable

_LEVELS = {"servers": "server", "databases": "database", "schemas": "schema"}
_LISTS = {
    "tables": "table", "views": "view", "others": "select_list", "processes": "process", "procedures": "procedure",
    "functions": "function", "triggers": "trigger", "packages": "package", "paths": "path", "stages": "stage",
    "variables": "variable", "streams": "stream", "sequences": "sequence", "datasources": "datasource",
}  # fmt: skip
_Part = Mapping[str, Any]


def model_in(document: object) -> _Part | None:
    """The model inside a REST reply, or the document itself if it is one."""
    for key in ("data", "sqlflow"):
        if isinstance(document, dict) and "dbobjs" not in document:
            document = document.get(key, document)
    return document if isinstance(document, dict) and "dbobjs" in document else None


def is_model(document: object) -> bool:
    return model_in(document) is not None


def from_json(document: _Part) -> Model:
    root, model = model_in(document) or {}, Model()
    objects = root.get("dbobjs")
    pending: list[tuple[_Part, dict[str, str]]] = []
    if isinstance(objects, dict):
        pending.append((objects, {}))
    else:
        for part in _object_list(model, root, "dbobjs"):
            _add_item(model, part, "", {})
    pending.append(({"processes": root.get("processes")}, {}))
    for level, above in pending:
        for key, name in _LEVELS.items():
            pending += [(part, {**above, name: _text(part, "name")}) for part in _object_list(model, level, key)]
        for key in level:
            for part in _object_list(model, level, key) if key in _LISTS else ():
                if key == "packages":
                    pending.append((part, above))
                else:
                    _add_item(model, part, _LISTS[key], above, is_process=key == "processes")
    for part in (*_object_list(model, root, "relationships"), *_object_list(model, root, "relations")):
        _add_relationship(model, part)
    reported = [_text(part, "errorMessage") for part in _object_list(model, root, "errors")]
    model.errors = [error for error in reported or _text(document, "error").splitlines() if error]
    return model


def from_xml(text: str) -> Model:
    from defusedxml import DefusedXmlException, ElementTree

    body = text.lstrip()
    try:
        root = ElementTree.fromstring(body, forbid_dtd=True)
    except DefusedXmlException:
        entity = re.search(r"<!ENTITY\s+(?:%\s+)?([\w.:-]+)", text)
        what = f"a DTD (DOCTYPE) that declares the entity '{entity[1]}'" if entity else "a DTD (DOCTYPE)"
        message = f"The XML has {what}, and was refused: DTDs and entities are never read. Remove the DOCTYPE."
        raise Unreadable("invalid-xml", message, text.count("\n", 0, max(text.find("<!DOCTYPE"), 0)) + 1) from None
    except ElementTree.ParseError as error:
        line = error.position[0] + text.count("\n", 0, len(text) - len(body))
        cause = str(error).partition(": line")[0]
        raise Unreadable("invalid-xml", f"Not valid XML, so the file was skipped: {cause}.", line) from None
    if _tag(root.tag) != "dlineage":
        raise Unreadable(
            "unknown-format", f"The XML starts with <{_tag(root.tag)}>, and a SQLFlow model with <dlineage>."
        )
    model = Model()
    for element in root:
        tag = _tag(element.tag)
        children: dict[str, list[_Part]] = {}
        for child in element:
            children.setdefault(_tag(child.tag), []).append(child.attrib)
        if tag in ("relationship", "relation"):
            for target in children.get("target", [{}]):
                _add_relationship(model, {**element.attrib, "target": target, "sources": children.get("source")})
        elif tag == "error":
            model.errors.append(element.get("errorMessage", ""))
        else:
            part = {**element.attrib, "columns": children.get("column")}
            _add_item(model, part, "select_list" if tag == "resultset" else tag, {}, is_process=tag == "process")
    return model


def _tag(tag: str) -> str:
    return tag.rpartition("}")[2]


def _add_item(model: Model, part: _Part, default: str, above: Mapping[str, str], is_process: bool = False) -> None:
    stated, name = _text(part, "type").lower(), _text(part, "name") or _text(part, "uri")
    if not name or not _text(part, "id"):
        known = name or _text(part, "id")
        model.faults.append(f"The object '{known}' was skipped: it needs an `id` and a `name`.")
        return
    if default in ("table", "view") and stated not in (*KINDS, *HELPERS, "select_list"):
        stated = default  # Any other type would make it a result set, which is walked through.
    fields = []
    for column in _object_list(model, part, "columns"):
        if _text(column, "name"):
            is_key = _text(column, "primaryKey").lower() == "true"
            data_type = _text(column, "dataType") or None
            fields.append(Field(_text(column, "id"), _text(column, "name"), data_type, is_key, _facts(column)))
        else:
            model.faults.append(f"Column '{_text(column, 'id')}' of '{name}' was skipped: it has no `name`.")
    server, database, schema = (_text(part, level) or above.get(level, "") for level in _LEVELS.values())
    item = Item(
        _text(part, "id"), name, "process" if is_process else stated or default or "table", fields,
        (_text(part, "subType") or _text(part, "tableType")).lower(), server, database, schema,
        _text(part, "displayName"), _text(part, "procedureName"), stated if is_process else "", _facts(part),
    )  # fmt: skip
    model.items.append(item)


def _add_relationship(model: Model, part: _Part) -> None:
    target = part.get("target")
    if not isinstance(target, dict) or not target:
        model.faults.append(f"Relationship '{_text(part, 'id')}' was skipped: it has no `target`.")
        return
    relationship = Relationship(
        _text(part, "id"), _text(part, "type").lower() or "fdd", _text(part, "effectType").lower(),
        _text(part, "processId"), _text(part, "function"),
        _end(target), [_end(source) for source in _object_list(model, part, "sources")], _facts(part),
    )  # fmt: skip
    model.relationships.append(relationship)


def _end(part: _Part) -> End:
    whole = next(filter(None, (_text(part, key) for key in ("source_id", "target_id", "sourceId", "targetId"))), "")
    if whole and not _text(part, "column"):
        return End("", "", whole)
    return End(
        _text(part, "id"), _text(part, "column"), _text(part, "parentId") or _text(part, "parent_id"), _facts(part)
    )


def _object_list(model: Model, part: _Part, key: str) -> list[_Part]:
    value = part.get(key)
    values = value if isinstance(value, list) else [] if value is None else [value]
    found: list[_Part] = [item for item in values if isinstance(item, dict)]
    if len(found) < len(values):
        model.faults.append(f"Part of `{key}` was skipped: it must be a list of objects.")
    return found


def _text(part: _Part, key: str) -> str:
    value = part.get(key)
    if not isinstance(value, str | int):
        return ""
    return str(value) if key == "name" and KEY in part else str(value).strip()


def _facts(part: _Part) -> object:
    """Our own key, which XML holds as JSON text."""
    facts = part.get(KEY)
    try:
        return json.loads(facts) if isinstance(facts, str) else facts
    except (ValueError, RecursionError):
        return facts
