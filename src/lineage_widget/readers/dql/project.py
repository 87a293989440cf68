"""What `dql.config.json` says about the files around it."""

from contextlib import suppress
from typing import Any

from lineage_widget.inputs.documents import mapping
from lineage_widget.inputs.file import InputFile, Unreadable, parsed_json
from lineage_widget.languages.sql.dialects import dialect_named
from lineage_widget.model.errors import LineageError
from lineage_widget.readers.dql.fields import first_text

CONFIG_FILE = "dql.config.json"


def read_project(file: InputFile) -> tuple[object, str | None]:
    """The settings of the project around a file, and the file's path from that project's folder."""
    folder, path = file.nearest(CONFIG_FILE) or ("", None)
    with suppress(Unreadable):  # `read_config` reports a broken one.
        return path and parsed_json(file.other(folder + CONFIG_FILE) or ""), path
    return None, path


def dialect_of(file: InputFile) -> str | None:
    """The user's dialect, else that of the project's default connection."""
    connection = {} if file.settings.dialect else mapping(read_project(file)[0], "connections", "default")
    if driver := first_text(connection, "driver"):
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
