"""One run of a notebook as a library's model sees it, and the base class of those models."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

from lineage_widget.languages.python.interpreter import Interpreter
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Instance, Model, Native, Unknown, Value
from lineage_widget.libraries.core.catalog import Catalog
from lineage_widget.libraries.core.collected import CollectedValues
from lineage_widget.libraries.core.control_rows import ControlRows
from lineage_widget.libraries.core.gallery import Gallery
from lineage_widget.libraries.core.host import Host
from lineage_widget.libraries.core.known_columns import KnownColumns
from lineage_widget.libraries.core.models import Models
from lineage_widget.libraries.core.setup import ProjectFiles, Setup
from lineage_widget.libraries.core.sql import SqlRunner
from lineage_widget.libraries.core.steps import Steps
from lineage_widget.libraries.core.terms import Traces
from lineage_widget.model.names import Name
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.unit import UnitBuilder


class Session:
    """Each part uses only those that are made before it."""

    def __init__(
        self, python: Interpreter, builder: UnitBuilder, notebook: Name, own: str, project: ProjectFiles, setup: Setup
    ) -> None:
        self.python = python
        self.builder = builder
        self.setup = setup
        self.texts = python.state.texts
        self.limits = python.state.limits
        self.operations = python.state.operations
        self.steps = Steps(python.state, builder, notebook, own)
        self.columns = KnownColumns(builder, self.limits)
        self.collected = CollectedValues(self.steps, self.columns)
        self.control = ControlRows(project.sql_files.file, builder, self.texts, setup.control_tables, setup.choice)
        self.catalog = Catalog(self.steps, setup, project.sql_files)
        self.sql = SqlRunner(self.catalog, self.collected)
        self.traces = Traces()
        self.models = Models(self.steps, self.columns)
        self.gallery = Gallery(self.catalog)
        self.host = Host(self.sql, project)
        #: The texts that the code has assigned to the fields of objects that are not modelled.
        self.assigned: dict[Unknown, tuple[str, ...]] = {}

    def invoke(self, function: Value, *args: Value) -> Value:
        return self.python.calls.call(function, Call([*args]))

    def call_library(self, path: str, *args: Value) -> Value:
        """Call another library's function as the user's code would, so that neither model imports the other."""
        return self.invoke(Unknown(path=path), *args)

    def checkpoint(self) -> Callable[[], None]:
        """A function that takes back all that code does to the run from here on. Its operators stay, unused."""
        context, report, libraries = self.catalog.context, self.host.report, self.python.state.libraries
        views, unread, deferred, shown = (
            libraries.save(),
            {**context.unread},
            [*self.catalog.deferred],
            deepcopy(report),
        )
        parts = [self.steps.checkpoint(), self.models.checkpoint(), self.gallery.checkpoint()]

        def undo() -> None:
            for undo_part in parts:
                undo_part()
            libraries.restore(views)
            context.unread.clear()
            context.unread.update(unread)
            self.catalog.deferred = deferred
            vars(report).update(vars(shown))

        return undo

    def frame(self, op: int | None, case_sensitive: bool = False) -> Frame:
        """The frame builder for an operator's rows. None stands for rows of which nothing is known."""
        return Frame(self.builder.plan, self.steps.gap(()) if op is None else op, case_sensitive)

    def read_file(self, path: Value) -> int:
        """Read a file of which the notebook counts as a reader only if the content goes on to a table or file."""
        return self.steps.read(self.catalog.file(path), counts=False)

    def file_writer(self, ops: tuple[int, ...]) -> Native:
        """A method that saves rows without columns under the path that it is given, as an archive's `extractall`."""
        steps, file, why = self.steps, self.catalog.file, "Files are written that show no columns"
        return Native(lambda call: steps.write("save", steps.gap(ops, why), file(call.get(0, "path", default="."))))


class LibraryObject(Model):
    """An object of a library whose methods act on the run."""

    session: Session


class LibraryModel:
    """What a library does. One is made for each run that uses it. `NOT_MODELLED` leaves a question to the next."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def call(self, path: str, name: str, call: Call) -> Value:
        """The result of the function with this qualified name, whose last part is `name`."""
        return NOT_MODELLED

    def value(self, path: str) -> Value:
        """The object with this qualified name, such as `os.environ`."""
        return NOT_MODELLED

    def guess_member(self, owner: Unknown, name: str) -> Value:
        """An attribute of a value of unknown type, where the name shows that the value is this library's."""
        return NOT_MODELLED

    def adopt(self, instance: Instance, base: str, call: Call) -> None:
        """Told of each new object of a class that derives from this library's class `base`."""

    def exports(self, module: str, name: str) -> bool | None:
        """Whether `from module import *` defines the name. None where only a call of it will show."""
        return False


class ComputingModel(LibraryModel, ABC):
    """A model that works out its results with the standard library's own functions."""

    def call(self, path: str, name: str, call: Call) -> Value:
        with suppress(TypeError, ValueError, LookupError, ArithmeticError, RecursionError, re.error):
            return self.compute(path, name, call, call.args)
        return NOT_MODELLED

    @abstractmethod
    def compute(self, path: str, name: str, call: Call, args: list[Any]) -> Value:
        """`args` may go to the real function unchecked: where that rejects them, the call is not modelled."""
