"""What is written into a folder feeds the code that reads the folder whole, and a folder feeds a read of its parts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name
from lineage_widget.model.records import NOT_FILLING
from lineage_widget.model.traversal import breadth_first
from lineage_widget.plan.combine import Units
from lineage_widget.plan.identity import Identities
from lineage_widget.plan.unit import Unit, Write
from lineage_widget.readers.places.addresses import has_extension, holds, is_glob, is_named_file, is_slice, is_unknown
from lineage_widget.readers.places.copies import COPYING
from lineage_widget.readers.places.edits import with_steps
from lineage_widget.readers.places.index import Flow, Place, flows_in, note_guess

#: The kind of such a step.
_KIND = "folder"


def feed_reads(units: Units, places: Mapping[str, Place]) -> list[Unit]:
    """Nothing feeds a read that it is made from: code often puts its results beside its inputs."""
    folders = _Folders(units, places)
    steps: dict[int, list[tuple[Name, Write]]] = {}
    result, linked = list(units), set()
    for read in places.values():
        target = folders.keys[read.node]
        readers = (flow for flow in folders.readers.get(target, ()) if not units[flow.unit].has_final_ids)
        readers = (flow for flow in readers if not (flow.write.target and flow.write.target.id == read.node))
        if not (reader := next(readers, None)) or not (sources := folders.sources_of(read)):
            continue
        fed = set(breadth_first([target], lambda node: folders.below.get(node, ())))
        for written in sources:
            source = folders.keys[written.node]
            if source != target and source not in fed and (source, target) not in linked:
                linked.add((source, target))
                folders.below.setdefault(source, []).append(target)
                write = Write(_KIND, 0, Name(read.node, exact=True), at=reader.write.at)
                steps.setdefault(reader.unit, []).append((Name(written.node, exact=True), write))
                note_guess(read, written, units, result)
    return [with_steps(unit, steps[index]) if index in steps else unit for index, unit in enumerate(result)]


class _Folders:
    def __init__(self, units: Units, places: Mapping[str, Place]) -> None:
        key, flows = Identities(units).key, list(flows_in(units))
        self._places = places
        #: The node of each spelling.
        self.keys = {node: key(place.users[0], Name(node)) for node, place in places.items()}
        self.readers = group_by_key((key(flow.unit, name), flow) for flow in flows for name in flow.reads)
        filling = [(own, own.write.target) for own in flows if own.write.target and own.write.kind not in NOT_FILLING]
        self._writers = group_by_key((key(flow.unit, target), flow) for flow, target in filling)
        self.below = group_by_key(
            (key(flow.unit, name), key(flow.unit, target)) for flow, target in filling for name in flow.reads
        )
        written = [place for node, place in places.items() if self.keys[node] in self._writers]
        self._written = {place.address: place for place in written}
        self._under = group_by_key((own.address[:size], own) for own in written for size in range(1, len(own.address)))

    def sources_of(self, read: Place) -> list[Place]:
        address, key = read.address, self.keys[read.node]
        folder = tuple(takewhile(lambda part: not is_glob(part), address))
        if not folder or folder in (("",), ("/",)) or is_unknown(folder[-1]):
            held = []
        else:
            is_copied = all(flow.write.kind in COPYING and self._is_file(flow) for flow in self.readers[key])
            held = [own for own in self._under.get(folder, ()) if holds(address, own.address, is_recursive=is_copied)]
        return held or ([] if key in self._writers else list(self._around(read)))

    def _is_file(self, flow: Flow) -> bool:
        return bool(flow.write.target and flow.write.target.id in self._places)

    def _around(self, read: Place) -> Iterator[Place]:
        """The nearest written folder above it, if its writer may have made these files."""
        address = read.address
        size = next((size for size in range(len(address) - 1, 0, -1) if address[:size] in self._written), 0)
        if not size or is_unknown(address[size - 1]):
            return
        folder, (*between, last) = self._written[address[:size]], address[size:]
        writers = self._writers[self.keys[folder.node]]
        is_part = is_slice(last) or is_glob(last) or last.startswith("part-")
        is_own = is_part or (has_extension(last) and self._names_files(writers))
        is_shown = all(flow.write.kind == "shortcut" for flow in writers)
        if is_shown or (is_own and all(is_slice(part) or is_glob(part) for part in between)):
            yield folder

    def _names_files(self, writers: Sequence[Flow]) -> bool:
        """Whether one table or service is copied there, under a name that only the run decides."""
        sources = {name.id for flow in writers for name in flow.reads}
        is_named = any(node in self._places and is_named_file(self._places[node].address) for node in sources)
        return len(sources) == 1 and not is_named and all(flow.write.kind in COPYING for flow in writers)
