"""Read a notebook or a Python file: once for each way in which it is run, into one Unit."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace as replace_fields
from functools import cached_property, partial

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.libraries.core import unknown_names
from lineage_widget.libraries.core.setup import OUTSIDE, Report, Run, Setup
from lineage_widget.libraries.core.steps import CALL_CODE, GAP_CODE
from lineage_widget.model.faults import FAULT_CODE
from lineage_widget.model.gaps import Extent, Unread, whole_nodes
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.partial_text import is_partial
from lineage_widget.model.records import Diagnostic, place
from lineage_widget.plan.operators import Opaque, Operator, Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.second_reading import without_repeats
from lineage_widget.plan.unit import Declaration, Link, Unit, UnitBuilder
from lineage_widget.platforms.notebook_names import describe_notebook, display_name, notebook_name
from lineage_widget.platforms.platform import Platform, Store
from lineage_widget.platforms.registry import DEFAULT, PLATFORMS
from lineage_widget.readers.notebooks.allowance import MOST_RUNS, Allowance
from lineage_widget.readers.notebooks.callers import Callers, cells_needed, find_callers, setups
from lineage_widget.readers.notebooks.code import Code
from lineage_widget.readers.notebooks.control_runs import run_with_rows
from lineage_widget.readers.notebooks.effects import is_inert, may_touch_data
from lineage_widget.readers.notebooks.formats import Notebook, parse_notebook, plain_jupyter
from lineage_widget.readers.notebooks.program import Program
from lineage_widget.readers.notebooks.project import NotebookProject
from lineage_widget.readers.notebooks.qualifying import qualify_run
from lineage_widget.readers.notebooks.signs import hands_over_data
from lineage_widget.readers.notebooks.uncalled import CODE as UNCALLED_CODE
from lineage_widget.readers.notebooks.uncalled import Uncalled

#: A plain Python file with one of these warnings is kept, since it may do more than was seen.
_INCOMPLETE = (
    "invalid-python",
    "invalid-yaml",
    FAULT_CODE,
    "step-limit",
    "dynamic-sql",
    "unresolved-parameter",
    CALL_CODE,
    GAP_CODE,
    UNCALLED_CODE,
)
_TEST_CODE = re.compile(r"(?:^|/)(?:tests?/|test_|conftest)")


def read(file: InputFile) -> Unit | None:
    """None for a plain file or Jupyter notebook that does nothing to data and that nothing runs."""
    notebook = plain_jupyter(file.path, file.data) if file.suffix == ".ipynb" else None
    notebook = notebook or parse_notebook(file.path, file.text)
    project = NotebookProject(file, own=notebook)
    callers, is_python = file.shared(find_callers, with_params=True), notebook.format == "python"
    platform = notebook.platform or next((other for other in PLATFORMS if other.launches(file, file.path)), None)
    is_run = bool(platform) or file.path in callers.arguments
    if is_python and not is_run and file.path not in callers.unused and len(notebook.cells) == 1:
        is_shared = file.path in callers.imported
        if is_shared and is_inert(file.text):
            return None
        is_plain = not is_shared and hands_over_data(file.text)
        is_script = _is_script(file.path, callers)
        if not (is_plain or file.path in callers.includers or may_touch_data(project, file.path, is_script=is_script)):
            return None
    unit = NotebookReader(project, callers, file.path, notebook).read(UnitBuilder(file.path))
    is_incomplete = any(warning.code in _INCOMPLETE or not is_python for warning in unit.warnings)
    if not (is_run or is_incomplete or unit.writes or unit.links or unit.mounts or unit.declarations[1:]):
        return None
    if _TEST_CODE.search(file.path):  # What a test may write is a fixture, though it has a real table's name.
        unit.warnings = [
            replace(own, unread=None, extent=own.extent or Extent()) if own.unread else own for own in unit.warnings
        ]
    unit.plan[:] = _without_unused(unit.plan, [op for write in unit.writes for op in (write.op, *write.idle)])
    return unit.build(notebook.format, notebook.dialect, platform.name if platform else "")


class NotebookReader:
    def __init__(
        self,
        project: NotebookProject,
        callers: Callers,
        path: str,
        notebook: Notebook,
        program: Callable[[UnitBuilder, Name, str, NotebookProject, Setup], Program] = Program,
    ) -> None:
        self._program = program
        self.project, self.callers, self.path, self.notebook = project, callers, path, notebook
        self.file = project.file
        self.name = notebook_name(self.file, path, project.archived)
        #: The notebooks that lead to this one by `%run`.
        self.roots = callers.roots(path)

    def read(self, unit: UnitBuilder) -> UnitBuilder:
        """`unit`, or a copy of it, with this notebook added.

        A notebook that others pull in is tried alone first. Only if that shows a need is it read as part of their runs.
        """
        label, description = describe_notebook(self.file, self.path)
        unit.declarations.append(Declaration(self.name, "notebook", label, description=description or None, local=True))
        start, alone = unit.mark(), _copy_of(unit) if self.roots else unit
        reports = self._run_all(alone, [self.path])
        if self.roots and self._needs_roots(reports, unit, alone):
            has_arguments = setups(self.project, self.path, self.callers) != [Setup(self.file.settings.params)]
            unit.secrets |= alone.secrets
            self._run_all(unit, [*self.roots, self.path] if has_arguments else self.roots)
        else:
            unit = alone
        unit.writes[start.writes :] = without_repeats(unit, unit.writes[start.writes :])
        return unit

    def read_as_run(self, unit: UnitBuilder) -> None:
        """Add the one run that has taken place, in which a function that nothing calls has no part."""
        self._run(unit, self.path, Setup(), None, is_last=True)
        unit.writes[:] = without_repeats(unit, unit.writes)

    def _needs_roots(self, reports: Sequence[Report], before: UnitBuilder, after: UnitBuilder) -> bool:
        """Whether what the notebook does may rest on the variables, views or catalog of those that pull it in."""
        if any(report.has_undefined_names for report in reports):
            return True
        if after.mark() == before.mark():
            return False
        family = {*self.callers.family(self.roots)} - {self.path}
        names = (op.table.written or op.table.id for op in after.plan[len(before.plan) :] if isinstance(op, Scan))
        may_read_view = any(is_table(name) and ("." not in name or name.startswith("global_temp.")) for name in names)
        return (
            any(report.asks_parameters or report.runs for report in reports)
            or any(map(_has_unknown_part, after.warnings[len(before.warnings) :]))
            or not family.isdisjoint(self.callers.with_use)
            or (may_read_view and not family.isdisjoint(self.callers.with_views))
        )

    def _run_all(self, unit: UnitBuilder, roots: Sequence[str]) -> list[Report]:
        runs = [(root, setup) for root in roots for setup in setups(self.project, root, self.callers)]
        reports, allowance, callers, path = list[Report](), Allowance(), self.callers, self.path
        is_launched = any(platform.launches(self.file, path) for platform in PLATFORMS)
        is_script = self.notebook.format == "python" and roots == [path] and (is_launched or _is_script(path, callers))
        is_shared = path in callers.imported or path in callers.includers
        candidates = callers.unused.get(path, ()) if is_shared else None
        uncalled = Uncalled(path, is_script and not any(setup.entry_point for _, setup in runs), candidates)
        for number, (root, setup) in enumerate(runs[:MOST_RUNS], 1):
            run = partial(self._run, unit, root, uncalled=uncalled, is_last=number == len(runs[:MOST_RUNS]))
            reports += [outcome.report for outcome in run_with_rows(unit, setup, run, allowance)]
            if (allowance.is_spent or number == MOST_RUNS) and runs[number:]:
                why = "Its runs take so many steps" if allowance.is_spent else "It is run in so many ways"
                unread = Unread.of(" ".join(str(own) for _, left in runs[number:] for own in left.arguments.values()))
                targets = (write.target.id for write in unit.writes if write.target)
                extent = whole_nodes(
                    [self.name.id, *targets], (op.table.id for op in unit.plan if isinstance(op, Scan))
                )
                message = f"{why} that only {number} of {len(runs)} are read."
                unit.warn("step-limit", message, extent=extent, unread=unread)
                break
        if path in callers.cut_short:
            self._warn_of_missed_starts(unit, [run for report in reports for run in report.runs])
        return reports

    def _warn_of_missed_starts(self, unit: UnitBuilder, runs: Sequence[Run]) -> None:
        """The search for arguments gave up on this notebook. Its own runs show what that has missed."""
        missed = (run for run in runs if run.arguments not in self.callers.arguments.get(run.path, ()))
        for path, own in group_by_key((run.path, run) for run in missed).items():
            code, name = self.project.code(path), display_name(self.file, path)
            texts = [str(value) for run in own for value in run.arguments.values()]
            unread = Unread.of(" ".join([*texts, *(cell.text for cell in (code.cells if code else ()))]))
            message = f"Its runs take so many steps that {name!r} is not read with all the arguments that it gets here."
            unit.warn("step-limit", message, own[0].at, name, extent=Extent(), unread=unread)

    def _run(self, unit: UnitBuilder, root: str, setup: Setup, uncalled: Uncalled | None, *, is_last: bool) -> Program:
        """Run the notebook at `root`, and keep what this notebook's code does in that run."""
        notebook = self.notebook if root == self.path else self.project.read(root) or self.notebook
        platform, stated = self._host(notebook)
        store = stated or platform.only_store(self.file, notebook.dialect)
        lakehouse, masks, widgets = store.name if store else "", self.file.settings.masks, notebook.widgets
        setup = replace_fields(setup, dialect=notebook.dialect, masks=masks, default_store=lakehouse, widgets=widgets)
        mark, first_op = unit.mark(), len(unit.plan)
        program = self._program(unit, self.name, self.path, self.project, setup)
        for other in filter(None, map(self.project.code, self.callers.view_makers(self.path))):
            program.borrow(other)
        lent = [view for views in self.callers.borrowed.values() for view, maker in views.items() if maker == self.path]
        code = Code(root, notebook.cells)
        # Functions that nothing calls are tried after the last run, with all its variables.
        is_whole = is_last and uncalled and uncalled.candidates
        needed = None if is_whole else cells_needed(self.project, code, self.path, self.callers)
        injects = platform.injects_arguments
        program.run(code, injects=injects, lent=lent, uncalled=uncalled, is_last=is_last, needed=needed)
        sources = self.callers.sources.get(root, {}) | program.sources
        guessed: dict[str, None] = {}

        def qualify(name: Name) -> Name:
            full = self._qualify(name, platform, store, setup.dialect)
            if store is not stated and full.id != self._qualify(name, platform, stated, setup.dialect).id:
                guessed[full.id] = None
            return full

        qualify_run(unit, qualify, first_op, mark, sources)
        if guessed:
            message = f"The notebook has no default lakehouse, so it was taken to run in {lakehouse!r}, the only one."
            remedy = "Give the notebook a default lakehouse, and export it again."
            unit.warn("guessed-name", message, subject=lakehouse, remedy=remedy, extent=whole_nodes(guessed, guessed))
        for run in (*program.report.included, *program.report.runs):
            evidence = place(run.at.file or self.path, run.at.line, run.at.cell)
            target = notebook_name(self.file, run.path, self.project.archived)
            if (link := Link(self.name, target, "contains", evidence, run.at)) not in unit.links:
                unit.links.append(link)
        return program

    def _host(self, root: Notebook) -> tuple[Platform, Store | None]:
        """The platform and default store of a run. A Jupyter notebook that shows neither takes its family's."""
        shown = [notebook.platform for notebook in (root, self.notebook) if notebook.platform]
        if not shown:
            return self._default_store if root.format == "jupyter-notebook" else (DEFAULT, None)
        platform = next((platform for platform in shown if platform is not DEFAULT), DEFAULT)
        owner, store = self._default_store
        return platform, store if owner is platform else None

    @cached_property
    def _default_store(self) -> tuple[Platform, Store | None]:
        """Notebooks that `%run` joins share one default store, which any of them may state."""
        family = [path for path in self.callers.family(self.roots or [self.path]) if path != self.path]
        for group in ([self.notebook], map(self.project.read, self.roots), map(self.project.read, family)):
            shown = ((notebook.platform, notebook.metadata) for notebook in group if notebook and notebook.platform)
            stated = ((platform, platform.default_store(self.file, metadata)) for platform, metadata in shown)
            if stores := {(platform, store) for platform, store in stated if store}:
                return stores.pop() if len(stores) == 1 else (DEFAULT, None)
        return DEFAULT, None

    def _qualify(self, name: Name, platform: Platform, store: Store | None, dialect: str) -> Name:
        name = replace(name, id=strip_serial_numbers(name.id), written=strip_serial_numbers(name.written))
        if name.id.startswith(OUTSIDE):
            database, _, written = name.id.removeprefix(OUTSIDE).partition(".")
            name = Name(f"{database}.{written}" if database and written.count(".") < 2 else written)
            return platform.qualify_remote(self.file, name)
        platform = next((owner for owner in PLATFORMS if owner.owns_address(name.id)), platform)
        return platform.qualify(self.file, name, store, dialect)


def _has_unknown_part(warning: Diagnostic) -> bool:
    return warning.code == unknown_names.CODE or is_partial(warning.subject)


def _without_unused(plan: Sequence[Operator], roots: list[int]) -> list[Operator]:
    """Much of what a notebook computes is only looked at, and need not be scrubbed and stored. Positions stay."""
    needed, blank = set(Reach(plan).needed(roots)), Opaque()
    return [op if at in needed or isinstance(op, Scan) else blank for at, op in enumerate(plan)]


def _copy_of(unit: UnitBuilder) -> UnitBuilder:
    twin = copy(unit)
    vars(twin).update({field: copy(value) for field, value in vars(unit).items()})
    return twin


def _is_script(path: str, callers: Callers) -> bool:
    """Whether a scheduler may call the functions of this Python file."""
    is_test = _TEST_CODE.search(path)
    return not is_test and path not in callers.imported
