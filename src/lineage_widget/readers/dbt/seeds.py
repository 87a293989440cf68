"""A seed: a CSV file whose header gives a table its columns. One outside any project counts if a `ref` names it."""

from itertools import islice
from typing import Any

from msgspec.structs import replace

from lineage_widget.inputs.csv_rows import DELIMITERS, likely_delimiters, read_rows
from lineage_widget.inputs.documents import text_of
from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.model.records import Column
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import NOTHING, Declaration, Unit, UnitBuilder
from lineage_widget.readers.dbt.describe import describe_resource
from lineage_widget.readers.dbt.project import project_of

_SAMPLE_ROWS = 8


def read_seed(file: InputFile) -> Unit | None:
    """None for a file that is in none of a project's folders."""
    project = project_of(file)
    if project is None or project.role not in ("seed", "support"):
        return None
    if project.role == "support" or file.suffix != ".csv":
        return NOTHING
    from lineage_widget.readers.dbt.file_reader import FileReader  # A loose CSV never needs Jinja.
    from lineage_widget.readers.dbt.hooks import hooks_in, read_hooks

    reader = FileReader(file, project)
    config = reader.project_config("seeds")
    declaration, is_disabled = _declaration(file, reader.unit, config), config.get("enabled") is False
    if not is_disabled:
        read_hooks(reader.models, hooks_in(config), file.stem.lower(), reader.around, SourceSpan(1))
    reader.declare(declaration, is_disabled=is_disabled)
    return reader.unit.build("dbt-seed")


def read_loose_csv(file: InputFile) -> Unit:
    unit = UnitBuilder(file.path)
    unit.declarations.append(_declaration(file, unit, {}))
    return replace(unit.build("csv"), role="data")


def combine(units: Units) -> list[Unit | None]:
    """Keep a loose CSV only if a `ref` names it and nothing else makes that table."""
    others = [unit for unit in units if unit.source.format != "csv"]
    refs = {name.id for unit in others for name in unit.names("read") if name.exact}
    refs -= {name.id for unit in others for name in unit.names("declared")}
    return [unit if unit.source.format != "csv" or unit.declarations[0].name.id in refs else None for unit in units]


def _declaration(file: InputFile, unit: UnitBuilder, config: dict[str, Any]) -> Declaration:
    try:
        names = _header(file.head)
    except Unreadable as error:
        names = []
        unit.warn("unreadable-file", f"The seed's columns are unknown. {error}")
    columns = tuple(Column(name, text_of(config, "column_types", name) or None) for name in names)
    declaration = describe_resource(file.stem.lower(), {"config": config}, SourceSpan(1))
    return replace(declaration, columns=columns, complete=bool(names))


def _header(text: str) -> list[str]:
    """The first row that holds anything, split at whichever delimiter gives most columns."""
    samples = []
    for delimiter in sorted(likely_delimiters(text), key=DELIMITERS.find):
        rows = (row for _, row in read_rows(text, delimiter) if row is None or "".join(row).strip(f" {DELIMITERS}"))
        sample = [[cell.strip() for cell in row or () if cell.strip()] for row in islice(rows, _SAMPLE_ROWS)]
        samples.append(sample or [[]])
    header, *below = max(samples, key=lambda sample: len(sample[0]))
    if below and max(map(len, below)) > len(header):
        raise Unreadable("unreadable-file", "Its first row is shorter than the rest. Put the header on the first line.")
    return header
