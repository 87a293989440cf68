"""Queries on Unity Catalog's lineage tables. Spark filters by date and removes repeats; only edges come back."""

from collections.abc import Collection, Sequence
from datetime import date, datetime
from functools import reduce
from operator import or_
from typing import Any

from lineage_widget.live.spark.session import Refused, Session, quoted
from lineage_widget.readers.unity.events import ENTITIES, SESSION_CATALOG, SHOWING, Event

Events = dict[Event, str]
_NEEDED = ("source_table_full_name", "target_table_full_name")
_MOST_NAMESAKES = 50


class TooMany(Exception):
    """More distinct edges than the driver should hold."""


class Log:
    """One of the two tables, from a day on. Each query raises `TooMany` once all together pass `cap` rows."""

    def __init__(self, session: Session, parts: Sequence[str], since: date, catalogs: Sequence[str], cap: int) -> None:
        self.name = ".".join(parts)
        self.events: Events = {}
        self._session, self._cap = session, cap
        self._frame = session.ask(lambda: _event_rows(session.spark.table(quoted(parts)), since, catalogs))

    def everything(self) -> Events:
        return self._distinct(self._frame)

    def around(self, targets: Collection[str], sources: Collection[str]) -> Events:
        """One hop: what leads into the targets, and what leads out of the sources."""
        frame = self._frame
        return self._distinct(frame.where(_is_in(frame, "target", targets) | _is_in(frame, "source", sources)))

    def between(self, sources: Collection[str], targets: Collection[str]) -> Events:
        """An empty text among the targets stands for a read that writes nothing."""
        frame = self._frame
        return self._distinct(frame.where(_is_in(frame, "source", sources) & _is_in(frame, "target", targets)))

    def tables_ending(self, endings: Sequence[str]) -> set[str]:
        """The tables whose name is one of these, or ends in a dot and one of these."""

        def ask() -> set[str]:
            names = self._frame.selectExpr("explode(array(source, target)) AS name")
            fits = reduce(or_, ((names["name"] == end) | names["name"].endswith(f".{end}") for end in endings))
            return {row[0] for row in names.where(fits).distinct().limit(_MOST_NAMESAKES).collect()}

        return self._session.ask(ask, is_heavy=True)

    def _distinct(self, frame: Any) -> Events:
        def ask() -> Events:
            rows = frame.groupBy(*Event._fields).agg({"day": "max"}).limit(self._cap + 1).collect()
            return {Event(*row[:-1]): str(row[-1] or "") for row in rows}

        found = self._session.ask(ask, is_heavy=True)
        self.events.update(found)
        if len(self.events) > self._cap:
            raise TooMany
        return found


def ends(event: Event) -> tuple[str, str]:
    """What the walk calls the source and the target: a table's id, or else a path."""
    return event.source or event.source_path, event.target or event.target_path


def _is_in(frame: Any, side: str, keys: Collection[str]) -> Any:
    return frame[f"{side}_key"].isin(sorted(keys))


def _event_rows(frame: Any, since: date, catalogs: Sequence[str]) -> Any:
    """The rows that can give an edge, with the fields of an Event. No text of the user's is part of an expression."""
    types = {name.lower(): type for name, type in frame.dtypes}
    if missing := [name for name in _NEEDED if name not in types]:
        raise Refused(f"it has no column {missing[0]}")
    if "event_date" in types:  # The tables are laid out by this column.
        frame = frame.where(frame["event_date"] >= (since.date() if isinstance(since, datetime) else since))
    if "event_time" in types and (isinstance(since, datetime) or "event_date" not in types):
        frame = frame.where(frame["event_time"] >= since)

    def text(name: str) -> str:
        return f"coalesce(CAST({name} AS STRING), '')" if name in types else "''"

    def table(side: str) -> str:
        name = text(f"{side}_table_full_name")
        return f"regexp_replace(lower(replace({name}, '`', '')), '^{SESSION_CATALOG}[.]', '')"

    metadata = types.get("entity_metadata", "")
    held = [
        (name, f"entity_metadata.{field}")
        for name, (_, _, field) in ENTITIES.items()
        if metadata.startswith("struct") and any(f"{c}{field.rpartition('.')[2]}:" in metadata for c in "<,")
    ]
    stated = f"CASE WHEN {text('entity_id')} != '' THEN"
    types_held = "".join(f" WHEN {field} IS NOT NULL THEN '{name}'" for name, field in held)
    ids_held = "".join(f" WHEN {field} IS NOT NULL THEN CAST({field} AS STRING)" for _, field in held)
    day = next((f"CAST({name} AS DATE)" for name in ("event_date", "event_time") if name in types), "''")
    fields = {
        **{side: table(side) for side in ("source", "target")},
        **{name: text(name) for name in ("source_path", "target_path")},
        **{name: f"upper({text(name)})" for name in ("source_type", "target_type")},
        **{name: text(f"{name}_name") for name in ("source_column", "target_column")},
        "entity_type": f"{stated} upper({text('entity_type')}){types_held} ELSE '' END",
        "entity_id": f"{stated} {text('entity_id')}{ids_held} ELSE '' END",
        "is_direct": f"lower({text('direct_access')}) != 'false'",
        "day": day,
    }
    frame = frame.selectExpr(*(f"{expression} AS {name}" for name, expression in fields.items()))
    keys = (f"IF({side} = '', {side}_path, {side}) AS {side}_key" for side in ("source", "target"))
    frame = frame.selectExpr("*", *keys)
    is_kept = frame["entity_type"].isin(list(SHOWING)) if "source_column_name" in types else frame["entity_id"] != ""
    frame = frame.where((frame["target_key"] != "") | is_kept)
    if not catalogs:
        return frame
    fits = [
        frame[side].rlike("^[^.]+[.][^.]+$") if name == SESSION_CATALOG else frame[side].startswith(f"{name}.")
        for name in map(str.lower, catalogs)
        for side in ("source", "target")
    ]
    return frame.where(reduce(or_, fits))
