"""The options that may stand before or after any command, and the graph that they name."""

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from lineage_widget.cli.usage import Command, flag, option
from lineage_widget.inputs.params import as_typed
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.queries.gaps import by_cause
from lineage_widget.queries.rows import count_phrase

if TYPE_CHECKING:
    from lineage_widget.api.lineage import Lineage

OPTIONS = (
    option(
        "--input -i --graph-dir inputs", "PATH", "A file, folder, glob or zip; repeatable. Default: .", multiple=True
    ),
    option("--dialect", "NAME", "The SQL dialect, such as tsql."),
    option("--param params", "NAME=VALUE", "The value of a variable; repeatable.", multiple=True),
    option("--config", "PATH", "A lineage.yml to use."),
    flag("--strict", "Make any warning an error."),
)
#: For a command that prints an answer.
PRINTING_OPTIONS = (*OPTIONS, flag("--json as_json", "Print JSON."))


class Settings(NamedTuple):
    inputs: Sequence[str] = ()
    dialect: str | None = None
    params: Sequence[str] = ()
    config: str | None = None
    strict: bool = False
    as_json: bool = False

    @property
    def paths(self) -> list[str]:
        return list(self.inputs) or ["."]

    def load(self, progress: bool | None = None) -> "Lineage":
        from lineage_widget.api.loading import load

        params = dict(map(_param, self.params))
        return load(
            *self.paths, dialect=self.dialect, params=params, config=self.config, strict=self.strict, progress=progress
        )


def _param(given: str) -> tuple[str, object]:
    name, sign, value = given.partition("=")
    if not (name and sign):
        raise LineageError(f"--param takes NAME=VALUE, not {given!r}.")
    return name, as_typed(value, value == "true") if value in ("true", "false") else value


def with_settings(action: Callable[..., None]) -> Callable[..., None]:
    """A callback that calls `action(settings, **given)`, with the shared options from before and after the command."""

    def callback(**given: Any) -> None:
        context = click.get_current_context()
        merged = (context.obj or Settings())._asdict()
        for name in merged.keys() & given.keys():
            later = given.pop(name)
            merged[name] = merged[name] + later if isinstance(later, tuple) else later or merged[name]
        context.obj = Settings(**merged)
        action(context.obj, **given)

    return callback


def command(*parameters: click.Parameter) -> Callable[[Callable[..., None]], Command]:
    """Make a command of an `action(settings, **given)`, with the function's name and docstring."""
    return lambda action: Command(action.__name__, action.__doc__, with_settings(action), parameters)


def mention_warnings(graph: Graph) -> None:
    if graph.warnings:
        count = count_phrase(len(graph.warnings), "warning")
        gaps = len(by_cause(graph.warnings))
        told = (
            f"{count}, for {count_phrase(gaps, 'gap')}: see `lineage-widget gaps`"
            if gaps
            else f"{count}: see `lineage-widget warnings`"
        )
        print(f"The input gave {told}.", file=sys.stderr)
