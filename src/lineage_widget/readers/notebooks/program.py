"""Run a notebook's cells in order, with the notebooks that it pulls in and the modules that it imports."""

import ast
import json
import re
import shlex
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import NamedTuple

from lineage_widget.languages import scala
from lineage_widget.languages.python.budget import OutOfSteps
from lineage_widget.languages.python.expressions import Activation
from lineage_widget.languages.python.values import (
    SCALARS,
    Call,
    Function,
    Instance,
    Native,
    Place,
    Scope,
    Unknown,
    Value,
)
from lineage_widget.languages.sql.script import Script
from lineage_widget.libraries.core.setup import Run, Setup
from lineage_widget.libraries.external_sql import hand_over
from lineage_widget.libraries.pyspark.frames import Frame
from lineage_widget.libraries.registry import Libraries
from lineage_widget.libraries.session import Session
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import UnitBuilder
from lineage_widget.readers.notebooks.code import Cell, Code, Surroundings

MOST_NESTED_FILES = 12
_STACK_FRAMES = 6000
_MAGIC_LINE = re.compile(
    r"^([ \t]*)((?:\w+[ \t]*=[ \t]*)?)(?:%{1,2}([a-zA-Z]\w*)|!(?!=)|(?=pip3? install))(.*(?:\\\n.*)*)$", re.M
)
_TOUCHES_DATA = re.compile(r"\bspark\b|\.write|saveAsTable|read[._]|\bsql\(|\btbl\(")


@lru_cache(maxsize=512)
def parsed_python(text: str) -> ast.Module | SyntaxError:
    """A line magic becomes a call of `__magic__`."""

    def as_call(line: re.Match[str]) -> str:
        return f"{line[1]}{line[2]}__magic__({line[3] or ''!r}, {line[4].strip()!r})" + "\n" * line[0].count("\n")

    error = SyntaxError("it nests too deeply")
    for attempt in (text, textwrap.dedent(text), _MAGIC_LINE.sub(as_call, textwrap.dedent(text))):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(attempt)
        except SyntaxError as found:
            error = found
        except ValueError as found:
            error = SyntaxError(str(found))
        except (RecursionError, MemoryError):
            break
    return error


def run_target(line: str) -> tuple[str, dict[str, Value]]:
    """The notebook and the arguments in what follows `%run`: `Other {"k": 1}`, or `"./other one" $k="v"`."""
    line, brace, rest = line.partition("{")
    arguments: dict[str, Value] = {}
    for parse in (ast.literal_eval, json.loads) if brace else ():  # Fabric also takes single quotes.
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            arguments = {str(key): value for key, value in dict(parse(brace + rest)).items()}
    line, dollar, rest = line.partition(" $")
    with suppress(ValueError):
        arguments |= {
            key.lstrip("$"): value for key, _, value in (w.partition("=") for w in shlex.split(dollar + rest))
        }
    return re.sub(r"^(?:-\S+\s+)+", "", line.partition(" #")[0].strip()).strip("'\""), arguments


class Report(NamedTuple):
    """What a run has shown, beside what it added to the Unit."""

    #: The notebooks that its own code pulls in with `%run`, and that do something to data there.
    included: list[Run]
    #: Those that it starts with `notebook.run`.
    runs: list[Run]
    #: Each mount point, and where it leads.
    mounts: list[tuple[str, str]]
    #: The lower-cased names of the temporary views that it leaves behind.
    views: list[str]
    #: Whether its own code uses a variable that it does not define.
    has_undefined_names: bool
    asks_parameters: bool
    #: Whether it has used up all the steps that a run may take.
    is_spent: bool


class Program:
    """One run. Of all that happens in it, the Unit keeps what the code at `own` does."""

    def __init__(self, builder: UnitBuilder, notebook: Name, own: str, project: Surroundings, setup: Setup) -> None:
        self.builder = builder
        self.own = own
        self.project = project
        self.session = session = Session(builder, notebook, setup)
        self.libraries = Libraries(session, project, self._module)
        self.python = self.libraries.python
        #: The notebooks that its own code pulls in with `%run`, and that do something to data there.
        self.included: list[Run] = []
        self._is_cut_short = False
        #: Whether a statement took too many steps. Mere guesses at entry points are then not worth more of them.
        self._has_run_out = False
        self._modules: dict[str, Instance] = {}
        self._running: list[str] = []
        self._scripts: dict[str, Script] = {"sql": session.script}
        session.here = lambda: self._at(self.python.stack[-1])
        session.step_at = self._step_at
        session.invoke = self.python.call
        session.step = self.python.step
        session.prepare = self.libraries.pipeline.prepare
        session.written_at = self._written_at
        self._main = self.python.scope
        self._scala_scope = Scope()
        self._main.parent = Scope({"__magic__": Native(self._magic)})

    @property
    def report(self) -> Report:
        host = self.libraries.host
        return Report(
            self.included,
            host.runs,
            host.mounts,
            list(self.session.context.locals.temps),
            bool(self.libraries.missing),
            host.is_asked,
            self.python.budget.is_spent,
        )

    def run(
        self, code: Code, *, injects: bool = False, has_entry_points: bool = False, lent: Iterable[str] = ()
    ) -> None:
        """`injects` makes variables of the arguments even without a parameter cell.

        `lent` are the pipeline's views that other files are known to read, and which therefore need no node.
        """
        with _deep_stack():
            self._notebook(code, self.session.setup.arguments, injects)
            if has_entry_points and not any(write.target for write in self.session.builder.writes):
                self._entry_points(code)
            pipeline = self.libraries.pipeline
            while pipeline.pending:
                self._guarded(partial(pipeline.run, pipeline.pending[0]))
            for view in lent:
                self.session.context.unread.pop(view, None)
                if temp := self.session.context.locals.temps.get(view):
                    self.session.elsewhere.append(temp.op)
            if self._is_cut_short:
                message = "Notebooks run one another too deeply or too often, so some %run is not followed."
                self.session.warn("step-limit", message)
            self.session.finish()

    def borrow(self, code: Code) -> None:
        """Take the temporary views of another file of the same pipeline, and nothing else."""
        with _deep_stack():
            self._foreign(code, Scope({"__name__": "__main__"}, self._main.parent))
        self.session.context.unread.clear()
        pending = self.libraries.pipeline.pending
        pending[:] = [one for one in pending if one.view]

    def _place(self, place: Place, line: int) -> SourceSpan:
        return SourceSpan(
            place.offset + line, place.cell, "" if place.file == self.session.builder.file else place.file
        )

    def _at(self, running: Activation) -> SourceSpan:
        return self._place(running.place, running.line)

    def _step_at(self) -> SourceSpan:
        """A step in a library's function is cited where the notebook calls it."""
        stack = self.python.stack
        return self._at(next((one for one in reversed(stack) if one.place.file == self.own), stack[-1]))

    def _written_at(self, text: str) -> SourceSpan | None:
        found = self.python.written.get(text)
        return self._place(*found) if found else None

    def _notebook(self, code: Code, arguments: Mapping[str, Value], injects: bool) -> None:
        with self._entered(code, code.path == self.own):
            if injects and not any(cell.is_parameters for cell in code.cells):
                self._inject(arguments, [])
            for cell in code.cells:
                self._cell(code.path, cell, self._main)
                if cell.is_parameters and isinstance(tree := parsed_python(cell.text), ast.Module):
                    stores = (one for one in ast.walk(tree) if isinstance(one, ast.Name))
                    self._inject(arguments, [one.id for one in stores if isinstance(one.ctx, ast.Store)])

    @contextmanager
    def _entered(self, code: Code, is_own: bool) -> Iterator[None]:
        self._running.append(code.path)
        before = self.session.own(is_own)
        try:
            yield
        finally:
            self.session.own(before)
            self._running.pop()

    def _inject(self, arguments: Mapping[str, Value], declared: list[str]) -> None:
        main, texts = self._main, self.session.texts
        self.libraries.host.is_asked |= bool(declared)
        for name in dict.fromkeys([*declared, *arguments]):
            default = main.variables.get(name)
            if name.lower() in texts.params or name in arguments:
                value = texts.params.get(name.lower(), arguments.get(name))
                main.variables[name] = texts.filled(value) if isinstance(value, str) else value
            elif isinstance(default, SCALARS):
                main.variables[name] = self.libraries.host.parameter(name, default)
                main.defaults.add(name)

    def _cell(self, path: str, cell: Cell, scope: Scope) -> None:
        stack = self.python.stack
        stack.append(Activation(scope, Place(path, cell.number, cell.offset), 1))
        try:
            if cell.language == "python":
                self._python(cell)
            elif cell.language in ("sql", "tsql", "any-sql"):
                self._guarded(partial(self._sql, cell.text, cell.language))
            elif cell.language == "scala" and isinstance(parsed_python(text := scala.as_python(cell.text)), ast.Module):
                self._scala(cell._replace(text=text))
            elif cell.language == "shell":
                hand_over(self.session, "a shell", cell.text, self.libraries.host.written)
            elif _TOUCHES_DATA.search(cell.text):
                what = "Scala beyond values and chains of calls" if cell.language == "scala" else cell.language.title()
                message = f"{what} is not read, so what this cell does to data is missing."
                self.session.warn("unsupported-language", message)
        finally:
            stack.pop()

    def _scala(self, cell: Cell) -> None:
        """Each language has its own variables."""
        self.python.stack[-1].scope = self._scala_scope
        if not self._scala_scope.variables:
            self._python(Cell("python", scala.PRELUDE))
        self._python(cell)

    def _python(self, cell: Cell) -> None:
        tree = parsed_python(cell.text)
        if isinstance(tree, SyntaxError):
            self.python.stack[-1].line = tree.lineno or 1
            # The parser's own message may quote the code, and so a secret.
            cause = re.split(r"[.;:(]|'[^']{2}", tree.msg or "invalid syntax")[0].strip()
            skipped = "cell" if cell.number else "file"
            self.session.warn("invalid-python", f"Not valid Python ({cause}), so this {skipped} is skipped.")
            return
        for statement in tree.body:
            self._guarded(partial(self.python.execute, statement))

    def _guarded(self, work: Callable[[], object]) -> None:
        """Whatever goes wrong costs one statement."""
        python, session = self.python, self.session
        outer, assumed = python.budget.left, python.paths.assumed
        errands, python.budget.errands = python.budget.errands, []
        python.budget.grant()
        try:
            work()
        except (OutOfSteps, RecursionError):
            message = "This statement takes too many steps to follow to its end, so some of its lineage may be missing."
            session.warn("step-limit", message)
            self._has_run_out = True
        except Exception as error:
            message = (
                f"This statement is skipped, as the reader failed with {type(error).__name__}. Please report this."
            )
            session.warn("reader-failed", message)
        python.budget.left, python.paths.assumed = outer, assumed
        python.budget.errands = errands

    def _sql(self, text: str, language: str) -> Value:
        session, at = self.session, self.session.here()
        if language not in self._scripts:
            self._scripts[language] = session.new_script("tsql" if language == "tsql" else None)
        if language != "sql":
            text = re.sub(r"\{\{?\s*(\w+)\s*\}\}?", lambda found: session.texts.of(self.python.look_up(found[1])), text)
        session.prepare(text)
        lines = range(at.line, at.line + text.count("\n") + 1)
        op = self._scripts[language].run(text, lines=lines, cell=at.cell, file=at.file)
        result = Unknown() if op is None else Frame(session, op)
        self._main.variables["_sqldf"] = result
        return result

    def _magic(self, call: Call) -> Value:
        name, line = (self.session.texts.of(call.get(position)) for position in (0, 1))
        if name == "sql" and re.match(r"(?i)(select|with|create|insert|merge|update)\s", line):
            return self._sql(line, "any-sql")
        if name in ("", "sh", "system"):
            hand_over(self.session, "a shell", line, self.libraries.host.written)
        if name == "run":
            self._include(*run_target(line))
        return Unknown()

    def _include(self, target: str, arguments: dict[str, Value]) -> None:
        session = self.session
        code = self.project.notebook(target, self.python.stack[-1].place.file)
        if code is None:
            session.warn(
                "missing-notebook", f"The notebook {target!r} is not among the files, so %run is not followed."
            )
        elif len(self._running) >= MOST_NESTED_FILES or self.python.budget.is_spent:
            self._is_cut_short = True
        elif code.path not in self._running:
            self.python.step(100 + sum(len(cell.text) for cell in code.cells) // 200)
            for name, value in arguments.items():
                self.libraries.host.set(name, value)
            at, steps = session.step_at(), session.steps_dropped
            self._notebook(code, arguments, injects=True)
            if session.is_own and session.steps_dropped > steps:
                self.included.append(Run(code.path, {}, at))

    def _module(self, name: str, level: int) -> Instance | None:
        code = self.project.module(name, level, self.python.stack[-1].place.file)
        if code is None:
            return None
        if code.path not in self._modules and len(self._running) >= MOST_NESTED_FILES:
            self.session.cut_off(
                f"Imports nest over {MOST_NESTED_FILES} files deep, so the innermost are not followed."
            )
            return None
        if code.path not in self._modules:
            scope = Scope({"__name__": name}, self._main.parent)
            scope.variables["__starred__"] = scope.starred
            self._modules[code.path] = Instance(scope.variables)
            self.python.imported.add(code.path)
            self._foreign(code, scope)
        module, (parent, _, last) = self._modules[code.path], name.rpartition(".")
        if parent and (package := self._module(parent, level)):
            package.attributes.setdefault(last, module)
        return module

    def _foreign(self, code: Code, scope: Scope) -> None:
        with self._entered(code, is_own=False):
            for cell in code.cells:
                self._cell(code.path, cell, scope)

    def _entry_points(self, code: Code) -> None:
        """A script may leave it to a scheduler to call its functions. Those that need no arguments are tried."""
        for function in list(self._main.variables.values()):
            if isinstance(function, Function) and function.place.file == code.path and not function.was_called:
                needed = [arg.arg for arg in function.node.args.args if arg.arg not in function.defaults]
                if all("spark" in name for name in needed) and not self._has_run_out:
                    self._guarded(partial(self.python.call, function, Call([])))


@contextmanager
def _deep_stack() -> Iterator[None]:
    """Room for a chain of some hundred methods."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _STACK_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
