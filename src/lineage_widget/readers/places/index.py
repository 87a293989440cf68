"""Every file that the Units name, with its address."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lineage_widget.model.gaps import Setting, whole_nodes
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Declaration, Unit, Write, warning_at
from lineage_widget.readers.places.addresses import AZURE, CLOUDS, Address, address_of, is_unknown, lower
from lineage_widget.readers.places.mounts import Mounts, files_in


class Place(NamedTuple):
    #: As the code spells it, and once its mount is followed.
    node: str
    stored: str
    #: In lower case.
    address: Address
    #: The positions of the Units that name it.
    users: tuple[int, ...]
    #: Where the root of its address is a guess, what stood before the container.
    guessed_from: Address = ()


class Flow(NamedTuple):
    """One write, with what it reads."""

    unit: int
    position: int
    write: Write
    reads: list[Name]


def flows_in(units: Sequence[Unit]) -> Iterator[Flow]:
    for index, unit in enumerate(units):
        scans = unit.outline.scans
        for position, (write, uses) in enumerate(zip(unit.writes, unit.outline.by_write, strict=True)):
            reads = dict.fromkeys(scans[at].table for at in uses.held if scans[at].is_read)
            yield Flow(index, position, write, list(reads))


def find_places(units: Sequence[Unit]) -> dict[str, Place]:
    """By the id as it is spelt."""
    mounts, places = Mounts(units), {}
    for node, users in group_by_key((own, at) for at, unit in enumerate(units) for own in files_in(unit)).items():
        stored = node if any(units[index].has_final_ids for index in users) else mounts.behind(node)
        places[node] = Place(node, stored, lower(address_of(stored)), tuple(users))
    return places | {place.node: place for place in _guessed(list(places.values()), units)}


def _guessed(places: Sequence[Place], units: Sequence[Unit]) -> Iterator[Place]:
    """An unknown account or mount is taken for the only storage that has a container of that name."""
    in_cloud = [place for place in places if place.address[0].startswith(CLOUDS) and place.address[1:]]
    for container, held in (containers := group_by_key((place.address[1], place) for place in in_cloud)).items():
        roots = {place.address[0] for place in held}
        known = {root for root in roots if not is_unknown(root)}
        by_user = group_by_key((user, place.address[0]) for place in held for user in place.users)
        # A file that names two accounts takes them for two.
        if is_unknown(container) or len(known) > 1 or any(len(set(own)) > 1 for own in by_user.values()):
            held.clear()
        elif known != roots and min(known, default=AZURE).startswith(AZURE):
            root = min(known, default=AZURE)
            held[:] = [own if own.address[0] in known else _moved(own, root, 1) for own in held]
            yield from held
    claims = []
    for place in places:
        if not any(units[index].has_final_ids for index in place.users):
            starts = (at for at in _container_positions(place, units) if containers.get(place.address[at]))
            claims += [(place.address[at], (place, at)) for at in list(starts)[:1]]
    for container, own in group_by_key(claims).items():
        # `/mnt/dev/raw` and `/mnt/prod/raw` cannot both be it.
        if len({place.address[:at] for place, at in own if place.address[0] == "/"}) <= 1:
            yield from (_moved(place, containers[container][0].address[0], at) for place, at in own)


def _container_positions(place: Place, units: Sequence[Unit]) -> range:
    """A mount is mostly called after its container. A pipeline's export may give a path from the container on."""
    address = place.address
    if address[:2] == ("/", "mnt"):
        return range(2, min(4, len(address)))
    is_copied = not address[0] and all(units[index].source.format in ("pipeline", "copy job") for index in place.users)
    return range(1, min(2, len(address)) if is_copied else 1)


def _moved(place: Place, root: str, container: int) -> Place:
    return place._replace(address=(root, *place.address[container:]), guessed_from=place.address[:container])


def note_guess(first: Place, second: Place, units: Units, result: list[Unit]) -> None:
    """Add to `result` the warning that a link between two places calls for, unless the user has confirmed it."""
    if first.guessed_from == second.guessed_from:
        return
    own, other = (first, second) if first.guessed_from else (second, first)
    if any(place.node.lower() in units.origins[place.users[0]].aliases for place in (own, other)):
        return
    message = (
        f"'{own.node}' was taken to lie in the same storage as '{other.node}', the only one with a container of that "
        f"name. To confirm it, add `{own.node}: {other.node}` under `aliases` in lineage.yml."
    )
    unit, nodes = units[own.users[0]], [own.node, other.node]
    at = next(node.at for node in (*unit.declarations, Declaration(Name(own.node))) if node.name.id == own.node)
    warning = warning_at(
        replace(at, file=at.file or unit.source.file),
        "guessed-name",
        message,
        own.node,
        cause="/".join(own.address[:2]),
        setting=Setting("aliases", own.node, other.node),
        extent=whole_nodes(nodes, nodes),
    )
    result[own.users[0]] = result[own.users[0]].add_warnings(warning)
