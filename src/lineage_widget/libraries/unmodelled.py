"""The one route for every call that no library's model claims.

The result is unknown, and holds the rows of all the arguments. The call is reported if it may store rows or run SQL.
"""

import re
from dataclasses import replace

from lineage_widget.languages.python.contents import leaves, path_in
from lineage_widget.languages.python.provenance import ROWS, are_rows, ops_in, shared_column, unknown_from
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Method, Model, Unknown, Value
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.external_sql import scan_for_sql

#: A qualified name grows with each link of a chain of calls. Only its end is kept.
LONGEST_PATH = 200
_TEXT_METHODS = ("lower", "upper", "strip", "rstrip", "lstrip", "replace")
#: Given collected rows, they give some of those rows.
_PICKING = re.compile(
    r"builtins\.(?:sorted|reversed|list|tuple|set|frozenset|iter|next|min|max)|random\.(?:choices?|sample)"
    r"|itertools\.(?:islice|takewhile|dropwhile|filterfalse|compress|cycle|batched)|heapq\.n(?:larg|small)est"
    r"|collections\.deque"
)
#: Their results tell of their arguments, and hold none of their data.
_DESCRIBING = ("len", "print", "isinstance", "type")
_LOADS = re.compile(r"(?i)load|open|read|(?<!url)parse|ZipFile")
_DATA_FILE = re.compile(r"[^\n<]*\.(?:xls[xmb]?|xml|[ct]sv|parquet|avro|nc|h5|pdf|zip|shp|geojson|np[yz])", re.I)
_LOGS = re.compile(r"(?i)(?<![a-z])(?:log|print|echo|debug|info$|warn|error|exception|assert)")


def unmodelled_member(session: Session, owner: Unknown, name: str) -> Value:
    """A variable that is asked for `lower` holds a text, which `params` may yet settle."""
    is_text = name in _TEXT_METHODS and owner.is_named and not owner.ops
    return Method(session.texts.of(owner), name) if is_text else NOT_MODELLED


def unmodelled_call(session: Session, function: Unknown, call: Call) -> Value:
    path, values = function.path, list(leaves(call.values()))
    name = path.rpartition(".")[2] or function.label
    if file := _loaded_file(path, call):
        return Unknown(name, f"{path}()", (session.read_file(file),))
    for model in {type(value): value for value in reversed(values) if isinstance(value, Model)}.values():
        if (result := model.passed_to(name, call)) is not NOT_MODELLED:
            return result
    if function.origin and not _LOGS.search(f"{path}.{name}"):
        scan_for_sql(session, repr(function.origin), [call.args, call.kwargs], session.host.written)
    key, default = call.get(0), call.get(1)
    # A method of a collected value keeps its column. One of a whole row only looks like a column.
    is_of_row = function.ops and function.column == function.label
    if is_of_row and function.label == name:
        row = replace(function, path="", column=ROWS)
        if name == "get" or (name == "pop" and isinstance(key, str)):
            return session.python.calls.subscript(row, key)
        if name in ("copy", "pop"):
            return row
    if name == "get" and isinstance(key, str):
        if default and isinstance(default, str) and not function.ops:
            return session.host.parameter(key, default)
        return Unknown(key, ops=function.ops, origin=function.origin)
    given = [] if name in _DESCRIBING else [function, *values]
    ops, origin = ops_in(given), session.texts.origin_behind(given)
    column = shared_column(given) if ops and not is_of_row else ""
    if _PICKING.fullmatch(path) and are_rows(values):
        column = ROWS
    label = unknown_from(*values).label if path.startswith("builtins.") else function.label
    return Unknown(label, f"{path or function.label}()"[-LONGEST_PATH:], ops, column=column, origin=origin)


def _loaded_file(path: str, call: Call) -> str:
    """`openpyxl.load_workbook("sales.xlsx")` reads that file, as does any library's function with such a name."""
    file = path_in(call.get(0, "filename", "file", "path", "source"))
    is_of_library = "." in path.strip(".") and not path.startswith(("builtins.", "os.", "*."))
    is_load = is_of_library and len(file) < 1000 and _LOADS.search(path.rpartition(".")[2])
    return file if is_load and _DATA_FILE.fullmatch(file) else ""
