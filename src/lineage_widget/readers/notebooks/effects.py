"""Tell, from names alone, a Python file whose run cannot lead to data. It needs no run, and nor do its imports."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lineage_widget.readers.notebooks.program import parsed_python
from lineage_widget.readers.notebooks.project import Project
from lineage_widget.readers.notebooks.signs import accesses_data

#: Any variable, attribute or outside module by which code may get at data, or at code that its names do not show.
_SIGN = re.compile(
    r"""(?i:.*(?:spark|dbutils|notebookutils|duckdb|deltatable).*)|dlt|dp|fmlv|sc|sqlContext|pd|pl|display|__magic__
    |pandas|polars|geopandas|dask|modin|delta|deltalake|pyarrow|databricks|sempy|sqlalchemy|bigquery
    |subprocess|system|popen|airflow|requests|httpx|urlopen|urlretrieve|shutil|open|connect|create_engine|execute\w*|sql|table|createDataFrame
    |read|readStream|write|writeStream|writeTo|saveAsTable|insertInto|(?:read|scan|write|sink)_\w+
    |to_(?:csv|parquet|sql|excel|delta|json|feather|orc|gbq|pickle|table)
    |eval|exec|globals|vars|import_module|__import__""",
    re.VERBOSE,
)
_MARKERS = frozenset(
    "property cached_property staticmethod classmethod abstractmethod overload contextmanager cache lru_cache".split()  # noqa: SIM905
)
_Function = ast.FunctionDef | ast.AsyncFunctionDef
#: In place of a name: all that a module has.
_ALL = "*"
#: In place of the name in `from m import *`: whichever is asked for.
_STARRED = ""


class _Outline(NamedTuple):
    #: What an import runs, short of the bodies of functions.
    started: list[ast.AST]
    #: For each name, the statements that define it or may change its value.
    definitions: dict[str, list[ast.AST]]
    #: For each imported name, wherever the import stands: the module, its level, and the name there.
    imports: dict[str, list[tuple[str, int, str]]]
    #: The functions that a scheduler could call without arguments.
    entries: list[str]
    #: Whether a run calls something for its effect alone.
    is_program: bool


def may_touch_data(project: Project, path: str, *, has_entry_points: bool) -> bool:
    """Whether the names that its run uses lead to a sign of data, through the definitions of any module."""
    outlines = {path: (own := _outline(project.text(path)))}
    if own is None:
        return True
    used = [_names(node) for node in own.started]
    # What a program calls in another module may have been registered there by a third, so that no name leads to it.
    is_program = own.is_program or (has_entry_points and bool(own.entries))

    def counts(file: str) -> bool:
        """A word such as `read` or `table` says little in a file that has nothing to do with data."""
        return is_program or accesses_data(project.text(file) or "")

    if any(has_sign for _, has_sign in used) and counts(path):
        return True
    first = {name for names, _ in used for name in names}.union(own.entries if has_entry_points else ())
    pending = [(path, name) for name in sorted(first)]
    seen = set(pending)
    for file, name in pending:
        if is_program and file != path:
            return True
        if file not in outlines:
            outlines[file] = _outline(project.text(file))
        if (outline := outlines[file]) is None:
            return True
        found = [(file, one) for one in (*outline.definitions, *outline.imports)] if name == _ALL else []
        for node in outline.definitions.get(name, ()):
            names, has_sign = _names(node)
            if has_sign and counts(file):
                return True
            found += [(file, one) for one in names]
        for module, level, member in (*outline.imports.get(name, ()), *outline.imports.get(_ALL, ())):
            member = name if member == _STARRED else member
            places = (
                (project.module(module, level, file), member),
                (project.module(f"{module}.{member}", level, file), _ALL),
            )
            found += [(code.path, one) for code, one in places if code and code.cells]
            if not places[0][0] and any(map(_SIGN.fullmatch, (*module.split("."), member))):
                return True
        new = [one for one in dict.fromkeys(found) if one not in seen]
        seen.update(new)
        pending += new
    return False


@lru_cache(maxsize=4096)
def _names(node: ast.AST) -> tuple[tuple[str, ...], bool]:
    """The variables in some code, and whether any word of it is a sign."""
    names, attributes = set(), set()
    for one in ast.walk(node):
        if isinstance(one, ast.Name):
            names.add(one.id)
        elif isinstance(one, ast.Attribute):
            attributes.add(one.attr)
    return tuple(sorted(names)), any(map(_SIGN.fullmatch, names | attributes))


@lru_cache(maxsize=512)
def _outline(text: str | None) -> _Outline | None:
    if text is None or isinstance(tree := parsed_python(text), SyntaxError):
        return None
    outline = _Outline([], defaultdict(list), defaultdict(list), [], any(map(_acts, tree.body)))
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                outline.imports[alias.asname or alias.name.partition(".")[0]].append((alias.name, 0, _ALL))
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                member = _STARRED if alias.name == _ALL else alias.name
                outline.imports[alias.asname or alias.name].append((node.module or "", node.level, member))
    for node in tree.body:
        if isinstance(node, _Function | ast.ClassDef):
            names = [node.name, *(name for one in node.decorator_list for name in _names(one)[0])]
        else:
            inner = (one.name for one in _statements(node) if isinstance(one, _Function | ast.ClassDef))
            names = [*inner, *(_stored(node) if isinstance(node, ast.Assign | ast.AnnAssign) else _names(node)[0])]
        for name in names:
            outline.definitions[name].append(node)
        outline.started.extend(_started(node))
        for one in [node] if isinstance(node, _Function | ast.ClassDef) else _statements(node):
            if isinstance(one, _Function):
                needed = one.args.args[: len(one.args.args) - len(one.args.defaults)]
                outline.entries.extend([one.name] if all("spark" in arg.arg for arg in needed) else [])
    return outline


def _acts(top: ast.stmt) -> bool:
    if isinstance(top, _Function | ast.ClassDef):
        return False
    inner = _statements(top)
    return any(isinstance(one, ast.Expr | ast.Raise) and any(_started(one)) for one in inner) or (
        len(inner) > 1 and any(_started(top))
    )


def _stored(node: ast.Assign | ast.AnnAssign) -> list[str]:
    return [
        name for one in (node.targets if isinstance(node, ast.Assign) else [node.target]) for name in _names(one)[0]
    ]


def _statements(top: ast.AST) -> list[ast.AST]:
    found = [top]
    for node in found:
        for part in ("body", "orelse", "finalbody", "handlers", "cases"):
            found += getattr(node, part, ())
    return found


def _started(top: ast.stmt) -> Iterator[ast.AST]:
    """The calls and decorators that run with a statement."""
    pending: list[ast.AST] = [top]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call):
            yield node
        elif isinstance(node, _Function | ast.ClassDef):
            yield from node.decorator_list
            if isinstance(node, ast.ClassDef):
                pending += node.body
            else:
                pending.append(node.args)
                if any(_MARKERS.isdisjoint(_names(one)[0]) for one in node.decorator_list):  # A decorator may call it.
                    yield node
        elif not isinstance(node, ast.Lambda):
            pending += ast.iter_child_nodes(node)
