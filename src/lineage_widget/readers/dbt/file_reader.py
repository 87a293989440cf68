"""What the readers of a project's models, seeds and YAML files all start from."""

from functools import cache
from typing import Any

from msgspec.structs import replace

from lineage_widget.inputs.documents import Entry
from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.sql.dialects import ANSI
from lineage_widget.plan.unit import Declaration, UnitBuilder
from lineage_widget.readers.dbt.context import Surroundings
from lineage_widget.readers.dbt.dialects import detected_dialect, stated_dialect
from lineage_widget.readers.dbt.functions import as_bool
from lineage_widget.readers.dbt.macros import project_library
from lineage_widget.readers.dbt.models import Models
from lineage_widget.readers.dbt.notes import Note, declare
from lineage_widget.readers.dbt.project import DbtProject, adapter_at, documented_configs
from lineage_widget.readers.dbt.render import render_value

_RENDERED = ("enabled", "materialized", "alias", "group", "unique_key", "updated_at", "strategy")


class FileReader:
    def __init__(self, file: InputFile, project: DbtProject | None, *, detects_dialect: bool = False) -> None:
        self.file = file
        self.project = project
        self.unit = UnitBuilder(file.path)
        stated = stated_dialect(file, project)
        dialect = stated or (detected_dialect(file, project) if detects_dialect else ANSI)
        self.models = Models(self.unit, file.settings, dialect, is_guess=detects_dialect and not stated)
        self.note = Note(project.package.name, project.root.name, project.root.folder) if project else Note()
        self.around = Surroundings(dialect, file.settings.params, unit=self.unit)
        if project:
            self.around = replace(
                self.around,
                variables=project.variables,
                library=cache(lambda: file.shared(project_library, project.root.folder)),
                package=project.package.name,
                adapter=None if file.settings.dialect else file.shared(adapter_at, project.root.folder),
                documented=lambda model: file.shared(documented_configs, project.package.folder).get(model, {}),
            )

    def declare(self, declaration: Declaration, **facts: Any) -> None:
        """`facts` are fields of its Note."""
        declare(self.unit, declaration, replace(self.note, **facts))

    def project_config(self, section: str, *names: str) -> dict[str, Any]:
        """What a tree of `dbt_project.yml` says about the file, or about `names` in it, rendered."""
        return self.render_config(self.project.config(section, *names)) if self.project else {}

    def render_config(self, config: Entry) -> dict[str, Any]:
        """Render the settings that matter to lineage. One that cannot be rendered is left out."""
        settings = dict(config)
        for key in _RENDERED:
            if (value := as_bool(render_value(settings.pop(key, None), self.around))) is not None:
                settings[key] = value
        for key in ("tags", "column_types"):
            if isinstance(values := settings.get(key), list):
                settings[key] = [render_value(value, self.around) for value in values]
            elif isinstance(values, dict):
                settings[key] = {name: render_value(value, self.around) for name, value in values.items()}
        return settings
