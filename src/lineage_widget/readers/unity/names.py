"""A table that code makes as `gold.sales` is the platform's `main.gold.sales`, if no other catalog has one."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from lineage_widget.model.gaps import Extent, Site
from lineage_widget.model.names import Name
from lineage_widget.plan.combine import Units
from lineage_widget.plan.completion import TableIndex
from lineage_widget.plan.unit import Declaration, Unit, warning_at
from lineage_widget.readers.unity.events import CATALOG_FORMAT, FORMAT, UNOBSERVED


def combine(units: Units) -> list[Unit]:
    """The platform's declaration gets the code's name among its `same_as`."""
    of_platform = {index for index, unit in enumerate(units) if unit.source.format in (FORMAT, CATALOG_FORMAT)}
    listed = TableIndex()
    taken: set[str] = set()
    coded: dict[str, tuple[int, Declaration]] = {}
    for index, unit in enumerate(units):
        for node in unit.declarations:
            if node.makes_table and index in of_platform:
                listed.add(node.name.id)
                taken.update((node.name.id, *node.same_as))
            elif node.makes_table:
                coded.setdefault(node.name.id.lower(), (index, node))
    result = list(units)
    short_names: dict[str, list[str]] = defaultdict(list)
    for table, (index, node) in coded.items():
        found = listed.fits(Name(table))
        sure = [fit for fit in found.by_default if len(fit) > len(table) and not node.name.exact]
        fits = sorted(sure or (fit for fit in (*found.by_default, *found.guesses) if fit not in coded))
        if table in taken or table in units.origins[index].aliases or not fits or taken.intersection(node.same_as):
            continue
        if len(sure) == 1 and fits[0] not in coded:
            short_names[fits[0]].append(table)
        else:
            message = (
                f"'{table}' could mean {' or '.join(map(repr, fits[:8]))}, so it stays a node of its own. "
                f"To choose, add `{table}: {fits[0]}` under `aliases` in lineage.yml."
            )
            result[index] = result[index].add_warnings(warning_at(node.at, "ambiguous-name", message, table))
    for index in of_platform:
        nodes = [replace(own, same_as=(*own.same_as, *short_names[own.name.id])) for own in units[index].declarations]
        result[index] = replace(units[index], declarations=tuple(nodes))
        if any(warning.cause == UNOBSERVED for warning in units[index].warnings):
            code = (unit for at, unit in enumerate(units) if at not in of_platform and unit.role == "lineage")
            result[index] = _less_explained(result[index], {name.id.lower() for unit in code for name in unit.names()})
    return result


def _less_explained(catalog: Unit, coded: set[str]) -> Unit:
    """Where nothing was observed, a table that code names is as well known as from that code alone."""

    def kept(sites: Iterable[Site]) -> tuple[Site, ...]:
        return tuple(site for site in sites if coded.isdisjoint(site.node.split(".", at)[-1] for at in range(3)))

    warnings = (
        replace(own, extent=Extent(kept(own.extent.targets), kept(own.extent.sources)))
        if own.cause == UNOBSERVED and own.extent
        else own
        for own in catalog.warnings
    )
    return replace(catalog, warnings=tuple(warnings))
