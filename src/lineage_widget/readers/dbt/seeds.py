"""A seed: a CSV file whose header gives a table its columns."""

from itertools import islice
from typing import Any

from msgspec.structs import replace

from lineage_widget.inputs.csv_rows import DELIMITERS, likely_delimiters, read_rows
from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.model.records import Column
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.readers.dbt.describe import described
from lineage_widget.readers.dbt.documents import mapping, text_of
from lineage_widget.readers.dbt.notes import Note, noted
from lineage_widget.readers.dbt.project import project_of

_SAMPLE_ROWS = 8


def read_seed(file: InputFile) -> Unit | None:
    """A CSV that is no project's seed has the format `csv`, and is left out unless a `ref` names it."""
    project = project_of(file)
    role = project.role()[0] if project else "other"
    if role == "support":
        return None
    unit = UnitBuilder(file.path)
    try:
        names = _header(file.head)
    except Unreadable as error:
        names = []
        unit.warn("unreadable-file", f"The seed's columns are unknown. {error}")
    config: dict[str, Any] = {}
    note = Note()
    if project and role == "seed":
        from lineage_widget.readers.dbt.hooks import read_model_hooks  # A loose CSV never needs Jinja.
        from lineage_widget.readers.dbt.models import Models
        from lineage_widget.readers.dbt.setting import settings_of, surroundings

        around = surroundings(file, project, unit)
        config = settings_of(project.config("seeds"), around)
        if config.get("enabled") is not False:
            models = Models(unit, file.settings, around.dialect, is_guess=False)
            read_model_hooks(models, config, file.stem.lower(), around, SourceSpan(1))
        note = Note(
            project.package.name, project.root.name, project.root.folder, is_disabled=config.get("enabled") is False
        )
    types = mapping(config.get("column_types"))
    columns = tuple(Column(name, text_of(types.get(name)) or None) for name in names)
    declaration = replace(
        described(file.stem.lower(), {"config": config}, SourceSpan(1)), columns=columns, complete=bool(names)
    )
    unit.declarations.append(noted(declaration, note) if role == "seed" else declaration)
    return unit.build("dbt-seed" if role == "seed" else "csv")


def _header(text: str) -> list[str]:
    """The first row that holds anything, split at whichever delimiter gives most columns."""
    samples = []
    for delimiter in sorted(likely_delimiters(text), key=DELIMITERS.find):
        rows = (row for _, row in read_rows(text, delimiter) if row is None or "".join(row).strip(f" {DELIMITERS}"))
        samples.append(
            [[cell.strip() for cell in row or () if cell.strip()] for row in islice(rows, _SAMPLE_ROWS)] or [[]]
        )
    header, *below = max(samples, key=lambda sample: len(sample[0]))
    if below and max(map(len, below)) > len(header):
        raise Unreadable("unreadable-file", "Its first row is shorter than the rest. Put the header on the first line.")
    return header
