"""One file of a factory: a resource in Git form, or an ARM template with many."""

import json
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import parse_object
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.names import Name
from lineage_widget.plan.unit import NOTHING, Declaration, Unit, UnitBuilder
from lineage_widget.platforms.data_factory.pipelines import Estate, estate_of, notebook_path
from lineage_widget.platforms.data_factory.resources import resource_in
from lineage_widget.platforms.data_factory.templates import HOLDS_FACTORY
from lineage_widget.platforms.synapse import SYNAPSE
from lineage_widget.readers.data_factory.data_flow import read_data_flow
from lineage_widget.readers.data_factory.pipeline import PipelineReader
from lineage_widget.readers.data_factory.sql_script import lake_tables, run_script


def read_resource(file: InputFile) -> Unit | None:
    """Datasets, linked services and triggers count only through what uses them."""
    resource = resource_in(file.path, file.text, parse_object(file.text))
    if resource is None:
        return None
    return _built(_read(file, _estate(file))) if resource.kind in ("pipeline", "dataflow") else NOTHING


def read_template(
    file: InputFile, add_notebooks: Callable[[InputFile, UnitBuilder, Mapping[str, str]], UnitBuilder]
) -> Unit | None:
    if not HOLDS_FACTORY.search(file.text):
        return None
    parse_object(file.text)  # This reports broken JSON.
    estate = _estate(file)
    held = (own for factory, _ in estate.factories for own in factory.all("notebook") if own.at.file == file.path)
    notebooks = {notebook_path(own): json.dumps({"properties": own.properties}) for own in held}
    is_workspace = "microsoft.synapse/" in file.text.lower()
    return _built(add_notebooks(file, _read(file, estate), notebooks), SYNAPSE.name if is_workspace else "")


def _built(unit: UnitBuilder, platform: str = "") -> Unit:
    is_empty = not (unit.declarations or unit.writes or unit.warnings)
    return NOTHING if is_empty else unit.build("data-factory", platform=platform)


def _estate(file: InputFile) -> Estate:
    """Pasted text, and a file of another suffix, is not among the input's JSON files."""
    return estate_of(file) if file.path in file.matching("*.json") else estate_of(file, file.path)


def _read(file: InputFile, estate: Estate) -> UnitBuilder:
    unit = DefinitionBuilder(file)
    for factory, runs in estate.factories:
        for resource in (own for own in factory.resources.values() if own.at.file == file.path):
            properties = resource.properties
            if resource.kind == "sqlscript":
                run_script(file, unit, properties.part("content"))
            elif resource.kind == "database":
                unit.declarations += lake_tables(properties)
            elif resource.key in estate.jobs and properties.text("type") != "Flowlet":
                job, kind = Name(estate.jobs[resource.key], exact=True), resource.kind.replace("dataflow", "data flow")
                about, at = properties.text("description") or None, replace(resource.at, file="")
                unit.declarations.append(
                    Declaration(job, "job", resource.name, description=about, properties={"type": kind}, at=at)
                )
                reader = PipelineReader(file, unit, job, estate.jobs)
                if resource.kind == "pipeline":
                    reader.read_runs(runs, resource.key)
                else:
                    read_data_flow(reader, factory, resource, estate.flows.get(resource.key, ()))
    return unit
