"""Every file that the Units name, with its address."""

import re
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
    #: Whether a table is stated to lie there.
    is_table: bool = False
    #: Why that root was guessed.
    reason: str = "the only one with a container of that name"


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
    located = {other for unit in units for node in unit.declarations if node.kind == "table" for other in node.same_as}
    for node, users in group_by_key((own, at) for at, unit in enumerate(units) for own in files_in(unit)).items():
        stored = node if any(units[index].has_final_ids for index in users) else mounts.behind(node)
        places[node] = Place(node, stored, lower(address_of(stored)), tuple(users), is_table=node in located)
    return places | {place.node: place for place in _guessed(list(places.values()), units)}


def _guessed(places: Sequence[Place], units: Sequence[Unit]) -> Iterator[Place]:
    """An unknown account or mount is taken for the only storage that has a container of that name."""
    in_cloud = (place for place in places if place.address[0].startswith(CLOUDS) and place.address[1:])
    roots: dict[str, str] = {}
    for container, held in group_by_key((place.address[1], place) for place in in_cloud).items():
        known = {place.address[0] for place in held if not is_unknown(place.address[0])}
        by_user = group_by_key((user, place.address[0]) for place in held for user in place.users)
        # A file that names two accounts takes them for two.
        if not is_unknown(container) and len(known) <= 1 and all(len(set(own)) == 1 for own in by_user.values()):
            root = roots[container] = min(known, default=AZURE)
            others = (own for own in held if own.address[0] not in known and own.address[0].startswith(AZURE))
            yield from (_moved(own, root, container, 1) for own in others if root.startswith(AZURE))
    claims = []
    for place in (own for own in places if not any(units[index].has_final_ids for index in own.users)):
        parts = [(at, place.address[at]) for at in _container_positions(place, units)]
        words = [(at, word) for at, part in parts[:1] if place.address[0] for word in re.split("[@_.-]", part)]
        fits = [pair for pair in parts if pair[1] in roots][:1] or [pair for pair in words if pair[1] in roots]
        claims += [(container, (place, at)) for at, container in fits if len(fits) == 1]
    for container, own in group_by_key(claims).items():
        own = [(place, at) for place, at in own if place.address[at] == container] or own
        # `/mnt/dev/raw` and `/mnt/prod/raw` cannot both be it.
        if len({place.address[: at + 1] for place, at in own if place.address[0]}) <= 1:
            yield from (_moved(place, roots[container], container, at) for place, at in own)


def _container_positions(place: Place, units: Sequence[Unit]) -> range:
    """A mount or data source is mostly called after its container. A pipeline may give a path from the container on."""
    address = place.address
    if address[:2] == ("/", "mnt"):
        return range(2, min(4, len(address)))
    if address[0].startswith("@") and all(units[index].source.dialect == "tsql" for index in place.users):
        return range(min(2, len(address)))
    is_copied = not address[0] and all(units[index].source.format in ("pipeline", "copy job") for index in place.users)
    return range(1, min(2, len(address)) if is_copied else 1)


def _moved(place: Place, root: str, container: str, at: int) -> Place:
    return place._replace(address=(root, container, *place.address[at + 1 :]), guessed_from=place.address[: at or 1])


def note_guess(first: Place, second: Place, units: Units, result: list[Unit]) -> None:
    """Add to `result` the warning that a link between two places calls for, unless the user has confirmed it."""
    if first.guessed_from == second.guessed_from:
        return
    own, other = (first, second) if first.guessed_from else (second, first)
    if any(place.node.lower() in units.origins[place.users[0]].aliases for place in (own, other)):
        return
    message = (
        f"'{own.node}' was taken to lie in the same storage as '{other.node}', {own.reason}. "
        f"To confirm it, add `{own.node}: {other.node}` under `aliases` in lineage.yml."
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
