"""What a platform saw happen, beside the code that made it happen: each edge stands once.

Code wins, since it has the formula, and gains the day on which its edges were last seen. What only the platform saw
stays, as steps of the kind `observed`.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from lineage_widget.link.completion import Tables
from lineage_widget.model.names import Name
from lineage_widget.model.records import OBSERVED, STAR, BoundStep, ColumnEdge, Diagnostic, Step
from lineage_widget.plan.unit import Declaration, Unit
from lineage_widget.readers.unity.events import FORMAT, INDIRECT

#: The format of the Unit that holds what a live catalog lists.
CATALOG = "spark-catalog"
_Columns = dict[tuple[str, str], ColumnEdge]
_Place = tuple[int, int]


def with_names_completed(units: Sequence[Unit], aliased: Sequence[Container[str]]) -> list[Unit]:
    """A table that code makes as `gold.sales` is the platform's `main.gold.sales`, if no other catalog has one."""
    if not any(unit.source.format in (FORMAT, CATALOG) for unit in units):
        return list(units)
    listed = Tables()
    own: set[str] = set()
    coded: dict[str, tuple[int, Declaration]] = {}
    for index, unit in enumerate(units):
        for one in unit.declarations:
            if one.declares and one.kind in ("table", "view"):
                if unit.source.format in (FORMAT, CATALOG):
                    listed.add(one.name.id)
                    own.update((one.name.id, *one.same_as))
                else:
                    coded.setdefault(one.name.id.lower(), (index, one))
    result = list(units)
    meant: dict[str, list[str]] = defaultdict(list)
    for table, (index, one) in coded.items():
        found = listed.fits(Name(table))
        sure = [fit for fit in found.by_default if len(fit) > len(table) and not one.name.exact]
        fits = sorted(sure or (fit for fit in (*found.by_default, *found.guesses) if fit not in coded))
        if table in own or table in aliased[index] or not fits or own.intersection(one.same_as):
            continue
        if len(sure) == 1 and fits[0] not in coded:
            meant[fits[0]].append(table)
        else:
            message = (
                f"'{table}' could mean {' or '.join(map(repr, fits[:8]))}, so it stays a node of its own. "
                f"To choose, add `{table}: {fits[0]}` under `aliases` in lineage.yml."
            )
            warning = Diagnostic("ambiguous-name", message, one.at.file or None, one.at.line or None)
            result[index] = replace(result[index], warnings=(*result[index].warnings, warning))
    for index, unit in enumerate(result):
        if unit.source.format in (FORMAT, CATALOG):
            declarations = (
                replace(one, same_as=(*one.same_as, *meant.get(one.name.id, ()))) for one in unit.declarations
            )
            result[index] = replace(unit, declarations=tuple(declarations))
    return result


@dataclass
class _Seen:
    """All that was seen of one source, target and container."""

    unit: int
    step: Step
    columns: _Columns = field(default_factory=dict)


def with_observed_joined(
    blocks: list[list[BoundStep]], units: Sequence[Unit], views: Container[str]
) -> list[list[BoundStep]]:
    """Each Unit's blocks, where the observed ones hold only what no code says."""
    is_observed = any(block.step.kind in (OBSERVED, INDIRECT) for own in blocks for block in own)
    if not is_observed and not any(unit.source.format == CATALOG for unit in units):
        return blocks
    code = [[block for block in own if block.step.kind not in (OBSERVED, INDIRECT)] for own in blocks]
    _drop_repeated_views(code, units)
    makers: dict[tuple[str, str], list[_Place]] = defaultdict(list)
    for index, own in enumerate(code):
        for position, block in enumerate(own):
            for target in block.step.writes:
                for source in {*block.step.reads, *(edge.source for edge in block.edges)}:
                    makers[source, target].append((index, position))
    seen = _united(blocks, makers, views)

    days: dict[tuple[str, str], str] = {}
    columns: dict[tuple[str, str], _Columns] = defaultdict(dict)
    runners: dict[_Place, set[str]] = defaultdict(set)
    for (source, target, container), one in seen.items():
        if (source, target) in makers:
            days[source, target] = max(one.step.last_seen or "", days.get((source, target), ""))
            _keep_latest(columns[source, target], one.columns.values())
            if container and len(places := makers[source, target]) == 1:
                runners[places[0]].add(container)
    for pair, found in columns.items():
        _confirm(code, makers[pair], pair, found)
    for index, position in {place for pair in days for place in makers[pair]}:
        step, ran = code[index][position].step, runners[index, position]
        pairs = [(source, target) for source in step.reads for target in step.writes if source != target]
        day = min((days.get(pair, "") for pair in pairs), default="")
        runner = step.container or (min(ran) if len(ran) == 1 else None)
        step = replace(step, container=runner, last_seen=max(day, step.last_seen or "") or None)
        code[index][position] = replace(code[index][position], step=step)

    written = {(node, block.step.container or "") for own in code for block in own for node in block.step.writes}
    for index, block in _remaining(seen, makers, written):
        code[index].append(block)
    return code


def _drop_repeated_views(code: list[list[BoundStep]], units: Sequence[Unit]) -> None:
    """A catalog's view gives way to a definition that says the same. One that differs stands beside it."""

    def meaning(block: BoundStep) -> object:
        edges = ((e.source, e.source_column.lower(), e.target_column.lower(), e.transform) for e in block.edges)
        return block.step.writes, frozenset(block.step.reads), frozenset(edges), frozenset(block.row_columns)

    live = [index for index, unit in enumerate(units) if unit.source.format == CATALOG]
    defined = {block.step.writes for index in live for block in code[index]}
    others = (block for index, own in enumerate(code) if index not in live for block in own)
    said = {meaning(block) for block in others if block.step.writes in defined}
    for index in live:
        code[index] = [block for block in code[index] if meaning(block) not in said]
        said.update(map(meaning, code[index]))


def _united(
    blocks: Sequence[Sequence[BoundStep]], coded: Iterable[tuple[str, str]], views: Container[str]
) -> dict[tuple[str, str, str], _Seen]:
    """By source, target and container. What was reached behind a view is left to the view's own edges, if known."""
    found = [
        (index, block, source, target)
        for index, own in enumerate(blocks)
        for block in own
        if block.step.kind in (OBSERVED, INDIRECT)
        for source in {*block.step.reads, *(edge.source for edge in block.edges)} or ("",)
        for target in block.step.writes or ("",)
    ]
    parents: dict[str, set[str]] = defaultdict(set)
    direct = ((s, t or block.step.container or "") for _, block, s, t in found if block.step.kind == OBSERVED)
    for source, target in (*coded, *direct):
        parents[target].add(source)
    behind: dict[str, set[str]] = {}
    seen: dict[tuple[str, str, str], _Seen] = {}
    # `table_lineage` is cited before `column_lineage`.
    for index, block, source, target in sorted(found, key=lambda one: (bool(one[1].edges), one[0], *one[2:])):
        step = block.step
        if step.kind == INDIRECT:
            reader = target or step.container or ""
            if reader not in behind:
                behind[reader] = _behind_views(reader, parents, views)
            if source in behind[reader]:
                continue
        one = seen.setdefault((source, target, step.container or ""), _Seen(index, step))
        one.step = replace(one.step, last_seen=max(step.last_seen or "", one.step.last_seen or "") or None)
        _keep_latest(one.columns, (edge for edge in block.edges if edge.source == source))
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


def _confirm(code: list[list[BoundStep]], places: Sequence[_Place], pair: tuple[str, str], seen: _Columns) -> None:
    """Date the code's column edges between two tables, name the columns in its `*`, and add those that it lacks."""
    left = dict(seen)
    for index, position in places:
        edges = []
        for edge in code[index][position].edges:
            key = edge.source_column.lower(), edge.target_column.lower()
            if (edge.source, edge.target) == pair and key == (STAR, STAR):
                carried = {a: one for (a, b), one in seen.items() if a == b and a not in edge.excluded}
                for name, one in carried.items():
                    left.pop((name, name), None)
                    ends = {"source_column": one.source_column, "target_column": one.target_column}
                    transform = "direct" if edge.transform == "star" else edge.transform
                    edges.append(replace(edge, **ends, transform=transform, excluded=(), last_seen=one.last_seen))
                edge = replace(edge, excluded=(*edge.excluded, *carried))
            elif (edge.source, edge.target) == pair and key in seen:
                left.pop(key, None)
                edge = replace(edge, last_seen=seen[key].last_seen)
            edges.append(edge)
        code[index][position] = replace(code[index][position], edges=tuple(edges))
    index, position = places[0]
    code[index][position] = replace(code[index][position], edges=(*code[index][position].edges, *left.values()))


def _remaining(
    seen: dict[tuple[str, str, str], _Seen], coded: Container[tuple[str, str]], written: set[tuple[str, str]]
) -> Iterable[tuple[int, BoundStep]]:
    """One step for each target, container and day. Where code has all its edges, it only says who writes."""
    groups: dict[tuple[str, str, str], list[tuple[str, _Seen]]] = defaultdict(list)
    idle: dict[tuple[str, str], _Seen] = {}
    for (source, target, container), one in sorted(seen.items()):
        if (source, target) not in coded and source and (source != target or one.columns):
            groups[target, container, one.step.last_seen or ""].append((source, one))
            written.add((target, container))
        elif target and container:
            idle.setdefault((target, container), one)
    for (target, _, _), members in sorted(groups.items()):
        reads = tuple(source for source, _ in members if source != target)
        edges = tuple(edge for _, one in members for _, edge in sorted(one.columns.items()))
        first = members[0][1]
        # A table that gives no column decides rows, by columns that nobody recorded.
        partial = bool(edges) and not all(one.columns for _, one in members)
        yield first.unit, BoundStep(replace(first.step, kind=OBSERVED, reads=reads, partial=partial), edges)
    for key, one in idle.items():
        if key not in written:
            yield one.unit, BoundStep(replace(one.step, kind=OBSERVED, reads=(), partial=False))
