"""Find the model of a report that knows it only by its id or by another name.

A table of a semantic model is never where data starts, so one that no input defines is a gap.
"""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.combine import Units
from lineage_widget.plan.payload import Payload
from lineage_widget.plan.unit import Unit
from lineage_widget.platforms.fabric.items import is_guid
from lineage_widget.readers.powerbi.sources import CodeNames

_ARCHIVE = "power-bi-file"
_FORMATS = ("report", "tmdl", "bim", "tmsl", "dataflow", _ARCHIVE)
_REMEDY = "Load the semantic model too, with the whole workspace in one path."
#: A model's name and its home.
_Model = tuple[str, tuple[str, ...]]


class Published(Payload, frozen=True):
    """The model in a Power BI file, and the ids that it has in the service."""

    name: str
    home: tuple[str, ...]
    ids: tuple[str, ...]


def combine(units: Units) -> Sequence[Unit]:
    made = [name for unit in units for name in unit.names("declared", "written", "stated_target")]
    defined, models = {name.id.lower() for name in made}, _tables_by_model(made)
    payloads = filter(None, (unit.payload_of(Published) for unit in units if unit.source.format == _ARCHIVE))
    by_id = group_by_key((key, (own.name, own.home)) for own in payloads for key in own.ids)
    own = {index: unit for index, unit in enumerate(units) if unit.source.format in _FORMATS}
    code, result = CodeNames([unit for index, unit in enumerate(units) if index not in own], [*own.values()]), [*units]
    for index, unit in own.items():
        unit = code.joined(_connected(unit, models, by_id), units.origins[index].aliases)
        result[index] = _with_missing_models(unit, defined)
    return result


def _parts(name: Name) -> tuple[str, str]:
    """The model and the table. Either may have a dot in its name."""
    rest = name.id.removeprefix("model:")
    size = len(name.home[0]) if name.home else len(rest.partition(".")[0])
    return rest[:size], rest[size + 1 :]


def _tables_by_model(names: Iterable[Name]) -> dict[_Model, set[str]]:
    tables: dict[_Model, set[str]] = {}
    for name in names:
        if name.id.startswith("model:"):
            model, table = _parts(name)
            tables.setdefault((model, name.home), set()).add(table.lower())
    return tables


def _connected(unit: Unit, models: Mapping[_Model, set[str]], by_id: Mapping[str, list[_Model]]) -> Unit:
    """The file that was published under the report's id, or else as a guess the only model with its tables."""
    known = {name.lower() for name, _ in models}
    for wanted, tables in _tables_by_model(unit.names("read")).items():
        is_live = unit.source.format == _ARCHIVE and unit.payload is None
        if wanted[0].lower() in known or not (is_live or is_guid(wanted[0])):
            continue
        published = set(by_id.get(wanted[0].lower(), ()))
        counts = {model: len(tables & models.get(model, set())) for model in published or models}
        best = [model for model, count in counts.items() if count == max(counts.values())]
        least = 0 if published else (len(tables) + 1) // 2 if is_guid(wanted[0]) else max(len(tables), 2)
        if len(best) == 1 and counts[best[0]] >= least:
            unit = _moved(unit, wanted, best[0], is_guess=len(published) != 1)
    return unit


def _moved(unit: Unit, old: _Model, new: _Model, *, is_guess: bool) -> Unit:
    def move(name: Name) -> Name:
        is_own = name.id.startswith("model:") and (_parts(name)[0], name.home) == old
        return replace(name, id=f"model:{new[0]}.{_parts(name)[1]}", home=new[1]) if is_own else name

    unit = unit.rename(move)
    if not is_guess:
        return unit
    message = f"The semantic model {old[0]!r} is taken to be {new[0]!r}, which has the tables that are used."
    tables = (name.id for name in unit.names("read") if name.id.startswith(f"model:{new[0]}."))
    extent = whole_nodes((name.id for name in unit.names("written")), tables)
    remedy = "If that is wrong, load the right model too."
    return unit.add_warnings(Diagnostic("guessed-name", message, subject=old[0], remedy=remedy, extent=extent))


def _with_missing_models(unit: Unit, defined: set[str]) -> Unit:
    explained = {site.node for warning in unit.warnings if warning.extent for site in warning.extent.targets}
    read = dict.fromkeys(name.id for name in unit.names("read") if name.id not in explained)
    missing = (node for node in read if node.startswith("model:") and node.lower() not in defined)
    for model, nodes in group_by_key((node.removeprefix("model:").partition(".")[0], node) for node in missing).items():
        message = f"No input defines {nodes[0]}, so what feeds it is missing."
        extent = whole_nodes(nodes)
        unit = unit.add_warnings(
            Diagnostic("missing-item", message, unit.source.file, subject=model, remedy=_REMEDY, extent=extent)
        )
    return unit
