"""One file that code in several folders names by different relative paths is one node.

`../data/clean.csv` in `notebooks/` is the `data/clean.csv` of a script in `src/`. Code runs in its own folder, or in
one above it. A path that climbs with `..` says that it is its own.
"""

import posixpath
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import is_partial
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.places.addresses import FILE
from lineage_widget.readers.places.edits import with_identity


def join_relative_paths(units: Units) -> list[Unit]:
    """A spelling is joined to another only if it means that one place wherever it is used."""
    uses = group_by_key(
        (name.id, index)
        for index, unit in enumerate(units)
        if not unit.has_final_ids
        for name in dict.fromkeys([*unit.names("read", "written"), *_model_files(unit)])
        if _is_relative(name.id)
    )
    places = {
        spelling: set.intersection(*(set(_places(spelling, units.origins[index].location)) for index in indexes))
        for spelling, indexes in uses.items()
    }
    for spelling, indexes in list(uses.items()):
        plain = {_from_root(spelling, units.origins[index].file) for index in indexes}
        if len(plain) == 1 and (own := plain.pop()) not in uses:
            uses[own], places[own] = indexes, places[spelling]
    result = list(units)
    for same in group_by_key((place, spelling) for spelling, own in places.items() for place in own).values():
        kept, *others = sorted(same, key=lambda spelling: (spelling.count("./"), -spelling.count("/"), spelling))
        if others:
            index = uses[kept][0]
            result[index] = with_identity(result[index], Name(kept), others)
    return result


def _model_files(unit: Unit) -> list[Name]:
    """No step writes the file in which a model is saved: it is another name of the model."""
    return [node.name for node in unit.declarations if node.kind == "ml-model" and node.same_as]


def models_apart(units: Units) -> Sequence[Unit]:
    """Projects that each save a `model.pkl` have one each, if all code that uses the name is nearest to one of them."""
    folders = [posixpath.dirname(origin.file) for origin in units.origins]
    saved = ((name, index) for index, unit in enumerate(units) for name in _model_files(unit) if _is_relative(name.id))
    homes = {name: {folders[index] for index in savers} for name, savers in group_by_key(saved).items()}
    shared = {name for name, own in homes.items() if len(own) > 1}
    used = ((name, index) for index, unit in enumerate(units) if shared for name in shared.intersection(unit.names()))
    result = list(units)
    for name, users in group_by_key(used).items():
        nearest = {index: nearest_folders(folders[index], homes[name]) for index in users}
        for index, (home,) in nearest.items() if all(len(own) == 1 for own in nearest.values()) else ():
            path = posixpath.normpath(posixpath.join(home, name.id.removeprefix(FILE)))
            result[index] = result[index].rename(partial(_renamed, name, FILE + path))
    return result


def _renamed(old: Name, new: str, name: Name) -> Name:
    return replace(name, id=new) if name == old else name


def nearest_folders(folder: str, others: set[str]) -> list[str]:
    ranks = {own: (own == folder, len(posixpath.commonprefix([own.split("/"), folder.split("/")]))) for own in others}
    return [own for own in others if ranks[own] == max(ranks.values())]


def _is_relative(node: str) -> bool:
    path = node.removeprefix(FILE)
    has_root = ":" in path or path.startswith(("/", "~", "@")) or is_partial(path.partition("/")[0])
    return path != node and not has_root


def _from_root(spelling: str, code: str) -> str:
    """A path that climbs and stays inside the input is named from the input's root."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(code), spelling.removeprefix(FILE)))
    climbs = spelling.startswith(f"{FILE}../") and not is_partial(spelling)
    return FILE + path if climbs and not path.startswith(".") else spelling


def _places(spelling: str, code: str) -> Iterator[str]:
    path, folder = posixpath.normpath(spelling.removeprefix(FILE)), posixpath.dirname(code)
    yield posixpath.normpath(posixpath.join(folder, path)).lower()
    # A bare name is found only beside its code: any folder has a `train.csv`.
    while "/" in path and not path.startswith("..") and folder != (folder := posixpath.dirname(folder)):
        yield posixpath.join(folder, path).lower()
