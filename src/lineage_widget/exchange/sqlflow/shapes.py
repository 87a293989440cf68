"""Flatten the three JSON shapes and XML. A part of the wrong shape costs itself alone."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from lineage_widget.exchange.extension import KEY
from lineage_widget.exchange.sqlflow.model import HELPERS, KINDS, End, Field, Item, Model, Part, Relationship
from lineage_widget.inputs.file import Unreadable

_LEVELS = {"servers": "server", "databases": "database", "schemas": "schema"}
_LISTS = {
    "tables": "table", "views": "view", "others": "select_list", "processes": "process", "procedures": "procedure",
    "functions": "function", "triggers": "trigger", "packages": "package", "paths": "path", "stages": "stage",
    "variables": "variable", "streams": "stream", "sequences": "sequence", "datasources": "datasource",
}  # fmt: skip
_Json = Mapping[str, Any]
_P = TypeVar("_P", bound=Part)


def _model_in(document: object) -> _Json:
    """The model inside a REST reply, or the document itself if it is one. Otherwise it is empty."""
    for key in ("data", "sqlflow"):
        if isinstance(document, dict) and "dbobjs" not in document:
            document = document.get(key, document)
    return document if isinstance(document, dict) and "dbobjs" in document else {}


def is_model(document: object) -> bool:
    return bool(_model_in(document))


def from_json(document: _Json) -> Model:
    root = _model_in(document)
    model = Model(facts=_facts(root))
    pending: list[tuple[_Json, dict[str, str]]] = [({"processes": root.get("processes")}, {})]
    if isinstance(root.get("dbobjs"), dict):
        pending.insert(0, (root["dbobjs"], {}))
    else:
        for part in _object_list(model, root, "dbobjs"):
            _add_item(model, part, "", {})
    for level, above in pending:
        for key, name in _LEVELS.items():
            pending += [(part, {**above, name: _text(part, "name")}) for part in _object_list(model, level, key)]
        for key in level:
            for part in _object_list(model, level, key) if key in _LISTS else ():
                if key == "packages":
                    pending.append((part, above))
                else:
                    _add_item(model, part, _LISTS[key], above)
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
    if (tag := _tag(root.tag)) != "dlineage":
        raise Unreadable("unknown-format", f"The XML starts with <{tag}>, and a SQLFlow model with <dlineage>.")
    model = Model(facts=_facts(root.attrib))
    for element in root:
        tag = _tag(element.tag)
        children: dict[str, list[_Json]] = {}
        for child in element:
            children.setdefault(_tag(child.tag), []).append(child.attrib)
        if tag in ("relationship", "relation"):
            for target in children.get("target", [{}]):
                _add_relationship(model, {**element.attrib, "target": target, "sources": children.get("source")})
        elif tag == "error":
            model.errors.append(element.get("errorMessage", ""))
        else:
            part = {**element.attrib, "columns": children.get("column")}
            _add_item(model, part, "select_list" if tag == "resultset" else tag, {})
    return model


def _tag(tag: str) -> str:
    return tag.rpartition("}")[2]


def _add_item(model: Model, part: _Json, default: str, above: Mapping[str, str]) -> None:
    stated, name = _text(part, "type").lower(), _text(part, "name") or _text(part, "uri")
    if not name or not _text(part, "id"):
        model.faults.append(f"The object '{name or _text(part, 'id')}' was skipped: it needs an `id` and a `name`.")
        return
    # In a list of tables, an unknown type would make it a result set, which is walked through.
    if default == "process" or (default in ("table", "view") and stated not in (*KINDS, *HELPERS, "select_list")):
        stated = default
    fields = [_read(Field, column) for column in _object_list(model, part, "columns")]
    model.faults += [f"Column '{own.id}' of '{name}' was skipped: it has no `name`." for own in fields if not own.name]
    fields = [field for field in fields if field.name]
    levels = {level: _text(part, level) or above.get(level, "") for level in _LEVELS.values()}
    kind, sub_type = stated or default or "table", _text(part, "subType") or _text(part, "tableType")
    model.items.append(_read(Item, part, name=name, type=kind, sub_type=sub_type.lower(), fields=fields, **levels))


def _add_relationship(model: Model, part: _Json) -> None:
    target = part.get("target")
    if not isinstance(target, dict) or not target:
        model.faults.append(f"Relationship '{_text(part, 'id')}' was skipped: it has no `target`.")
        return
    kind, effect = _text(part, "type").lower() or "fdd", _text(part, "effectType").lower()
    ends = {"target": _end(target), "sources": [_end(source) for source in _object_list(model, part, "sources")]}
    model.relationships.append(_read(Relationship, part, type=kind, effect=effect, **ends))


def _end(part: _Json) -> End:
    whole = next(filter(None, (_text(part, key) for key in ("source_id", "target_id", "sourceId", "targetId"))), "")
    if whole and not _text(part, "column"):
        return End("", None, "", whole)
    return _read(End, part, parent=_text(part, "parentId") or _text(part, "parent_id"))


def _read(kind: type[_P], part: _Json, **given: Any) -> _P:
    """The part as a record. A field that is not given is the text under its key."""
    given["facts"] = _facts(part)
    keys = zip(kind.__struct_fields__, kind.__struct_encode_fields__, strict=True)
    return kind(*[given[name] if name in given else _text(part, key) for name, key in keys])


def _facts(part: _Json) -> Any:
    facts = part.get(KEY)
    if isinstance(facts, str):  # XML holds our own key as JSON text.
        with suppress(ValueError, RecursionError):
            return json.loads(facts)
    return facts


def _object_list(model: Model, part: _Json, key: str) -> list[_Json]:
    value = part.get(key)
    values = value if isinstance(value, list) else [] if value is None else [value]
    found: list[_Json] = [item for item in values if isinstance(item, dict)]
    if len(found) < len(values):
        model.faults.append(f"Part of `{key}` was skipped: it must be a list of objects.")
    return found


def _text(part: _Json, key: str) -> str:
    value = part.get(key)
    if not isinstance(value, str | int):
        return ""
    return str(value) if key == "name" and KEY in part else str(value).strip()
