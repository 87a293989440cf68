"""`dbutils`, `notebookutils` and `display`, which Databricks and Fabric give every notebook."""

import posixpath
import re

from lineage_widget.inputs.params import Word
from lineage_widget.languages.python.contents import is_known, leaves
from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Instance, Model, Unknown, Value
from lineage_widget.libraries.core.host import Parameters
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.core.setup import Run
from lineage_widget.libraries.databases import Connection
from lineage_widget.libraries.outside_calls import Callee, report_call
from lineage_widget.model.gaps import Extent, Unread
from lineage_widget.model.locations import OWN_WORKSPACE, Mount, file_id
from lineage_widget.model.partial_text import placeholder

_PREFIX = re.compile(r"^(?:\w+utils\.)+")


class NotebookUtilities(LibraryModel):
    def value(self, path: str) -> Value:
        if not path.endswith("utils.runtime.context"):
            return NOT_MODELLED
        lakehouse = self.session.setup.default_store
        known = dict.fromkeys(("defaultLakehouseId", "defaultLakehouseName") if lakehouse else (), lakehouse)
        return Parameters(self.session.host, known)

    def guess_member(self, owner: Unknown, name: str) -> Value:
        return Unknown(name, "dbutils")

    def call(self, path: str, name: str, call: Call) -> Value:
        session, host, first = self.session, self.session.host, call.first
        settings, text = session.catalog.context.settings, session.texts.of(first)
        if name == "DBUtils":
            return Unknown(name, "dbutils")
        if name == "display":
            for op in ops_in(call.get(0)):
                session.steps.show(op)
            return None
        if name == "connect_to_artifact":
            return Connection(session, f"sqlserver;database={text}")
        match _PREFIX.sub("", path).split("."):
            case ["widgets", "text" | "dropdown" | "combobox" | "multiselect"] if text.lower() not in settings:
                host.set_parameter(call.get(0, "name"), call.get(1, "defaultValue", default=""))
            case ["widgets", "get" | "getArgument"]:
                value = host.parameter(text, call.get(1))
                return str(value) if isinstance(value, int | float | Word) else value
            case ["widgets", "getAll"]:
                return {**settings, **session.setup.arguments, **session.setup.params}
            case ["secrets", "get"]:  # Its second argument is the key, and no default.
                return Unknown(name)
            case ["jobs", "taskValues", "get"]:
                return host.parameter(session.texts.of(call.get(1, "key")), call.get(2, "default", "debugValue"))
            case ["notebook", "run"]:
                self._run(call.get(0, "path", "name"), call.get(2, "arguments") or call.get(1))
            case ["notebook", "runMultiple"]:
                listed = first.get("activities") if isinstance(first, dict) else first
                for activity in listed if isinstance(listed, list | tuple) else [listed]:
                    entry = activity if isinstance(activity, dict) else {"path": activity}
                    self._run(entry.get("path") or entry.get("name"), entry.get("args"))
            case ["lakehouse", "get" | "getWithProperties" | "create"] if first is not None:
                address = f"abfss://{OWN_WORKSPACE}@onelake.dfs.fabric.microsoft.com/{text}"
                stored: Value = {"abfsPath": address}
                return Instance({"id": text, "displayName": text, "workspaceId": OWN_WORKSPACE, "properties": stored})
            case ["lakehouse", "loadTable"]:
                report_call(session, Callee("notebookutils", name), call)
                return None
            case ["variableLibrary", "getLibrary"]:
                return Library(host, host.project.variables(text))
            case ["variableLibrary", "get"]:
                library, key, field, *_ = (*text.strip("$()").removeprefix("/**/").split("/"), "", "")
                value = Library(host, host.project.variables(library)).item(key)
                return value.item(field) if field and isinstance(value, ItemReference) else value
            case ["fs", _]:
                return self._file_system(name, text, call, path)
        return NOT_MODELLED

    def _file_system(self, name: str, path: str, call: Call, function: str) -> Value:
        host, texts = self.session.host, self.session.texts
        if name in ("cp", "mv", "fastcp"):
            host.copy(call)
            return None
        if name == "ls":
            files = [str(file) for file in leaves(texts.params.get("file", placeholder("file")))]
            if posixpath.basename(path) in files and "." in posixpath.basename(path):  # It is one of the given files.
                return []
            return Listing([Instance({"path": posixpath.join(path, file), "name": file}) for file in files])
        if name == "head":
            return host.read(path)
        if name in ("put", "append"):
            host.write(path, call.get(1, "content", "contents"))
            return None
        if name in ("mount", "updateMount", "mountToDriverNode"):
            point, source = call.get(1, "mount_point", "mountPoint"), call.get(0, "source")
            host.report.mounts.append((texts.of(point), texts.of(source)))
            # Outside Databricks, code reaches a mount under its job's id.
            root = "" if "dbutils" in function else "synfs:/job/"
            point, source = (file_id(strip_serial_numbers(own)) for own in (root + texts.of(point), texts.of(source)))
            host.steps.builder.mounts.append(Mount(point, source))
        elif name == "getMountPath":
            return dict(host.report.mounts).get(path, path)
        return NOT_MODELLED

    def _run(self, name: Value, arguments: Value) -> None:
        host, steps, texts = self.session.host, self.session.steps, self.session.texts
        code = host.project.notebook(text := texts.of(name), host.running_file)
        if code is None:
            cause = "is not among the files" if is_known(text) else "is named only when the code runs"
            message = f"The notebook {text!r} {cause}, so its run is not followed."
            unread = Unread.of(" ".join([text, *map(texts.of, leaves(arguments))]))
            steps.warn("missing-notebook", message, text, extent=Extent(), unread=unread)
        elif steps.is_own:
            given = arguments.items() if isinstance(arguments, dict) else ()
            plain = {
                str(key): value if is_known(value) else strip_serial_numbers(texts.of(value)) for key, value in given
            }
            host.report.runs.append(Run(code.path, plain, steps.at()))


class Library(Parameters):
    """A variable library, whose `known` names are in lower case."""

    def method(self, name: str, call: Call) -> Value:
        if name not in ("get", "getVariable"):
            return NOT_MODELLED
        key = self.host.texts.of(call.get(0))
        value = self.host.parameter(key, self.known.get(key.lower()))
        return ItemReference(value) if isinstance(value, dict) else value


class ItemReference(Model):
    """A variable that holds an item's GUIDs, or one of them: `variable.get("itemId").value()`."""

    held: Value

    def text(self) -> str:
        return str(self.held)

    def attribute(self, name: str) -> Value:
        return super().attribute(name) if name in ("get", "value") else self.item(name)

    def item(self, key: Value) -> Value:
        return self.held.get(key) if isinstance(self.held, dict) and isinstance(key, str) else NOT_MODELLED

    def method(self, name: str, call: Call) -> Value:
        return ItemReference(self.item(call.first)) if name == "get" else self.held


class Listing(Model):
    """The entries of a folder: those that `params` names, or else one that stands for all."""

    entries: list[Value]

    def items(self) -> list[Value]:
        return self.entries

    def item(self, key: Value) -> Value:
        return self if isinstance(key, slice) else self.entries[0] if self.entries else NOT_MODELLED
