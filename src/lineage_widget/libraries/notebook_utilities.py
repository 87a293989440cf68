"""What a notebook's host provides: `dbutils` and `notebookutils`, parameters, and files."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from lineage_widget.inputs.params import Word
from lineage_widget.languages.python.texts import unnumbered
from lineage_widget.languages.python.values import (
    Call,
    Instance,
    Model,
    Unknown,
    Value,
    is_known,
    leaves,
)
from lineage_widget.libraries.core.setup import Run
from lineage_widget.libraries.session import Session
from lineage_widget.model.locations import OWN_WORKSPACE
from lineage_widget.readers.notebooks.code import Surroundings

#: An empty default says that a value is expected from outside, except for these.
_MAY_BE_EMPTY = re.compile(r"(?:suf|pre|post)fix|filter|where", re.IGNORECASE)
_ROWS_FILE = re.compile(r"\.(?:jsonl?|ndjson|[ct]sv|parquet|avro|xml|xlsx?)$", re.IGNORECASE)
_SETTINGS_FILE = re.compile(r"\.(?:json|ya?ml|sql|ini|cfg|conf|txt)$", re.IGNORECASE)


@dataclass(eq=False)
class Host:
    session: Session
    project: Surroundings
    #: The path of the code that is running.
    beside: Callable[[], str]
    #: Told whenever a parameter's default is used.
    on_default: Callable[[], None]
    runs: list[Run] = field(default_factory=list)
    #: Whether the code has asked for any parameter.
    is_asked: bool = False
    #: Each mount point, and where it leads.
    mounts: list[tuple[str, str]] = field(default_factory=list)
    #: What the code has last written to each file, for a program that is then given its path.
    written: dict[str, Value] = field(default_factory=dict)

    def parameter(self, name: str, default: Value = None) -> Value:
        """A widget, a setting or an environment variable."""
        session, key = self.session, name.lower()
        self.is_asked = True
        given = {key.lower(): value for key, value in {**session.setup.arguments, **session.setup.params}.items()}
        if key in given:
            return session.texts.filled(given[key]) if isinstance(given[key], str) else given[key]
        value = session.context.settings.get(key, session.setup.widgets.get(key) or default)
        session.builder.note_variable(name, value)
        if value is None or (value == "" and not _MAY_BE_EMPTY.search(name)) or isinstance(value, Unknown):
            return Unknown(name, is_named=True, is_parameter=True)
        self.on_default()
        return value

    def set(self, name: Value, value: Value) -> None:
        session = self.session
        session.builder.note_variable(name, value)
        key, text = session.texts.of(name), session.texts.of(value)
        if text or _MAY_BE_EMPTY.search(key):
            session.context.settings[key.lower()] = text

    def runtime(self) -> Value:
        """`notebookutils.runtime.context`."""
        lakehouse = self.session.setup.lakehouse
        known = {"defaultLakehouseId": lakehouse, "defaultLakehouseName": lakehouse} if lakehouse else {}
        return Environment(self, known)

    def open(self, path: str) -> "File":
        return File(self, path)

    def utility(self, name: str, call: Call) -> Value:
        """A function of `dbutils` or `notebookutils`, such as `widgets.get`."""
        session, first = self.session, next(iter(call.values()), None)
        text = session.texts.of(first)
        if name in ("widgets.text", "widgets.dropdown", "widgets.combobox", "widgets.multiselect"):
            if text.lower() not in session.context.settings:
                self.set(call.get(0, "name"), call.get(1, "defaultValue", default=""))
        elif name in ("widgets.get", "widgets.getArgument"):
            value = self.parameter(text, call.get(1))
            return str(value) if isinstance(value, int | float | Word) else value
        elif name == "widgets.getAll":
            return {**session.context.settings, **session.setup.arguments, **session.setup.params}
        elif name == "jobs.taskValues.get":
            return self.parameter(session.texts.of(call.get(1, "key")), call.get(2, "default", "debugValue"))
        elif name == "notebook.run":
            self._run(call.get(0, "path", "name"), call.get(2, "arguments") or call.get(1))
        elif name == "notebook.runMultiple":
            listed = first.get("activities") if isinstance(first, dict) else first
            for one in listed if isinstance(listed, list | tuple) else [listed]:
                entry = one if isinstance(one, dict) else {"path": one}
                self._run(entry.get("path") or entry.get("name"), entry.get("args"))
        elif name.startswith("lakehouse.") and name[10:] in ("get", "getWithProperties", "create"):
            path = f"abfss://{OWN_WORKSPACE}@onelake.dfs.fabric.microsoft.com/{text}"
            found = {"id": text, "displayName": text, "workspaceId": OWN_WORKSPACE, "properties": {"abfsPath": path}}
            return Instance(found) if first is not None else NotImplemented
        elif name == "variableLibrary.getLibrary":
            return Environment(self, self.project.variables(text))
        elif name == "variableLibrary.get":
            library, _, key = text.strip("$()").rpartition("/")
            return self.parameter(key, self.project.variables(library.rpartition("/")[2]).get(key))
        elif name.startswith("fs."):
            return self._file_system(name[3:], text, call)
        return NotImplemented

    def _file_system(self, name: str, path: str, call: Call) -> Value:
        session = self.session
        if name in ("cp", "mv", "fastcp"):
            source, target = (
                session.file(call.get(0, "src", "source", "from_")),
                session.file(call.get(1, "dst", "dest", "to")),
            )
            session.write("copy", session.read(source), target)
        elif name == "ls":
            given = session.texts.params.get("file", "${file}")
            names = [str(one) for one in leaves(given)]
            if posixpath.basename(path) in names and "." in posixpath.basename(path):  # It is one of the given files.
                return []
            return Listing([Instance({"path": posixpath.join(path, one), "name": one}) for one in names])
        elif name == "head":
            return self.open(path).method("read", Call([]))
        elif name in ("put", "append"):
            self.open(path).method("write", Call([call.get(1, "content", "contents")]))
        elif name in ("mount", "updateMount", "mountToDriverNode"):
            point, source = call.get(1, "mount_point", "mountPoint"), call.get(0, "source")
            self.mounts.append((session.texts.of(point), session.texts.of(source)))
        elif name == "getMountPath":
            return dict(self.mounts).get(path, path)
        return NotImplemented

    def _run(self, name: Value, arguments: Value) -> None:
        session = self.session
        text = session.texts.of(name)
        code = self.project.notebook(text, self.beside())
        if code is None:
            cause = "is not among the files" if is_known(text) else "is named only when the code runs"
            session.warn("missing-notebook", f"The notebook {text!r} {cause}, so its run is not followed.")
        elif session.is_own:
            given = arguments.items() if isinstance(arguments, dict) else ()
            plain = {
                str(key): value if is_known(value) else unnumbered(session.texts.of(value)) for key, value in given
            }
            self.runs.append(Run(code.path, plain, session.step_at()))


@dataclass(frozen=True, eq=False)
class Environment(Model):
    """A mapping that the host fills, so that each key is a parameter."""

    host: Host = field(repr=False)
    known: Mapping[str, Value] = field(default_factory=dict)

    def item(self, key: Value) -> Value:
        return self.method("get", Call([key]))

    def assign(self, key: Value, value: Value, is_attribute: bool) -> None:
        self.host.set(key, value)

    def method(self, name: str, call: Call) -> Value:
        if name not in ("get", "getVariable"):
            return NotImplemented
        key = self.host.session.texts.of(call.get(0))
        return self.host.parameter(key, self.known.get(key, call.get(1, "default")))

    def attribute(self, name: str) -> Value:
        return self.item(name)


@dataclass(frozen=True, eq=False)
class Listing(Model):
    """The entries of a folder: one that stands for all."""

    entries: list[Value]

    def method(self, name: str, call: Call) -> Value:
        return self.entries if name == "__iter__" else NotImplemented

    def item(self, key: Value) -> Value:
        return self if isinstance(key, slice) else self.entries[0]


@dataclass(frozen=True, eq=False)
class File(Model):
    """An open file. Settings and SQL that lie in the project are really read."""

    host: Host = field(repr=False)
    path: str

    def text(self) -> str:
        return self.path

    def method(self, name: str, call: Call) -> Value:
        host, session = self.host, self.host.session
        if name == "__iter__":
            lines = self.method("readlines", call)
            return lines if isinstance(lines, list) else [lines]
        if name.startswith("write"):
            host.written[self.path] = call.values()
            is_data = session.texts.ops_behind(call.values()) or _ROWS_FILE.search(self.path)
            if is_data and (op := session.gathered(call.values())) is not None:
                session.write("save", op, session.file(self.path))
            return None
        if not name.startswith("read"):
            return NotImplemented
        found = host.project.files(self.path, host.beside()) if _SETTINGS_FILE.search(self.path) else ()
        text = host.project.text(found[0]) if len(found) == 1 else None
        if text is None:
            return Unknown(name, ops=(session.read(session.file(self.path), counts=False),))
        if self.path.lower().endswith(".sql"):
            session.sql_files.open(text)
        return text.splitlines(keepends=True) if name == "readlines" else text
