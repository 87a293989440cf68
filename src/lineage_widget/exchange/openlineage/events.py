"""Find and check the events of one file: one object, an array, or JSON Lines. A malformed event costs itself alone."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

from lineage_widget.exchange.extension import KEY, PRODUCER
from lineage_widget.exchange.fragment.gaps import restore_gaps
from lineage_widget.exchange.openlineage.records import PRODUCER_URI, Event, Events
from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.table_words import in_json
from lineage_widget.inputs.text import json_cause, tidy_json
from lineage_widget.model.gaps import Unread
from lineage_widget.model.records import Source
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Unit, UnitBuilder

_GAP = re.compile(r"[\s,\[\]\ufeff]*")
_LINE = re.compile(r"^[ \t]*(?=\{)", re.MULTILINE)
_EVENT_KEYS = re.compile(r'\s*(?:[\[{]|//|```).*("runId"|openlineage\.io)', re.DOTALL)
_IN_FACET = re.compile(r"`\$\.(\w+)(?:\[(\d+)\])?\.facets\.(\w+)[^`]*`$")
_PROBED = 20
#: Each one costs another pass over its event.
_MOST_FAULTS = 200


def is_events(document: object) -> bool:
    return any(_is_event(item) for item in _event_items(document))


def read_events(file: InputFile) -> Unit:
    unit, text = UnitBuilder(file.path), file.written_text
    items = _scan_values(unit, text) if text else ((item, None) for item in _event_items(file.document))
    return _check_events(unit, items)


def read_log(file: InputFile) -> Unit | None:
    """The Unit of text that need not be one JSON value, or None where it does not start with events."""
    probe = UnitBuilder(file.path)
    has_events = any(_is_event(item) for item, _ in islice(_scan_values(probe, file.text), _PROBED))
    return read_events(file) if has_events or (probe.warnings and _EVENT_KEYS.match(file.head)) else None


def _check_events(unit: UnitBuilder, items: Iterable[tuple[Any, int | None]]) -> Unit:
    events, are_ours = [], True
    for number, (item, line) in enumerate(items, 1):
        try:
            event, faults = _convert_event(item)
        except (msgspec.ValidationError, UnicodeError) as error:
            _warn(unit, f"{'The event' if line else f'Event {number}'} was skipped: {error}.", line, _names_in(item))
            continue
        restore_gaps(unit, item.get(KEY), "invalid-openlineage")
        events.append((event, line))
        are_ours = are_ours and item.get("producer") == PRODUCER_URI
        for fault in faults:
            names = _names_in(item) if re.search("columnLineage|schema|symlinks|sql", fault) else ""
            _warn(unit, f"A facet of {'the event' if line else f'event {number}'} was skipped: {fault}.", line, names)
    source = Source(unit.file, "openlineage", producer=PRODUCER if are_ours and events else None)
    return replace(unit.build(source.format), source=source, payload=Events(events))


def _warn(unit: UnitBuilder, message: str, line: int | None, names: str) -> None:
    unit.warn("invalid-openlineage", message, SourceSpan(line or 0), unread=Unread.of(names))


def _names_in(item: object) -> str:
    return in_json(json.dumps(item, default=str), skipped="namespace|producer|_producer|_?schemaURL")


def _convert_event(item: Any) -> tuple[Event, list[str]]:
    """The event without its malformed facets, and what is wrong with those."""
    faults: list[str] = []
    while True:
        try:
            return msgspec.convert(item, Event, strict=False), faults
        except msgspec.ValidationError as error:
            place = _IN_FACET.search(str(error))
            if not place or len(faults) >= _MOST_FAULTS:
                raise
            faults.append(str(error))
            key, index, facet = place.groups()
            parts = list(item[key]) if index else [item[key]]
            part = parts[int(index or 0)]
            parts[int(index or 0)] = {**part, "facets": {**part["facets"], facet: None}}
            item = {**item, key: parts if index else parts[0]}


def _scan_values(unit: UnitBuilder, text: str) -> Iterator[tuple[Any, int]]:
    """Each JSON value with its line. After a broken one, reading goes on at the next line that starts as it did."""
    decode, text = json.JSONDecoder().raw_decode, tidy_json(text)
    position, counted, line = 0, 0, 1
    while (gap := _GAP.match(text, position)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, position = decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = json_cause(error) if isinstance(error, json.JSONDecodeError) else "it is too deep"
            indent = start - text.rfind("\n", 0, start) - 1
            following = (found for found in _LINE.finditer(text, start + 1) if len(found[0]) <= indent)
            position = next((found.end() for found in following), len(text))
            _warn(unit, f"The event is not valid JSON, and was skipped: {cause}.", line, in_json(text[start:position]))
        else:
            yield from ((item, line) for item in _event_items(value))


def _event_items(document: object) -> list[Any]:
    """Marquez lists events under a key."""
    document = document.get("events", document) if isinstance(document, dict) else document
    return document if isinstance(document, list) else [document]


def _is_event(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    parts = [item.get("job"), item.get("dataset")]
    parts += [part for key in ("inputs", "outputs") if isinstance(item.get(key), list) for part in item[key]]
    if any(isinstance(part, dict) and "namespace" in part and "name" in part for part in parts):
        return not item.keys().isdisjoint(("eventType", "eventTime", "schemaURL", "run")) or "job" in item
    return "openlineage" in str(item.get("schemaURL")).lower()
