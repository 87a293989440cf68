"""The options that may stand before or after any command, and the graph that they name."""

import inspect
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from lineage_widget.graph.errors import LineageError
from lineage_widget.graph.graph import Graph
from lineage_widget.rows import counted

if TYPE_CHECKING:
    from lineage_widget.lineage import Lineage

Inputs = Annotated[
    list[str] | None,
    typer.Option(
        "--input", "-i", "--graph-dir", metavar="PATH", help="A file, folder, glob or zip; repeatable. Default: ."
    ),
]
Dialect = Annotated[str | None, typer.Option("--dialect", metavar="NAME", help="The SQL dialect, such as tsql.")]
Params = Annotated[
    list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="The value of a variable; repeatable.")
]
Config = Annotated[str | None, typer.Option("--config", metavar="PATH", help="A lineage.yml to use.")]
Strict = Annotated[bool, typer.Option("--strict", help="Make any warning an error.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


class Settings(NamedTuple):
    inputs: Inputs = None
    dialect: Dialect = None
    params: Params = None
    config: Config = None
    strict: Strict = False
    as_json: AsJson = False

    @property
    def paths(self) -> list[str]:
        return self.inputs or ["."]

    def then(self, later: "Settings") -> "Settings":
        return Settings(
            (self.inputs or []) + (later.inputs or []),
            later.dialect or self.dialect,
            (self.params or []) + (later.params or []),
            later.config or self.config,
            later.strict or self.strict,
            later.as_json or self.as_json,
        )

    def load(self, progress: bool | None = None) -> "Lineage":
        from lineage_widget.loading import load

        params = dict(map(_param, self.params or ()))
        return load(
            *self.paths, dialect=self.dialect, params=params, config=self.config, strict=self.strict, progress=progress
        )


def _param(given: str) -> tuple[str, str | bool]:
    name, sign, value = given.partition("=")
    if not (name and sign):
        raise LineageError(f"--param takes NAME=VALUE, not {given!r}.")
    return name, {"true": True, "false": False}.get(value, value)


def with_settings(
    action: Callable[..., None], parameters: Sequence[inspect.Parameter], json: bool = True
) -> Callable[..., None]:
    """A command that takes the parameters and the shared options, and calls `action(context, settings, **given)`."""

    names = [name for name in Settings._fields if json or name != "as_json"]

    def command(context: typer.Context, **given: Any) -> None:
        settings = Settings(**{name: given.pop(name) for name in names})
        action(context, (context.obj or Settings()).then(settings), **given)

    shared = [keyword(name, Settings.__annotations__[name], Settings._field_defaults[name]) for name in names]
    every = [keyword("context", typer.Context), *parameters, *shared]
    command.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in every}
    return command


def keyword(name: str, annotation: object, default: object = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def mention_warnings(graph: Graph) -> None:
    if graph.warnings:
        count = counted(len(graph.warnings), "warning")
        print(f"The input gave {count}: see `lineage-widget warnings`.", file=sys.stderr)
