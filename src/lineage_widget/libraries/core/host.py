"""What a notebook's host provides, through whichever library: parameters, and files."""

import re
from collections.abc import Mapping, Sequence

from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Model, Unknown, Value
from lineage_widget.libraries.core.setup import ProjectFiles, Report
from lineage_widget.libraries.core.sql import SqlRunner

#: An empty default says that a value is expected from outside, except for these.
_MAY_BE_EMPTY = re.compile(r"(?:suf|pre|post)fix|filter|where", re.IGNORECASE)
_ROWS_FILE = re.compile(r"\.(?:jsonl?|ndjson|[ct]sv|parquet|avro|xml|xlsx?)$", re.IGNORECASE)
_SETTINGS_FILE = re.compile(r"\.(?:json|ya?ml|sql|ini|cfg|conf|txt)$", re.IGNORECASE)


class Host:
    def __init__(self, sql: SqlRunner, project: ProjectFiles) -> None:
        self.sql = sql
        self.project = project
        self.catalog, self.steps, self.texts = sql.catalog, sql.steps, sql.catalog.texts
        self.report = Report()
        #: What the code has last written to each file, for a program that is then given its path.
        self.written: dict[str, Value] = {}
        setup = self.catalog.setup
        self._given = {key.lower(): value for key, value in {**setup.arguments, **setup.params}.items()}

    @property
    def running_file(self) -> str:
        return self.steps.state.stack[-1].place.file

    def parameter(self, name: str, default: Value = None) -> Value:
        """A widget, a setting or an environment variable."""
        self.report.asks_parameters, key = True, name.lower()
        if key in self._given:
            return self.texts.fill_params(self._given[key])
        value: Value = self.catalog.context.settings.get(key, self.catalog.setup.widgets.get(key) or default)
        self.steps.builder.note_variable(name, value)
        if value is None or (value == "" and not _MAY_BE_EMPTY.search(name)) or isinstance(value, Unknown):
            self.texts.note_source(name, "")
            return Unknown(name, is_named=True, is_parameter=True)
        self.steps.state.defaults_used += 1
        return value

    def set_parameter(self, name: Value, value: Value) -> None:
        self.steps.builder.note_variable(name, value)
        key, text = self.texts.of(name), self.texts.of(value)
        if text or _MAY_BE_EMPTY.search(key):
            self.catalog.context.settings[key.lower()] = text

    def find_files(self, pattern: str) -> Sequence[str]:
        return self.project.files(pattern, self.running_file)

    def read(self, path: str) -> str | Unknown:
        """The content of a file. Settings and SQL that lie in the project are really read."""
        found = self.find_files(path) if _SETTINGS_FILE.search(path) else ()
        text = self.project.text(found[0]) if len(found) == 1 else None
        if text is None:
            return Unknown("read", ops=(self.steps.read(self.catalog.file(path), counts=False),))
        self.steps.state.limits.spend(0, size=len(text))
        if path.lower().endswith(".sql"):
            self.sql.opened_files.open(text)
        return text

    def write(self, path: str, content: Value) -> None:
        self.written[path] = content
        is_data = self.texts.ops_behind(content) or _ROWS_FILE.search(path)
        if is_data and path != "/dev/null" and (op := self.sql.collected.rows(content)) is not None:
            self.steps.write("save", op, self.catalog.file(path))

    def copy(self, call: Call) -> None:
        """Copy or move a file, by the arguments of any function that does."""
        source = self.catalog.file(call.get(0, "src", "source", "from_"))
        self.steps.write("copy", self.steps.read(source), self.catalog.file(call.get(1, "dst", "dest", "to")))


class Parameters(Model):
    """A mapping that the host fills, such as `os.environ`, so that each key is a parameter."""

    host: Host
    known: Mapping[str, Value]

    def attribute(self, name: str) -> Value:
        return self.item(name)

    def item(self, key: Value) -> Value:
        return self.method("get", Call([key]))

    def assign(self, key: Value, value: Value) -> None:
        self.host.set_parameter(key, value)

    def method(self, name: str, call: Call) -> Value:
        if name not in ("get", "getVariable"):
            return NOT_MODELLED
        key = self.host.texts.of(call.get(0))
        return self.host.parameter(key, self.known.get(key, call.get(1, "default")))


class File(Model):
    """An open file."""

    host: Host
    path: str

    def text(self) -> str:
        return self.path

    def items(self) -> list[Value]:
        lines = self.method("readlines", Call())
        return lines if isinstance(lines, list) else [lines]

    def method(self, name: str, call: Call) -> Value:
        if name.startswith("write"):
            self.host.write(self.path, call.values())
            return None
        if not name.startswith("read"):
            return NOT_MODELLED
        if isinstance(content := self.host.read(self.path), Unknown):
            return Unknown(name, ops=content.ops)
        return [*content.splitlines(keepends=True)] if name == "readlines" else content


class Buffer(Model):
    """`BytesIO` or `StringIO`: rows on their way, and no file."""

    ops: tuple[int, ...]

    def method(self, name: str, call: Call) -> Value:
        if name.startswith("write"):
            self.ops = ops_in([self, *call.values()])
        return NOT_MODELLED
