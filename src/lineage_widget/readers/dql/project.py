"""What `dql.config.json` says about the files around it."""

import posixpath
from contextlib import suppress
from typing import Any, NamedTuple

from lineage_widget.inputs.file import InputFile, Unreadable, parsed_json
from lineage_widget.languages.sql.dialects import dialect_named
from lineage_widget.model.errors import LineageError
from lineage_widget.readers.dql.names import text

CONFIG_FILE = "dql.config.json"


class Project(NamedTuple):
    settings: dict[str, Any]
    #: The file's path from the project's folder.
    path: str

    def setting(self, *keys: str) -> str | None:
        value: Any = self.settings
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return text(value)

    def holds_semantics(self) -> bool:
        """Whether the file is in the folder of DQL's own semantic YAML."""
        is_own = self.setting("semanticLayer", "provider") in (None, "dql")
        folder = (is_own and self.setting("semanticLayer", "path")) or "semantic"
        return self.path.lower().startswith(posixpath.normpath(folder.lower().replace("\\", "/")) + "/")


def project_of(file: InputFile) -> Project | None:
    found = file.nearest(CONFIG_FILE)
    if found is None:
        return None
    with suppress(Unreadable):  # `read_config` reports a broken one.
        settings = parsed_json(file.other(found[0] + CONFIG_FILE) or "")
        return Project(settings if isinstance(settings, dict) else {}, found[1])
    return Project({}, found[1])


def dialect_of(file: InputFile) -> str | None:
    """The user's dialect, else that of the project's default connection."""
    project = None if file.settings.dialect else project_of(file)
    if project and (driver := project.setting("connections", "default", "driver")):
        with suppress(LineageError):
            return dialect_named("duckdb" if driver == "file" else driver)
    return file.settings.dialect


def parse_yaml(content: str) -> list[Any]:
    """The documents of a YAML text, whose mappings know their lines."""
    from lineage_widget.inputs.bounded_yaml import InvalidYaml, yaml_documents  # `.dql` files need no YAML library.

    try:
        return yaml_documents(content, located=True)
    except InvalidYaml as error:
        raise Unreadable("invalid-yaml", f"Not valid YAML, so the file was skipped: {error}.", error.line) from None


def is_private(file: InputFile) -> bool:
    """`.dql/` holds caches and import sessions."""
    return ".dql" in file.path.split("/")[:-1]
