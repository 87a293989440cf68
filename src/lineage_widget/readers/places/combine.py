"""The hook that makes one node of each place, once all Units are there."""

from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.places.all_tables import follow_table_loops
from lineage_widget.readers.places.copies import follow_copies
from lineage_widget.readers.places.folders import feed_reads
from lineage_widget.readers.places.index import Place, find_places
from lineage_widget.readers.places.mounts import Mounts
from lineage_widget.readers.places.relative import join_relative_paths
from lineage_widget.readers.places.spellings import join_spellings
from lineage_widget.readers.places.tables import expand_schemas, join_external_tables, join_managed_tables
from lineage_widget.readers.places.unknown_roots import with_guessed_roots

#: How many copies of folders a file is followed back through.
_MOST_COPIES = 5


def combine(units: Units) -> list[Unit]:
    result = join_external_tables(expand_schemas(Mounts(units).settled(units)))
    places = _places(result)
    for _ in range(_MOST_COPIES):
        before, result = result, follow_copies(result, places)
        if _are_same(before, result):
            break
        places = _places(result)
    before, result = result, follow_table_loops(result, places)
    places = places if _are_same(before, result) else _places(result)
    result = join_relative_paths(Units(join_managed_tables(result, places), units.origins))
    result = join_spellings(Units(result, units.origins), places)
    result = feed_reads(Units(result, units.origins), _places(result))
    return units if _are_same(units, result) else result


def _places(units: list[Unit]) -> dict[str, Place]:
    return with_guessed_roots(find_places(units), units)


def _are_same(old: list[Unit], new: list[Unit]) -> bool:
    return all(first is second for first, second in zip(old, new, strict=True))
