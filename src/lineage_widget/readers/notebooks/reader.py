"""Read a notebook or a Python file: once for each way in which it is run, into one Unit."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from msgspec.structs import replace as changed

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import part
from lineage_widget.languages.python.texts import unnumbered
from lineage_widget.libraries.core.setup import OUTSIDE, Setup
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic, place
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.unit import Declaration, Link, Unit, UnitBuilder
from lineage_widget.platforms.databricks.paths import behind_mount, without_dbfs
from lineage_widget.platforms.fabric.items import Item, item_of
from lineage_widget.platforms.fabric.onelake import rename, workspace_of
from lineage_widget.readers.databricks.bundle import deployments_of
from lineage_widget.readers.notebooks.callers import MOST_RUNS, Callers, callers_of, setups
from lineage_widget.readers.notebooks.code import Code
from lineage_widget.readers.notebooks.effects import may_touch_data
from lineage_widget.readers.notebooks.formats import Notebook, notebook_in
from lineage_widget.readers.notebooks.inert import is_inert
from lineage_widget.readers.notebooks.program import Program
from lineage_widget.readers.notebooks.project import Project, name_of

_WHOLE_FOLDER = re.compile(r"^(file:.+?)(?:/\*{1,2}){1,9}(?:\.parquet)?$")


def read(file: InputFile) -> Unit | None:
    """None for a plain file or Jupyter notebook that does nothing to data and that nothing runs."""
    notebook = notebook_in(file.path, file.text)
    if file.stem == "notebook-content":
        notebook = notebook._replace(platform="fabric")
    unit, project = UnitBuilder(file.path), Project(file)
    callers = callers_of(project)
    is_deployed = file.path in deployments_of(file)
    is_run = is_deployed or file.path in callers.arguments
    if notebook.format == "python" and file.stem in callers.imported and not is_run and is_inert(file.text):
        return None
    is_plain = notebook.format == "python" and not (is_run or notebook.platform or file.path in callers.includers)
    if is_plain and not may_touch_data(project, file.path, has_entry_points=_is_script(file.path, callers)):
        return None
    Reading(unit, project, callers, file.path, notebook).read()
    is_broken = any(
        one.code in ("invalid-python", "reader-failed", "step-limit", "dynamic-sql") or notebook.format != "python"
        for one in unit.warnings
    )
    if not (notebook.platform or is_run or is_broken or unit.writes or unit.links or unit.declarations[1:]):
        return None
    platform = notebook.platform or ("databricks" if is_deployed else "")
    return unit.build(notebook.format, dialect_of(notebook), platform)


def dialect_of(notebook: Notebook) -> str:
    """The platform settles it. The user's `dialect` is meant for SQL files."""
    return "tsql" if notebook.is_warehouse else "spark" if notebook.platform == "fabric" else "databricks"


def notebook_name(project: Project, path: str) -> Name:
    """Namesakes get their folder in front, here and not at link time, so that other files can name them."""
    name = name_of(project.file, path)
    rivals = [one for one in (*project.held, *project.index.notebooks.get(name.lower(), [])) if one != path]
    rivals = [one for one in rivals if name_of(project.file, one).lower() == name.lower()]
    rivals = [one for one in rivals if (other := project.read(one)) and other.format != "sql"]
    folder = posixpath.dirname(path)
    if any(posixpath.dirname(one) == folder for one in rivals):
        name = path
    elif rivals:
        name = posixpath.join(folder, name)
    return Name(f"notebook:{name}", exact=True)


class Reading:
    def __init__(self, unit: UnitBuilder, project: Project, callers: Callers, path: str, notebook: Notebook) -> None:
        self.unit = unit
        self.project = project
        self.file = project.file
        self.callers = callers
        self.path = path
        self.notebook = notebook
        self.name = notebook_name(project, path)
        #: The ids of files that the code reaches through a mount, with the ids that they have there.
        self._mounted: dict[str, str] = {}

    def read(self) -> None:
        unit, item = self.unit, item_of(self.file) if self.file.stem == "notebook-content" else None
        description = item.description if item else ""
        label = name_of(self.file, self.path)
        unit.declarations.append(Declaration(self.name, "notebook", label, description=description or None, local=True))
        mark, links, first_op = unit.mark(), len(unit.links), len(unit.plan)
        programs = self._runs([self.path])
        roots = self.callers.roots(self.path)
        if roots and self._depends(programs, roots, has_effect=unit.mark() != mark):
            unit.rewind(mark)
            del unit.links[links:], unit.plan[first_op:]
            self._runs([*roots, self.path] if self._is_started() else roots)
        self._distinct(mark.writes)
        for position, one in enumerate(unit.declarations[mark.declarations :], mark.declarations):
            if spelt := [self._mounted[node] for node in (one.name.id, *one.same_as) if node in self._mounted]:
                unit.declarations[position] = changed(one, same_as=(*one.same_as, *spelt))

    def _depends(self, programs: Sequence[Program], roots: list[str], has_effect: bool) -> bool:
        """Whether what it does may rest on the variables, views or catalog of those that pull it in."""
        if any(program.report.has_undefined_names for program in programs):
            return True
        if not has_effect:
            return False
        family = {*self.callers.family(roots)} - {self.path}
        names = [op.table.written or op.table.id for op in self.unit.plan if isinstance(op, Scan)]
        return (
            any(program.report.asks_parameters or program.report.runs for program in programs)
            or any("${" in one.message for one in self.unit.warnings)
            or not family.isdisjoint(self.callers.with_use)
            or (not family.isdisjoint(self.callers.with_views) and any(_may_be_view(name) for name in names))
        )

    def _is_started(self) -> bool:
        """Whether a job, a pipeline or `notebook.run` gives it arguments."""
        params = self.file.settings.params
        return setups(self.project, self.path, params, self.callers) != [Setup(params)]

    def _runs(self, roots: Sequence[str]) -> list[Program]:
        params = self.file.settings.params
        runs = [(root, setup) for root in roots for setup in setups(self.project, root, params, self.callers)]
        if len(runs) > MOST_RUNS:
            self.unit.warn(
                "step-limit", f"It is run in over {MOST_RUNS} ways, and only the first {MOST_RUNS} are read."
            )
        programs = []
        for root, setup in runs[:MOST_RUNS]:
            programs.append(self._run(root, setup))
            if programs[-1].report.is_spent and runs[len(programs) :]:
                self.unit.warn("step-limit", "One run takes so many steps that the other ways to run it are not read.")
                break
        return programs

    def _run(self, root: str, setup: Setup) -> Program:
        unit, file = self.unit, self.file
        notebook = self.notebook if root == self.path else self.project.read(root) or self.notebook
        platforms = notebook.platform, self.notebook.platform
        store = (
            self._store
            if "fabric" in platforms or (notebook.format, *platforms) == ("jupyter-notebook", "", "")
            else None
        )
        is_fabric = "fabric" in platforms or store is not None
        dialect = dialect_of(notebook)
        setup = replace(setup, dialect=dialect, masks=file.settings.masks, lakehouse=store.name if store else "")
        mark, first_op = unit.mark(), len(unit.plan)
        program = Program(unit, self.name, self.path, self.project, replace(setup, widgets=dict(notebook.widgets)))
        for other in self._view_makers():
            program.borrow(other)
        lent = [view for views in self.callers.borrowed.values() for view, maker in views.items() if maker == self.path]
        is_script = notebook.format == "python" and _is_script(root, self.callers)
        program.run(Code(root, notebook.cells), injects=is_fabric, has_entry_points=is_script, lent=lent)
        settle = self._settler(notebook, store, is_fabric)
        rename(unit, settle, first_op, mark)
        said = [changed(one, message=unnumbered(one.message)) for one in unit.warnings[mark.warnings :]]
        unit.warnings[mark.warnings :] = [one for one in said if _still_holds(one, settle)]
        for run in (*program.report.included, *program.report.runs):
            evidence = place(run.at.file or self.path, run.at.line, run.at.cell)
            link = Link(self.name, notebook_name(self.project, run.path), "contains", evidence, run.at)
            unit.links += [link] if link not in unit.links else []
        return program

    @cached_property
    def _store(self) -> Item | None:
        """Its default lakehouse or warehouse. Notebooks that `%run` joins share one, which any of them may state."""
        if own := self._default_store(self.notebook):
            return own
        roots = self.callers.roots(self.path)
        for paths in (roots, self.callers.family(roots or [self.path])):
            notebooks = filter(None, map(self.project.read, paths))
            if stores := {store for one in notebooks if (store := self._default_store(one))}:
                return stores.pop() if len(stores) == 1 else None
        return None

    def _default_store(self, notebook: Notebook) -> Item | None:
        if notebook.platform != "fabric":
            return None
        workspace = workspace_of(self.file)
        warehouse = part(notebook.metadata, "dependencies", "warehouse", "default_warehouse")
        found = workspace.find(str(warehouse), "Warehouse", "Lakehouse") if notebook.is_warehouse else None
        return found or workspace.default_lakehouse(notebook.metadata)

    def _settler(self, notebook: Notebook, store: Item | None, is_fabric: bool) -> Callable[[Name], Name]:
        def settle(name: Name) -> Name:
            name = changed(name, id=unnumbered(name.id), written=unnumbered(name.written))
            if name.id.startswith(OUTSIDE):
                database, _, written = name.id.removeprefix(OUTSIDE).partition(".")
                name = Name(f"{database}.{written}" if database and written.count(".") < 2 else written)
                return workspace_of(self.file).settled_tsql(name) if is_fabric else name
            if is_fabric or "onelake" in name.id:
                workspace = workspace_of(self.file)
                return (workspace.settled_tsql if notebook.is_warehouse else workspace.settled)(name, store)
            node = _WHOLE_FOLDER.sub(r"\1", without_dbfs(name.id))
            if (stored := behind_mount(node, self.callers.mounts)) != node:
                self._mounted[stored] = node
            return changed(name, id=stored)

        return settle

    def _view_makers(self) -> list[Code]:
        """The other files of a pipeline whose temporary views this one reads, with those that they read first."""
        paths = [self.path]
        for path in paths:
            paths += [one for one in dict.fromkeys(self.callers.borrowed.get(path, {}).values()) if one not in paths]
        return [code for path in paths[:0:-1] if (code := self.project.code(path))]

    def _distinct(self, first: int) -> None:
        """Runs that differ in nothing that matters give each step once."""
        unit = self.unit
        reach, seen, kept = Reach(tuple(unit.plan)), set(), []
        for write in unit.writes[first:]:
            ops = reach.used([write.op, *write.idle])
            shapes = (unit.plan[op] if isinstance(unit.plan[op], Scan) else _names(unit.plan[op]) for op in ops)
            if (key := (write.kind, write.target, write.at, *shapes)) not in seen:
                seen.add(key)
                kept.append(write)
        unit.writes[first:] = kept


def _still_holds(warning: Diagnostic, settle: Callable[[Name], Name]) -> bool:
    """The workspace in a OneLake path may be unknown without any harm."""
    named = re.search(r"The name '(.*)' is only partly known", warning.message)
    return not named or "${" in settle(Name(named[1])).id


def _names(operator: object) -> tuple[object, ...]:
    """What tells operators apart, short of the positions that they refer to."""
    items = [one for item in getattr(operator, "items", ()) for one in (item, *getattr(item, "replacements", ()))]
    return type(operator), *((one.name, one.expr.text) if hasattr(one, "expr") else tuple(one.renames) for one in items)


def _may_be_view(name: str) -> bool:
    return ":" not in name and ("." not in name or name.startswith("global_temp."))


def _is_script(path: str, callers: Callers) -> bool:
    """Whether a scheduler may call the functions of this Python file."""
    is_test = re.search(r"(?:^|/)(?:tests?/|test_|conftest)", path)
    return not is_test and posixpath.basename(path)[:-3] not in callers.imported
