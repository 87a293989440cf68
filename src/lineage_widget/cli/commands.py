"""One command for each operation. Nothing heavy is imported until a command runs, so that `--help` is quick."""

import inspect
import json
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any

import typer

from lineage_widget import __version__
from lineage_widget.cli import business, cache, reports, servers
from lineage_widget.cli.output import configure, printable, printable_lines, remark, write
from lineage_widget.cli.settings import Settings, keyword, mention_warnings, with_settings
from lineage_widget.freshness import Status
from lineage_widget.graph.errors import LineageError
from lineage_widget.operations import OPERATIONS, Operation, Parameter
from lineage_widget.queries.diff import Diff, diff
from lineage_widget.rows import Rows, as_data

AsMarkdown = Annotated[bool, typer.Option("--markdown", help="Print Markdown for a pull request.")]


def build_app(arguments: Sequence[str] | None = None) -> typer.Typer:
    """Typer is slow to build commands. With `arguments`, one that they do not name gets only its name and help."""

    def declare(parent: typer.Typer, name: str, help: str | None, command: Callable[[], Callable[..., None]]) -> None:
        is_needed = arguments is None or name in arguments
        parent.command(name, help=help, short_help=help)(command() if is_needed else lambda: None)

    app = typer.Typer(
        help="Table- and column-level lineage of SQL, dbt projects, notebooks, Fabric workspaces and Power BI models."
        " Every command reads --input, by default the current folder.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    version = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    app.callback()(with_settings(_keep_settings, [keyword("version", Annotated[bool, version], False)]))
    group = typer.Typer(help=business.HELP, invoke_without_command=True, rich_markup_mode=None)
    group.callback()(with_settings(business.asking(_answering), business.OPTIONS))
    app.add_typer(group, name="lineage", short_help=business.HELP)
    app.add_typer(cache.app, name="cache")
    for operation in OPERATIONS.values():
        parameters = [_declared(parameter) for parameter in operation.parameters]
        if operation.function is diff:
            parameters.append(keyword("markdown", AsMarkdown, False))
        for parent in (app, group):
            declare(parent, operation.name, operation.help, partial(with_settings, _answering(operation), parameters))
    for command, prints in (
        (reports.export, True),
        (reports.build, True),
        (servers.serve, False),
        (servers.mcp, False),
    ):
        own = [it for it in inspect.signature(command).parameters.values() if it.kind is it.KEYWORD_ONLY]
        declare(app, command.__name__, command.__doc__, partial(with_settings, command, own, json=prints))
    return app


def _keep_settings(context: typer.Context, settings: Settings, version: bool) -> None:
    context.obj = settings


def _answering(operation: Operation) -> Callable[..., None]:
    def answer(_: typer.Context, settings: Settings, markdown: bool = False, **arguments: Any) -> None:
        if markdown and settings.as_json:
            raise LineageError("Choose one of --json and --markdown.")
        graph = settings.load()._graph
        for parameter in operation.parameters:
            if parameter.type == "graph":
                arguments[parameter.name] = settings._replace(inputs=[arguments[parameter.name]]).load()._graph
        result = operation.run(graph, arguments)
        if settings.as_json:
            write(json.dumps(as_data(result), indent=2, default=str) + "\n")
            for note in result.notes if isinstance(result, Rows) else ():
                remark(printable(note))
        elif markdown and isinstance(result, Diff):
            # Windows would write a redirected file in its own code page.
            configure(sys.stdout, encoding="utf-8", errors="backslashreplace")
            write(printable_lines(result.to_markdown()))
        else:
            from lineage_widget.cli.render import render

            write(render(graph, operation.name, arguments, result))
            if operation.name != "warnings":
                mention_warnings(graph)
        if isinstance(result, Status) and result.verdict == "STALE":
            raise typer.Exit(1)

    return answer


def _declared(parameter: Parameter) -> inspect.Parameter:
    metavar = "|".join(parameter.choices) or {"count": "N", "folder": "PATH"}.get(parameter.type)
    if parameter.flag:
        how = typer.Option(parameter.flag, help=parameter.help, metavar=metavar or "TEXT")
    else:
        how = typer.Argument(help=parameter.help, metavar=parameter.name.upper())
    kind: Any = int if parameter.type == "count" else str
    if parameter.required:
        return keyword(parameter.name, Annotated[kind, how])
    return keyword(parameter.name, Annotated[kind | None, how], parameter.default)


def _print_version(asked: bool) -> None:
    if asked:
        write(f"lineage-widget {__version__}\n")
        raise typer.Exit
