"""What one run of a notebook is given from outside, and what it hands on to the notebooks that it starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from lineage_widget.model.spans import SourceSpan

#: In front of a table of another system, so that no default lakehouse claims it. The reader takes it off again.
OUTSIDE = "outside:"


@dataclass(frozen=True)
class Setup:
    #: The user's, which beat everything else.
    params: Mapping[str, Any] = field(default_factory=dict)
    #: From a caller, a job or a pipeline: widgets, parameter cells and Spark settings.
    arguments: Mapping[str, Any] = field(default_factory=dict)
    catalog: str = ""
    schema: str = ""
    #: The name of the default lakehouse.
    lakehouse: str = ""
    dialect: str = "databricks"
    masks: tuple[str, ...] = ()
    #: The values that widgets had when the notebook was saved, by lower-cased name.
    widgets: Mapping[str, Any] = field(default_factory=dict)


class Run(NamedTuple):
    """One notebook starts another."""

    path: str
    arguments: dict[str, Any]
    at: SourceSpan


class _Notebook(Protocol):
    @property
    def path(self) -> str: ...


class Project(Protocol):
    """The files around a notebook. `beside` is the path of the code that asks."""

    def notebook(self, name: str, beside: str) -> _Notebook | None: ...

    def files(self, pattern: str, beside: str) -> Sequence[str]:
        """The paths that a path or pattern in the code most likely means."""

    def text(self, path: str) -> str | None: ...

    def variables(self, library: str) -> Mapping[str, Any]:
        """The values in a variable library."""
