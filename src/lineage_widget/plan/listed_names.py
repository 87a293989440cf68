"""A table that code makes as `gold.sales` is the `main.gold.sales` that a live system lists, if no other fits."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from lineage_widget.model.gaps import Setting
from lineage_widget.model.names import Name
from lineage_widget.plan.combine import Origin
from lineage_widget.plan.completion import TableIndex
from lineage_widget.plan.unit import Declaration, Unit, warning_at


def join_listed_names(units: Sequence[Unit], origins: Sequence[Origin], listing: Collection[int]) -> list[Unit]:
    """Each declaration of the Units at `listing` gets the code's names for its table among its `same_as`."""
    listed = TableIndex()
    owners: dict[str, str] = {}
    coded: dict[str, tuple[int, Declaration]] = {}
    for index, unit in enumerate(units):
        for node in unit.declarations:
            if node.makes_table and index in listing:
                for name in (node.name.id, *node.same_as):
                    listed.add(name)
                    owners.setdefault(name, node.name.id)
            elif node.makes_table and unit.role != "catalog":
                coded.setdefault(node.name.id.lower(), (index, node))
    result = list(units)
    short_names: dict[str, list[str]] = defaultdict(list)
    for table, (index, node) in coded.items():
        found = listed.fits(Name(table))
        sure = {owners[fit] for fit in found.by_default if len(fit) > len(table) and not node.name.exact}
        fits = sorted(sure or {owners[fit] for fit in (*found.by_default, *found.guesses)} - coded.keys())
        if table in owners or table in origins[index].aliases or not fits or owners.keys() & set(node.same_as):
            continue
        if len(sure) == 1 and fits[0] not in coded:
            short_names[fits[0]].append(table)
        else:
            message = (
                f"'{table}' could mean {' or '.join(map(repr, fits[:8]))}, so it stays a node of its own. "
                f"To choose, add `{table}: {fits[0]}` under `aliases` in lineage.yml."
            )
            setting = Setting("aliases", table, fits[0])
            result[index] = result[index].add_warnings(
                warning_at(node.at, "ambiguous-name", message, table, setting=setting)
            )
    for index in listing:
        nodes = [replace(own, same_as=(*own.same_as, *short_names[own.name.id])) for own in units[index].declarations]
        result[index] = replace(units[index], declarations=tuple(nodes))
    return result
