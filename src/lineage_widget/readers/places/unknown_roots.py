"""A path whose start is unknown lies, by a guess, in the only storage where the rest of it is written."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from lineage_widget.model.groups import group_by_key
from lineage_widget.model.partial_text import PartialText, is_partial
from lineage_widget.model.records import NOT_FILLING
from lineage_widget.model.traversal import breadth_first
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.places.addresses import Address, folder_of, holds, is_slice, is_unknown
from lineage_widget.readers.places.index import Place, flows_in
from lineage_widget.readers.places.relative import nearest_folders


def with_guessed_roots(places: Mapping[str, Place], units: Sequence[Unit]) -> dict[str, Place]:
    starts = {node: size for node, place in places.items() if (size := _unknown_start(place, units))}
    return {**places, **{place.node: place for place in (_moved(places, starts, units) if starts else ())}}


def _unknown_start(place: Place, units: Sequence[Unit]) -> int:
    """How many parts of the address say nothing. A data source that is left by now has no known location."""
    root, *rest = place.address
    if place.guessed_from or any(units[index].has_final_ids for index in place.users):
        return 0
    if root.startswith("@"):
        return int(all(units[index].source.dialect == "tsql" for index in place.users))
    return 2 if rest and root != "/" and PartialText(rest[0]).only_name else 0


def _moved(places: Mapping[str, Place], starts: Mapping[str, int], units: Sequence[Unit]) -> Iterator[Place]:
    # A write to a table is one to the folder where that lies.
    located = group_by_key((node.name.id, own) for unit in units for node in unit.declarations for own in node.same_as)
    named = ((own, own.write.target.id) for own in flows_in(units) if own.write.target)
    filling = ((own, target) for own, target in named if own.write.kind not in NOT_FILLING)
    flows = [(own, node) for own, target in filling for node in (target, *located.get(target, ()))]
    writers = group_by_key((target, flow.unit) for flow, target in flows)
    below = group_by_key((name.id, target) for flow, target in flows for name in flow.reads)
    written = (own for node, own in places.items() if node in writers and node not in starts)
    by_part = group_by_key((part, (own, at)) for own in written for at, part in enumerate(own.address) if at > 1)

    def folder(index: int) -> str:
        return posixpath.dirname(units[index].source.file)

    for node, size in starts.items():
        place = places[node]
        root, rest = place.address[0], place.address[size:]
        if node in writers or not rest or is_unknown(rest[0]) or is_slice(rest[0]):
            continue
        is_stated = root and not root.startswith("@") and not is_unknown(root)
        fits = [
            (own, own.address[:at])
            for own, at in by_part.get(rest[0], ())
            if (own.address[0] == root or not is_stated) and _takes_in((*own.address[:at], *rest), own.address)
        ]
        fed = set(breadth_first([node], lambda source: below.get(source, ()))) if fits else set()
        fits = [(own, start) for own, start in fits if own.node not in fed]
        if is_partial(node) and not root and any(own.address == (*start, *rest) for own, start in fits):
            continue  # Two spellings of one name are the resolver's to join.
        # Each of several projects in one input has its own storage.
        homes = group_by_key((folder(index), start) for own, start in fits for index in writers[own.node])
        near = {start for at in place.users for home in nearest_folders(folder(at), {*homes}) for start in homes[home]}
        if len(near) == 1:
            reason = "the only one nearby where the rest of its path is written"
            yield place._replace(address=(*near.pop(), *rest), guessed_from=place.address[:size], reason=reason)


def _takes_in(read: Address, written: Address) -> bool:
    return folder_of(read) == folder_of(written) or holds(read, written)
