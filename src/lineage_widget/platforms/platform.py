"""What general code may ask of a platform that runs notebooks. Each default is that of plain Spark."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.model.names import Name

#: A notebook's own settings. Under `CONFIGURE` is a list with the JSON of each of its `%%configure` cells.
Metadata = Mapping[str, Any]
CONFIGURE = "%%configure"


class Launch(NamedTuple):
    """One way in which a job or pipeline starts a file."""

    arguments: dict[str, Any]
    catalog: str = ""
    schema: str = ""
    #: The function that it calls, once the file has run.
    entry_point: str = ""


class Store(Protocol):
    """Where a notebook's tables and files lie unless their names say otherwise, such as a default lakehouse."""

    @property
    def name(self) -> str: ...


def text_at(file: InputFile, path: str) -> str:
    """Empty for a file that is missing or cannot be read, which its own reader reports."""
    with suppress(Unreadable):
        return file.other(path) or ""
    return ""


class Platform:
    """To add a platform, override what differs, and give it a row in `registry.py`."""

    #: The `platform` of its Units.
    name = ""
    #: What stands for `X` in the first line of a notebook that it saves as source: `# X notebook source`.
    source_titles: tuple[str, ...] = ()
    #: A pattern for the lines that only such a file has, for one that has lost its first line.
    source_sign = ""
    #: The comment that it puts above each magic of a notebook that it exports as a script.
    magic_notice = ""
    #: The name, without suffix, of every notebook's file, where the folder has the notebook's own name.
    notebook_stem: str | None = None
    #: The section of a Jupyter notebook's metadata in which it keeps the `language` and the `widgets`.
    metadata_section = ""
    #: Patterns for the text of a Jupyter notebook whose metadata shows no platform. Start each with plain letters,
    #: which are found many times faster among megabytes of pictures.
    code_signs: tuple[str, ...] = ()
    #: Whether a cell that starts with `%sql` or `%run` is all of that magic, as others need `%%sql` for.
    has_whole_cell_magics = False
    #: Whether arguments become variables even in a notebook that has no parameter cell.
    injects_arguments = False

    def has_saved(self, metadata: Metadata) -> bool:
        """Whether a Jupyter notebook's metadata is this platform's."""
        return metadata.get(self.metadata_section) is not None

    def describe_notebook(self, file: InputFile, path: str) -> tuple[str, str] | None:
        """The display name and description of a notebook whose file has the `notebook_stem`."""
        return None

    def dialect(self, metadata: Metadata) -> str:
        """The dialect of a notebook's SQL. The user's `dialect` is meant for SQL files."""
        return "spark"

    def default_store(self, file: InputFile, metadata: Metadata) -> Store | None:
        return None

    def only_store(self, file: InputFile, dialect: str) -> Store | None:
        """The default store of a notebook that states none, where the input leaves no choice."""
        return None

    def owns_address(self, node: str) -> bool:
        """Whether a file lies in this platform's storage, so that it names the file whichever platform reads it."""
        return False

    def qualify(self, file: InputFile, name: Name, store: Store | None, dialect: str) -> Name:
        """The one Name of a table or file, however a notebook with this default store spells it."""
        return name

    def qualify_remote(self, file: InputFile, name: Name) -> Name:
        """The Name of a table that a notebook reaches through a connection, such as JDBC."""
        return name

    def launches(self, file: InputFile, path: str) -> Sequence[Launch]:
        """The ways in which the input's jobs and pipelines start the code at `path`."""
        return ()

    def schedules(self, file: InputFile) -> bool:
        """Whether a job starts this plain Python or SQL file. Every such file is asked, so it must be cheap."""
        return False

    def task_sql(self, text: str) -> str:
        """The text of a plain SQL file that a job runs, with its parameters as the SQL engine knows them."""
        return text

    def variables(self, file: InputFile, library: str) -> Mapping[str, Any]:
        """The values in a set of variables that notebooks share."""
        return {}
