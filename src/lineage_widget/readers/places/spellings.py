"""The spellings of one address are one node, as are a folder, its partitions and the patterns that take it whole."""

from collections.abc import Iterator, Mapping, Sequence

from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.places.addresses import Address, above, address_of, chosen_extension, folder_of, is_unknown
from lineage_widget.readers.places.edits import with_identity
from lineage_widget.readers.places.index import Place, note_guess

_SCHEMES = ("file:https:", "file:abfss:", "file:s3:", "file:gs:", "file:/")


def join_spellings(units: Units, places: Mapping[str, Place]) -> list[Unit]:
    """The ids of a finished graph are kept, and never joined with each other."""
    result = list(units)
    for address, same in _groups(places):
        if len({own.guessed_from for own in same if own.is_table}) > 1:  # Two tables never merge on a guess.
            same = [own for own in same if not own.guessed_from]
        final = [own for own in same if any(units[index].has_final_ids for index in own.users)]
        others = [own for own in same if own not in final]
        if not others or (len(same) == 1 and _known(same[0]) == same[0].node):
            continue
        best = min(final or same, key=_rank)
        kept = best.node if final else above(_known(best), len(best.address) - len(address))
        index = others[0].users[0]
        result[index] = with_identity(result[index], Name(kept, exact=True), (own.node for own in others))
        for own in same:
            note_guess(own, best, units, result)
    return result


def _groups(places: Mapping[str, Place]) -> Iterator[tuple[Address, list[Place]]]:
    for folder, held in group_by_key((folder_of(place.address), place) for place in places.values()).items():
        # `in/*.csv` and `in/*.json` are different files.
        is_mixed = len({chosen_extension(own.address) for own in held} - {""}) > 1
        whole = {own.address for own in held if not (is_mixed and chosen_extension(own.address))}
        whole -= {own.address for own in held if own.is_table} - {folder}  # Each partition may be a table of its own.
        if is_unknown(folder[-1]) or all(_picks_by_name(address[len(folder) :]) for address in whole):
            whole.clear()
        keyed = ((folder if own.address in whole else own.address, own) for own in held)
        yield from group_by_key(keyed).items()


def _picks_by_name(parts: Sequence[str]) -> bool:
    """`split=train` and `split=test` stay apart until some code takes them together."""
    return any(part.partition("=")[2].replace("_", "").isalpha() for part in parts)


def _known(place: Place) -> str:
    """A mount's own name says more than an address with an unknown account."""
    return place.node if is_unknown(address_of(place.stored)[0]) else place.stored


def _rank(place: Place) -> tuple[bool, bool, int, int, str]:
    node = _known(place)
    scheme = next((at for at, start in enumerate(_SCHEMES) if node.startswith(start)), len(_SCHEMES))
    return is_unknown(address_of(node)[0]), bool(place.guessed_from), scheme, len(place.address), node
