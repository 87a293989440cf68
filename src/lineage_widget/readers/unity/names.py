"""What Unity Catalog or a Spark session lists, beside the code that makes it."""

from collections.abc import Iterable

from msgspec.structs import replace

from lineage_widget.model.gaps import Extent, Site
from lineage_widget.plan.combine import Units
from lineage_widget.plan.listed_names import join_listed_names
from lineage_widget.plan.unit import Unit
from lineage_widget.readers.unity.events import CATALOG_FORMAT, FORMAT, UNOBSERVED


def combine(units: Units) -> list[Unit]:
    of_platform = {index for index, unit in enumerate(units) if unit.source.format in (FORMAT, CATALOG_FORMAT)}
    result = join_listed_names(units, units.origins, of_platform)
    for index in of_platform:
        if any(warning.cause == UNOBSERVED for warning in units[index].warnings):
            code = (unit for at, unit in enumerate(units) if at not in of_platform and unit.role == "lineage")
            result[index] = _less_explained(result[index], {name.id.lower() for unit in code for name in unit.names()})
    return result


def _less_explained(catalog: Unit, coded: set[str]) -> Unit:
    """Where nothing was observed, a table that code names is as well known as from that code alone."""

    def kept(sites: Iterable[Site]) -> tuple[Site, ...]:
        return tuple(site for site in sites if coded.isdisjoint(site.node.split(".", at)[-1] for at in range(3)))

    warnings = (
        replace(own, extent=Extent(kept(own.extent.targets), kept(own.extent.sources)))
        if own.cause == UNOBSERVED and own.extent
        else own
        for own in catalog.warnings
    )
    return replace(catalog, warnings=tuple(warnings))
