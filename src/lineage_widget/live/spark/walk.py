"""From a focus outward, one query a hop, along observed edges and the queries of views."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from lineage_widget.live.spark.catalog import Catalog
from lineage_widget.live.spark.definitions import view_reads
from lineage_widget.live.spark.log import Events, Log, ends
from lineage_widget.model.errors import LineageError
from lineage_widget.model.names import table_id
from lineage_widget.model.records import Direction
from lineage_widget.queries.lookup import closest
from lineage_widget.readers.unity.events import table_key


@dataclass
class Reached:
    #: Table ids and paths.
    nodes: set[str] = field(default_factory=set)
    #: The views whose queries were followed.
    views: set[str] = field(default_factory=set)
    events: Events = field(default_factory=dict)
    #: The nodes whose inputs were not looked for, and those whose uses were not.
    open_above: set[str] = field(default_factory=set)
    open_below: set[str] = field(default_factory=set)


def _with_other_names(nodes: set[str], paths: Iterable[tuple[str, str | None]]) -> set[str]:
    """Where code reaches a table by its path, the log has that path alone. A path of several tables is none of them."""
    tables: dict[str, set[str]] = defaultdict(set)
    for table, path in paths:
        if table and path:
            tables[path.rstrip("/")].add(table)
    groups = ({path, f"{path}/", *own} for path, own in tables.items() if len(own) == 1)
    return nodes.union(*(names for names in groups if not names.isdisjoint(nodes)))


def find_table(focus: str, catalog: Catalog, log: Log | None) -> str:
    """The one table that a name, a dotted ending or a `table.column` means."""
    name = table_key(table_id(focus))
    endings = [ending for ending in (name, name.rpartition(".")[0]) if ending]
    if name in catalog.tables:
        return name
    known = {*catalog.tables, *(log.tables_ending(endings) if log and endings else ())}
    for ending in endings:
        fits = [ending] if ending in known else sorted(table for table in known if table.endswith(f".{ending}"))
        if len(fits) == 1:
            return fits[0]
        if fits:
            raise LineageError(f"'{focus}' fits more than one table: {', '.join(fits[:8])}. Give more of its name.")
    near = closest(name, known)
    hint = f"Closest: {', '.join(near)}." if near else "Check its name, your permissions, catalogs= and since=."
    raise LineageError(f"No table '{focus}' in the catalogs{f' or in {log.name}' if log else ''}. {hint}")


def walk(start: str, direction: Direction, depth: int | None, catalog: Catalog, log: Log | None) -> Reached:
    """Upstream and downstream go apart: what else feeds a consumer is not followed."""
    readers = _views_by_input(catalog) if direction != "upstream" and depth != 0 else {}
    reached = Reached({start})
    up = {start} if direction != "downstream" else set()
    down = {start} if direction != "upstream" else set()
    above, below, hops = set(up), set(down), 0
    paths: set[tuple[str, str | None]] = set()
    while (up or down) and hops != depth:
        if log:
            catalog.read(id for id in up | down if id in catalog.tables and not catalog.tables[id].is_indexed)
            paths.update((id, table.location) for id, table in catalog.tables.items())
            up, down = _with_other_names(up, paths), _with_other_names(down, paths)
            above |= up
            below |= down
        views = {node for node in up if node in catalog.tables and catalog.tables[node].is_view}
        catalog.read(views)
        sources = {node for view in views for node in view_reads(catalog.tables[view])}
        targets = {view for node in down for view in readers.get(node, ())}
        reached.views |= views | targets
        for event, day in log.around(up, down).items() if log else ():
            if event.is_direct or depth is None:  # A table behind a view is further away than its row says.
                source, target = ends(event)
                reached.events[event] = day
                paths |= {(event.source, event.source_path), (event.target, event.target_path)}
                sources.add(source if target in up else "")
                targets.add(target if source in down else "")
        up, down, hops = sources - above - {""}, targets - below - {""}, hops + 1
        above |= up
        below |= down
    reached.nodes |= above | below
    # A view's other inputs come with its query, and need their columns.
    reached.nodes |= {node for view in reached.views for node in view_reads(catalog.tables[view])}
    reached.open_above = reached.nodes - (above - up) - reached.views
    reached.open_below = reached.nodes - (below - down)
    return reached


def _views_by_input(catalog: Catalog) -> dict[str, set[str]]:
    """No catalog says which views read a table, so all of them are read."""
    views = [id for id, table in catalog.tables.items() if table.is_view]
    catalog.read(views)
    readers: dict[str, set[str]] = defaultdict(set)
    for view in views:
        for node in view_reads(catalog.tables[view]):
            readers[node].add(view)
    return readers
