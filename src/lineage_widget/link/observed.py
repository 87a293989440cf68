"""What a platform saw happen, beside the code that made it happen: each edge stands once.

Code wins, since it has the formula, and gains the day on which its edges were last seen. What only the platform saw
stays, as steps of the kind `observed`.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import product

from msgspec.structs import replace

from lineage_widget.model.records import OBSERVED, STAR, BoundStep, ColumnEdge, Step
from lineage_widget.plan.stated import OBSERVED_INDIRECTLY
from lineage_widget.plan.unit import Unit

_OBSERVED_KINDS = (OBSERVED, OBSERVED_INDIRECTLY)
_Pair = tuple[str, str]
_Columns = dict[_Pair, ColumnEdge]
#: The position of a Unit, and of a step in it.
_Place = tuple[int, int]


@dataclass
class _Sighting:
    """All that was seen of one source, target and container."""

    unit: int
    step: Step
    columns: _Columns = field(default_factory=dict)


#: By source, target and container.
_Sightings = dict[tuple[str, str, str], _Sighting]


def join_observed(steps: list[list[BoundStep]], units: Sequence[Unit], views: Container[str]) -> list[list[BoundStep]]:
    """Each Unit's steps, where the observed ones hold only what no code says."""
    is_observed = any(bound.step.kind in _OBSERVED_KINDS for own in steps for bound in own)
    if not is_observed and not any(unit.role == "catalog" for unit in units):
        return steps
    code = [[bound for bound in own if bound.step.kind not in _OBSERVED_KINDS] for own in steps]
    _drop_repeated_views(code, units)
    makers: dict[_Pair, list[_Place]] = defaultdict(list)
    for index, own in enumerate(code):
        for position, bound in enumerate(own):
            for pair in product({*bound.step.reads, *bound.feeding}, bound.step.writes):
                makers[pair].append((index, position))
    seen = _sightings(steps, makers, views)

    days: dict[_Pair, str] = {}
    columns: dict[_Pair, _Columns] = defaultdict(dict)
    runners: dict[_Place, set[str]] = defaultdict(set)
    for (source, target, container), sighting in seen.items():
        if (source, target) in makers:
            days[source, target] = max(sighting.step.last_seen or "", days.get((source, target), ""))
            _keep_latest(columns[source, target], sighting.columns.values())
            if container and len(places := makers[source, target]) == 1:
                runners[places[0]].add(container)
    for pair, found in columns.items():
        _confirm_columns(code, makers[pair], pair, found)
    for index, position in {place for pair in days for place in makers[pair]}:
        step, ran = code[index][position].step, runners[index, position]
        day = min((days.get(pair, "") for pair in product(step.reads, step.writes) if pair[0] != pair[1]), default="")
        runner = step.container or (min(ran) if len(ran) == 1 else None)
        step = replace(step, container=runner, last_seen=max(day, step.last_seen or "") or None)
        code[index][position] = replace(code[index][position], step=step)

    written = {(node, bound.step.container or "") for own in code for bound in own for node in bound.step.writes}
    for index, bound in _unexplained_steps(seen, makers, written):
        code[index].append(bound)
    return code


def _drop_repeated_views(code: list[list[BoundStep]], units: Sequence[Unit]) -> None:
    """A catalog's view gives way to a definition that says the same. One that differs stands beside it."""

    def meaning(bound: BoundStep) -> object:
        edges = ((e.source, e.source_column.lower(), e.target_column.lower(), e.transform) for e in bound.edges)
        return bound.step.writes, frozenset(bound.step.reads), frozenset(edges), frozenset(bound.row_columns)

    live = [index for index, unit in enumerate(units) if unit.role == "catalog"]
    defined = {bound.step.writes for index in live for bound in code[index]}
    others = (bound for index, own in enumerate(code) if index not in live for bound in own)
    said = {meaning(bound) for bound in others if bound.step.writes in defined}
    for index in live:
        code[index] = [bound for bound in code[index] if meaning(bound) not in said]
        said.update(map(meaning, code[index]))


def _sightings(steps: list[list[BoundStep]], coded: Iterable[_Pair], views: Container[str]) -> _Sightings:
    """What was reached behind a view is left to the view's own edges, if known."""
    found = [
        (index, bound, source, target)
        for index, own in enumerate(steps)
        for bound in own
        if bound.step.kind in _OBSERVED_KINDS
        for source in {*bound.step.reads, *bound.feeding} or ("",)
        for target in bound.step.writes or ("",)
    ]
    parents: dict[str, set[str]] = defaultdict(set)
    direct = ((s, t or bound.step.container or "") for _, bound, s, t in found if bound.step.kind == OBSERVED)
    for source, target in (*coded, *direct):
        parents[target].add(source)
    behind = cache(partial(_behind_views, parents=parents, views=views))
    seen: _Sightings = {}
    # A record of tables alone is cited before one with columns.
    for index, bound, source, target in sorted(found, key=lambda row: (bool(row[1].edges), row[0], *row[2:])):
        step = bound.step
        if step.kind == OBSERVED_INDIRECTLY and source in behind(target or step.container or ""):
            continue
        sighting = seen.setdefault((source, target, step.container or ""), _Sighting(index, step))
        day = max(step.last_seen or "", sighting.step.last_seen or "")
        sighting.step = replace(sighting.step, last_seen=day or None)
        _keep_latest(sighting.columns, (edge for edge in bound.edges if edge.source == source))
    return seen


def _behind_views(node: str, parents: dict[str, set[str]], views: Container[str]) -> set[str]:
    reached: set[str] = set()
    pending = [parent for parent in parents.get(node, ()) if parent in views]
    while pending:
        new = parents.get(pending.pop(), set()) - reached
        reached |= new
        pending += [parent for parent in new if parent in views]
    return reached


def _keep_latest(columns: _Columns, edges: Iterable[ColumnEdge]) -> None:
    for edge in edges:
        key = edge.source_column.lower(), edge.target_column.lower()
        is_idle = edge.source == edge.target and key[0] == key[1]  # A MERGE keeps the rows that it does not match.
        if not is_idle and (key not in columns or (edge.last_seen or "") > (columns[key].last_seen or "")):
            columns[key] = edge


def _confirm_columns(code: list[list[BoundStep]], places: Sequence[_Place], pair: _Pair, seen: _Columns) -> None:
    """Date the code's column edges between two tables, name the columns in its `*`, and add those that it lacks."""
    left = dict(seen)
    for index, position in places:
        edges = []
        for edge in code[index][position].edges:
            key = edge.source_column.lower(), edge.target_column.lower()
            if (edge.source, edge.target) == pair and key == (STAR, STAR):
                carried = {old: own for (old, new), own in seen.items() if old == new and old not in edge.excluded}
                for name, own in carried.items():
                    left.pop((name, name), None)
                    ends = {"source_column": own.source_column, "target_column": own.target_column}
                    transform = "direct" if edge.transform == "star" else edge.transform
                    edges.append(replace(edge, **ends, transform=transform, excluded=(), last_seen=own.last_seen))
                edge = replace(edge, excluded=(*edge.excluded, *carried))
            elif (edge.source, edge.target) == pair and key in seen:
                left.pop(key, None)
                edge = replace(edge, last_seen=seen[key].last_seen)
            edges.append(edge)
        code[index][position] = replace(code[index][position], edges=tuple(edges))
    index, position = places[0]
    code[index][position] = replace(code[index][position], edges=(*code[index][position].edges, *left.values()))


def _unexplained_steps(
    seen: _Sightings, coded: Container[_Pair], written: set[_Pair]
) -> Iterable[tuple[int, BoundStep]]:
    """One step for each target, container and day. Where code has all its edges, it only says who writes."""
    groups: dict[tuple[str, str, str], list[tuple[str, _Sighting]]] = defaultdict(list)
    idle: dict[_Pair, _Sighting] = {}
    for (source, target, container), sighting in sorted(seen.items()):
        if (source, target) not in coded and source and (source != target or sighting.columns):
            groups[target, container, sighting.step.last_seen or ""].append((source, sighting))
            written.add((target, container))
        elif target and container:
            idle.setdefault((target, container), sighting)
    for (target, _, _), members in sorted(groups.items()):
        reads = tuple(source for source, _ in members if source != target)
        edges = tuple(edge for _, sighting in members for _, edge in sorted(sighting.columns.items()))
        first = members[0][1]
        # A table that gives no column decides rows, by columns that nobody recorded.
        is_partial = bool(edges) and not all(sighting.columns for _, sighting in members)
        yield first.unit, BoundStep(replace(first.step, kind=OBSERVED, reads=reads, partial=is_partial), edges)
    for key, sighting in idle.items():
        if key not in written:
            yield sighting.unit, BoundStep(replace(sighting.step, kind=OBSERVED, reads=(), partial=False))
