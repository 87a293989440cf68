"""pandas, and the libraries that copy its interface."""

import ast
import re
from typing import ClassVar

from lineage_widget.languages.python.contents import is_known, known_texts
from lineage_widget.languages.python.interpreter import parse
from lineage_widget.languages.python.provenance import PLACEHOLDER
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.values import Call, Value
from lineage_widget.libraries.core.patterns import can_select_columns
from lineage_widget.libraries.core.tables import PATH_KEYWORDS, Table, TableLibrary
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.selectors import Star

#: What `query` takes and Python does not: a quoted column, and a variable. Texts are matched only to be passed over.
_QUERY_NAME = re.compile(rf"""'[^']*'|"[^"]*"|`(?P<column>[^`]+)`|(?P<value>@\w+|{PLACEHOLDER.pattern})""")
_VALUE = "_value_"
_NO_COLUMNS = ("index", "columns", "inf", "Inf")


class DataFrame(Table):
    case_sensitive = True
    keeping = ("copy", "head", "tail", "sample", "sort_index", "reset_index", "convert_dtypes", "compute", "to_pandas")
    keyed: ClassVar = {
        "sort_values": (0, "by"),
        "dropna": (3, "subset"),
        "drop_duplicates": (0, "subset"),
        **dict.fromkeys(("nlargest", "nsmallest"), (1, "columns")),
    }
    conversions: ClassVar = {"to_spark": "pyspark.sql.DataFrame"}

    def method(self, name: str, call: Call) -> Value:
        result = super().method(name, call)
        if isinstance(result, DataFrame) and (call.kwargs.get("inplace") or name in ("insert", "update")):
            self.frame = result.frame
        return result

    def transform(self, name: str, call: Call) -> Frame | None:
        columns = call.kwargs.get("columns")
        if name == "rename" and isinstance(columns, dict) and is_known([*columns, *columns.values()]):
            return self.frame.rename((str(old), str(new)) for old, new in columns.items())
        if name == "filter":
            return self._filter_labels(call)
        if name == "query":
            text = self.session.texts.of(call.get(0, "expr"))
            self.session.limits.spend(10 + len(text) // 50)
            return self.filter_by(query_columns(text), strip_serial_numbers(text))
        if name == "dropna" and call.get(0, "axis") in (1, "columns"):
            return self.frame.select(Star().some())
        return super().transform(name, call)

    def _filter_labels(self, call: Call) -> Frame | None:
        """Unlike its namesakes elsewhere, `filter` picks columns by name, or rows by their index."""
        if call.get(3, "axis") in (0, "index", "rows"):
            return self.frame
        if names := known_texts(call.get(0, "items")):  # It passes over those that the frame lacks.
            known = self.session.columns.names(self.frame.op)
            return self.select([name for name in names if name in known or "" in known])
        like, regex = known_texts(call.get(1, "like")), known_texts(call.get(2, "regex"))
        pattern = re.escape(like[0]) if like else regex[0] if regex else ""
        return self.frame.select(Star().matching(pattern)) if pattern and can_select_columns(pattern) else None

    def write(self, name: str, call: Call) -> Value:
        if (columns := call.kwargs.get("columns")) is None:
            return super().write(name, call)
        names = known_texts(columns)
        return Table.write(self.then(self.select(names)) if names else self.unknown(), name, call)


def query_columns(text: str) -> list[str]:
    """The columns that the text of a `query` names.

    >>> query_columns("`unit price` > @least and abs(qty) < 9 and name.str.contains('x')")
    ['unit price', 'qty', 'name']
    """
    quoted: dict[str, str] = {}

    def as_python(found: re.Match[str]) -> str:
        if not found["column"]:
            return _VALUE if found["value"] else found[0]
        quoted[name := f"_column_{len(quoted)}_"] = found["column"]
        return name

    try:
        nodes = list(ast.walk(parse(f"({_QUERY_NAME.sub(as_python, text)}\n)")))
    except (SyntaxError, ValueError, MemoryError):
        return []
    functions = {node.func for node in nodes if isinstance(node, ast.Call)}
    uses = [node for node in nodes if isinstance(node, ast.Name) and node not in functions]
    names = sorted((node.lineno, node.col_offset, node.id) for node in uses)
    columns = (quoted.get(name, name) for *_, name in names if name not in _NO_COLUMNS and _VALUE not in name)
    return list(filter(is_known, dict.fromkeys(columns)))


class Pandas(TableLibrary):
    table = DataFrame

    def call(self, path: str, name: str, call: Call) -> Value:
        if name == "ExcelWriter":
            return call.get(0, *PATH_KEYWORDS)
        return super().call(path, "read_excel" if name == "ExcelFile" else name, call)
