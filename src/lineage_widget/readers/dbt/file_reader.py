"""What the readers of a project's models, seeds and YAML files all start from."""

from typing import Any

from msgspec.structs import replace

from lineage_widget.inputs.documents import Entry, mapping
from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.sql.dialects import ANSI
from lineage_widget.plan.unit import Declaration, UnitBuilder
from lineage_widget.readers.dbt.dialects import detected_dialect, stated_dialect
from lineage_widget.readers.dbt.models import Models
from lineage_widget.readers.dbt.neighbours import surroundings_in
from lineage_widget.readers.dbt.notes import Note, declare
from lineage_widget.readers.dbt.project import DbtProject
from lineage_widget.readers.dbt.render import render_value
from lineage_widget.readers.dbt.surroundings import Surroundings
from lineage_widget.readers.dbt.switches import ENABLED, Availability, setting_availability

_RENDERED = ("materialized", "alias", "group", "unique_key", "updated_at", "strategy")


class FileReader:
    def __init__(self, file: InputFile, project: DbtProject | None, *, detects_dialect: bool = False) -> None:
        self.file = file
        self.project = project
        self.unit = UnitBuilder(file.path)
        stated = stated_dialect(file, project)
        dialect = stated or (detected_dialect(file, project) if detects_dialect else ANSI)
        self.note = Note(project.package.name, project.root.name, project.root.folder) if project else Note()
        self.around = Surroundings(dialect, file.settings.params, unit=self.unit)
        if project:
            self.around = surroundings_in(file, project, dialect, self.unit)
        is_guess = detects_dialect and not stated
        self.models = Models(self.unit, file.settings, dialect, is_guess=is_guess, neighbours=self.around.neighbours)

    def declare(self, declaration: Declaration, found: Availability = ENABLED, **facts: Any) -> None:
        """`facts` are fields of its Note."""
        declare(self.unit, declaration, replace(self.note, **found._asdict(), **facts))

    def availability(self, setting: object) -> Availability:
        """By the `enabled` of a YAML file."""
        return setting_availability(setting, self.around)

    def documented_config(self, name: str) -> Entry:
        return mapping(self.around.neighbours.properties(name), "config")

    def project_config(self, section: str, *names: str) -> dict[str, Any]:
        """What a tree of `dbt_project.yml` says about the file, or about `names` in it, rendered."""
        return self.render_config(self.project.config(section, *names)) if self.project else {}

    def render_config(self, config: Entry) -> dict[str, Any]:
        """Render the settings that matter to lineage. One that cannot be rendered is left out."""
        settings = dict(config)
        for key in _RENDERED:
            if (value := render_value(settings.pop(key, None), self.around)) is not None:
                settings[key] = value
        for key in ("tags", "column_types"):
            if isinstance(values := settings.get(key), list):
                settings[key] = [render_value(value, self.around) for value in values]
            elif isinstance(values, dict):
                settings[key] = {name: render_value(value, self.around) for name, value in values.items()}
        return settings
