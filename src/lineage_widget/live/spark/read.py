"""From the arguments of `from_spark` to Inputs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any, get_args

import msgspec

from lineage_widget.inputs.file import digest
from lineage_widget.link.inputs import Entry, Inputs
from lineage_widget.live.spark.catalog import Catalog
from lineage_widget.live.spark.definitions import catalog_unit
from lineage_widget.live.spark.log import Events, Log, TooMany, ends
from lineage_widget.live.spark.session import Refused, Session
from lineage_widget.live.spark.walk import Reached, find_table, walk
from lineage_widget.model.errors import LineageError
from lineage_widget.model.gaps import Extent, whole_nodes
from lineage_widget.model.names import DottedName
from lineage_widget.model.records import Diagnostic, Direction
from lineage_widget.queries.trace import check_depth
from lineage_widget.readers.unity.events import UNOBSERVED, observed_unit, path_id, table_key

DEFAULT_DAYS = 90
#: The most distinct rows that reach the driver from each of the two tables.
MOST_TABLE_EDGES = 100_000
MOST_COLUMN_EDGES = 500_000
_NARROW = 'Narrow the call with focus="catalog.schema.table", depth=, catalogs= or a later since=.'


def spark_inputs(
    spark: Any,
    focus: str | None,
    direction: Direction,
    depth: int | None,
    catalogs: str | Iterable[str] | None,
    since: object,
    lineage_schema: str,
) -> Inputs:
    _check_arguments(spark, focus, direction, depth, lineage_schema)
    session, wanted, first = Session(spark), _catalog_names(catalogs), _first_day(since)
    catalog = Catalog(session, wanted)
    schema = DottedName.parse(lineage_schema)
    warnings: list[Diagnostic] = []

    def warn_unread(table: str, refusal: Refused, outcome: str, extent: Extent) -> None:
        if refusal.is_denied:
            code, remedy = "missing-permission", f"It needs USE CATALOG, USE SCHEMA and SELECT on {lineage_schema}."
        elif refusal.is_missing:
            code, remedy = "no-lineage-tables", "If Unity Catalog's tables are elsewhere, give lineage_schema=."
        else:
            code, remedy = "no-lineage-tables", _NARROW
        message = f"Cannot read {table} in the schema '{lineage_schema}' ({refusal}), so {outcome}. {remedy}"
        warnings.append(Diagnostic(code, message, lineage_schema, cause=table, remedy=remedy, extent=extent))

    def reach(log: Log | None) -> Reached:
        if focus is not None:
            return walk(find_table(focus, catalog, log), direction, depth, catalog, log)
        events = log.everything() if log else {}
        return Reached({*catalog.tables, *(end for event in events for end in ends(event))}, {*catalog.tables}, events)

    for name in ("table_lineage", "column_lineage"):
        catalog.tables.pop(table_key(".".join((*schema, name))), None)
    columns: Events = {}
    try:
        reached = reach(Log(session, (*schema, "table_lineage"), first, wanted, MOST_TABLE_EDGES))
    except TooMany:
        raise LineageError(f"More than {MOST_TABLE_EDGES:,} distinct table edges since {first}. {_NARROW}") from None
    except Refused as refusal:
        filled = (id for id, table in catalog.tables.items() if not table.is_view)
        warn_unread(
            UNOBSERVED, refusal, "only the catalog's tables and views are shown", whole_nodes(filled, catalog.tables)
        )
        try:
            reached = reach(None)
        except LineageError as error:
            raise LineageError(f"{error} {warnings[0].message}") from None
    else:
        sources, targets = ({_node(ends(event)[side]) for event in reached.events} - {""} for side in (0, 1))
        observed = whole_nodes(sorted(targets), sorted(sources), columns_only=True)
        try:
            log = Log(session, (*schema, "column_lineage"), first, wanted, MOST_COLUMN_EDGES)
            columns = log.everything() if focus is None else _columns_along(log, reached.events)
        except TooMany:
            message = f"More than {MOST_COLUMN_EDGES:,} distinct column edges, so all were left out. {_NARROW}"
            warnings.append(Diagnostic("too-many-edges", message, lineage_schema, remedy=_NARROW, extent=observed))
        except Refused as refusal:
            warn_unread("column_lineage", refusal, "only views have column lineage", observed)

    catalog.read(reached.nodes)
    warnings += _unlisted_warnings(reached.events, catalog, lineage_schema)
    for own in sorted(catalog.warnings, key=lambda warning: (warning.file or "", warning.message)):
        is_aside = own.extent and own.file not in reached.nodes  # The walk described this table, and did not reach it.
        warnings.append(msgspec.structs.replace(own, extent=Extent()) if is_aside else own)
    if reached.open_above or reached.open_below:
        message = f"Only the lineage around {focus} was read, so other inputs and uses of its neighbours are missing."
        ids = (sorted(map(_node, own)) for own in (reached.open_above, reached.open_below))
        remedy = "Call from_spark with that table as focus, or with none."
        warnings.append(Diagnostic("outside-focus", message, lineage_schema, remedy=remedy, extent=whole_nodes(*ids)))
    tables = [table for id, table in catalog.tables.items() if id in reached.nodes]
    units = [catalog_unit(tables, reached.views, warnings)]
    for name, events in (("table_lineage", reached.events), ("column_lineage", columns)):
        if events:
            units.append(observed_unit(f"{lineage_schema}.{name}", events))
    return Inputs(tuple(Entry(unit, digest(msgspec.msgpack.encode(unit))) for unit in units))


def _node(end: str) -> str:
    """The id of a table or path."""
    return path_id(end) if "/" in end else end


def _columns_along(log: Log, events: Events) -> Events:
    pairs = {pair for pair in map(ends, events) if pair[0]}
    found = log.between({source for source, _ in pairs}, {target for _, target in pairs}) if pairs else {}
    return {event: day for event, day in found.items() if ends(event) in pairs}


def _unlisted_warnings(events: Events, catalog: Catalog, file: str) -> list[Diagnostic]:
    """Unity Catalog hides a table that the user may not see, where other catalogs refuse to describe it."""
    prefixes = tuple(f"{name.lower()}." for name in catalog.names)
    named = {table for event in events for table in (event.source, event.target) if table.startswith(prefixes)}
    hidden = sorted(named.difference(catalog.tables))
    more = f" and {len(hidden) - 10:,} more" if len(hidden) > 10 else ""
    message = (
        f"The catalog does not list {', '.join(hidden[:10])}{more}, so only observed columns are known there. "
        "Such a table was dropped, or needs USE SCHEMA and SELECT, or BROWSE on its catalog."
    )
    remedy, extent = "Ask for BROWSE on its catalog, or give a later since=.", whole_nodes(hidden, columns_only=True)
    return [Diagnostic("unlisted-table", message, file, remedy=remedy, extent=extent)] if hidden else []


def _check_arguments(
    spark: object, focus: object, direction: object, depth: int | None, lineage_schema: object
) -> None:
    if not all(callable(getattr(spark, method, None)) for method in ("sql", "table")):
        raise LineageError(f"from_spark takes a Spark session, not a {type(spark).__name__}.")
    if focus is not None and not isinstance(focus, str):
        raise LineageError(f"focus names a table as text, such as 'gold.sales', not {focus!r}.")
    if direction not in get_args(Direction):
        raise LineageError(f"No direction {direction!r}. Choose from: {', '.join(get_args(Direction))}.")
    check_depth(depth)
    if focus is None and (depth is not None or direction != "both"):
        raise LineageError("direction and depth start from a table. Name it with focus=.")
    if not isinstance(lineage_schema, str) or not DottedName.parse(lineage_schema):
        raise LineageError(f"lineage_schema names a schema, such as 'system.access', not {lineage_schema!r}.")


def _catalog_names(catalogs: object) -> Sequence[str]:
    if catalogs is None:
        return ()
    names = list(catalogs) if isinstance(catalogs, Iterable) and not isinstance(catalogs, str) else [catalogs]
    if not names or not all(isinstance(name, str) and DottedName.parse(name) for name in names):
        raise LineageError(f"catalogs takes a name or a list of names, not {catalogs!r}.")
    return list(dict.fromkeys(".".join(DottedName.parse(str(name))) for name in names))


def _first_day(since: object) -> date:
    since = DEFAULT_DAYS if since is None else since
    with suppress(ValueError, OverflowError):
        if type(since) is int:
            since = timedelta(days=since)
        if isinstance(since, timedelta) and since >= timedelta():
            return (datetime.now() - since).date()
        if isinstance(since, str):
            return date.fromisoformat(since) if len(since) <= 10 else datetime.fromisoformat(since)
    if isinstance(since, date):
        return since
    forms = "a number of days, a timedelta, a date or text such as '2026-01-31'"
    raise LineageError(f"since takes {forms}, not {since!r}.")
