"""Warnings and gaps as all of our exports hold them: two lists under our own key.

Users keep saved files for good, so a field here may be added but never changed. A file with the list `gaps` has all of
its graph's gaps, so none is inferred from its steps again.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from lineage_widget.exchange.fragment.records import Record
from lineage_widget.model.gaps import WHOLE, Extent, Setting, Site
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Diagnostic, copy_as
from lineage_widget.plan.unit import UnitBuilder


class SavedWarning(Record, frozen=True):
    code: str
    message: str
    file: str | None = None
    line: int | None = None
    cell: int | None = None
    subject: str | None = None
    traceback: str | None = None

    def diagnostic(self) -> Diagnostic:
        return Diagnostic(**msgspec.structs.asdict(self))


class SavedSite(Record, frozen=True):
    node: str
    column: str = WHOLE
    excluded: tuple[str, ...] = ()


class SavedSetting(Record, frozen=True):
    section: str
    key: str
    value: Any = None


class SavedGap(Record, frozen=True):
    #: A position in `warnings`.
    warning: int
    targets: tuple[SavedSite, ...] = ()
    sources: tuple[SavedSite, ...] = ()
    columns_only: bool = False
    cause: str | None = None
    remedy: str | None = None
    setting: SavedSetting | None = None

    def onto(self, warning: Diagnostic) -> Diagnostic:
        targets, sources = (tuple(copy_as(Site, site) for site in sites) for sites in (self.targets, self.sources))
        setting, extent = self.setting and copy_as(Setting, self.setting), Extent(targets, sources, self.columns_only)
        return replace(warning, cause=self.cause, remedy=self.remedy, setting=setting, extent=extent)


class _Lists(Record, frozen=True):
    warnings: list[SavedWarning]
    gaps: list[SavedGap]


def saved_lists(warnings: Sequence[Diagnostic]) -> dict[str, list[Record]]:
    gaps: list[Record] = []
    for position, warning in enumerate(warnings):
        if (extent := warning.extent) is not None:
            targets, sources = (
                tuple(copy_as(SavedSite, site) for site in own) or () for own in (extent.targets, extent.sources)
            )
            setting = copy_as(SavedSetting, warning.setting) if warning.setting else None
            gaps.append(
                SavedGap(position, targets, sources, extent.columns_only, warning.cause, warning.remedy, setting)
            )
    return {"warnings": [copy_as(SavedWarning, warning) for warning in warnings], "gaps": gaps}


def with_gaps(warnings: Mapping[int, SavedWarning], gaps: Iterable[SavedGap]) -> list[Diagnostic]:
    found = {gap.warning: gap for gap in gaps}
    return [found[at].onto(own.diagnostic()) if at in found else own.diagnostic() for at, own in warnings.items()]


def gaps_as_data(graph: Graph) -> Any:
    """For a format of another tool, which keeps no other warning."""
    return msgspec.to_builtins(saved_lists([warning for warning in graph.warnings if warning.extent is not None]))


def restore_gaps(unit: UnitBuilder, data: object, code: str) -> None:
    """Take in what `gaps_as_data` gave, if the data is that. `code` is the format's warning for damage."""
    if isinstance(data, dict) and "gaps" in data:
        try:
            saved = msgspec.convert(data, _Lists, strict=False)
        except msgspec.ValidationError as error:
            unit.warn(code, f"The saved gaps were skipped: {error}.")
        else:
            unit.warnings += with_gaps(dict(enumerate(saved.warnings)), saved.gaps)
            unit.has_final_gaps = True
