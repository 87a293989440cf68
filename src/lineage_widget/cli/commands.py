"""One command for each operation. Nothing heavy is imported until a command runs, so that `--help` is quick."""

import json
import sys
from functools import partial
from typing import Any

import click

from lineage_widget import __version__
from lineage_widget.api.operations import Operation, Parameter
from lineage_widget.api.query_methods import OPERATIONS
from lineage_widget.cli.output import configure, printable, printable_lines, remark, write
from lineage_widget.cli.reports import build, export, print_proposal
from lineage_widget.cli.servers import mcp, serve
from lineage_widget.cli.settings import PRINTING_OPTIONS, Settings, mention_warnings, with_settings
from lineage_widget.cli.usage import Argument, Command, Group, flag, option
from lineage_widget.model.errors import LineageError
from lineage_widget.queries.business import find_term
from lineage_widget.queries.diff import Diff
from lineage_widget.queries.explain import Explanation
from lineage_widget.queries.freshness import Status
from lineage_widget.queries.rows import Rows, as_data, gaps_of, own_notes

_HELP = (
    "Table- and column-level lineage of SQL, dbt projects, notebooks, Fabric workspaces and Power BI models."
    " Every command reads --input, by default the current folder."
)
#: The questions that `lineage-widget lineage` takes as options.
_BUSINESS = {
    "term": OPERATIONS["impact"]._replace(
        help="What a term defines, and all that uses it.",
        method=lambda lineage, x: lineage.impact(find_term(lineage._graph, x)),
    ),
    "business": OPERATIONS["business"],
    "business_360": OPERATIONS["business-360"],
}


def build_app() -> click.Group:
    queries = list(map(_query_command, OPERATIONS.values()))
    questions = [option(f"--{name.replace('_', '-')}", "NAME", asked.help) for name, asked in _BUSINESS.items()]
    lineage = Group(
        "lineage",
        "Business lineage: --term, --business, --business-360, or any query.",
        queries,
        callback=with_settings(_answer_business),
        params=[*questions, *PRINTING_OPTIONS],
        invoke_without_command=True,
    )
    clear = Command("clear", "Delete all that is cached.", _clear_cache)
    cache = Group("cache", "Manage the cache that makes a second load fast.", [clear])
    version = flag("--version", "Print the version.", callback=_print_version, is_eager=True, expose_value=False)
    return Group(
        "lineage-widget",
        _HELP,
        [*queries, export, build, serve, mcp, lineage, cache],
        callback=with_settings(lambda _: None),
        params=[version, *PRINTING_OPTIONS],
        context_settings={"help_option_names": ["--help", "-h"]},
    )


def _query_command(operation: Operation) -> Command:
    parameters = list(map(_click_parameter, operation.parameters))
    if operation.name in ("diff", "explain"):
        parameters.append(flag("--markdown", "Print Markdown, as for a pull request."))
    if operation.name == "gaps":
        parameters.append(flag("--fix", "Print the lineage.yml that would close them. No file is written."))
    action = with_settings(partial(_answer, operation))
    return Command(operation.name, operation.help, action, [*parameters, *PRINTING_OPTIONS])


def _answer(
    operation: Operation, settings: Settings, markdown: bool = False, fix: bool = False, **arguments: Any
) -> None:
    from lineage_widget.cli.render import render, told_first

    if (markdown or fix) and settings.as_json:
        raise LineageError(f"Choose one of --json and {'--fix' if fix else '--markdown'}.")
    lineage = settings.load()
    for parameter in operation.parameters:
        if parameter.type == "graph":
            arguments[parameter.name] = settings._replace(inputs=[arguments[parameter.name]]).load()
    if fix:
        print_proposal(settings, lineage, arguments["x"])
        return
    result = operation.method(lineage, **{name: given for name, given in arguments.items() if given is not False})
    if settings.as_json:
        for line in told_first(result):
            remark(printable(line))
        write(json.dumps(as_data(result), indent=2, default=str) + "\n")
        for note in own_notes(result) if isinstance(result, Rows) else ():
            remark(printable(note))
    elif markdown and isinstance(result, Diff | Explanation):
        # Windows would write a redirected file in its own code page.
        configure(sys.stdout, encoding="utf-8", errors="backslashreplace")
        write(printable_lines(result.to_markdown()))
    else:
        write(render(lineage._graph, operation.name, arguments, result))
        if operation.name not in ("warnings", "gaps") and gaps_of(result) is None:
            mention_warnings(lineage._graph)
    if isinstance(result, Status) and result.verdict == "STALE":
        sys.exit(1)


def _answer_business(settings: Settings, **given: str | None) -> None:
    """What `lineage-widget lineage` itself does. With no option and no command, it gives the summary."""
    has_command = bool(click.get_current_context().invoked_subcommand)
    asked = [(name, x) for name, x in given.items() if x is not None]
    if len(asked) + has_command > 1:
        raise LineageError("Choose one of --term, --business, --business-360 and a command.")
    for name, x in asked:
        _answer(_BUSINESS[name], settings, x=x)
    if not asked and not has_command:
        _answer(OPERATIONS["summary"], settings)


def _click_parameter(parameter: Parameter) -> click.Parameter:
    """`x` and each required parameter are given by position, and any other as an option. A folder is always `--dp`."""
    if parameter.name == "x" or (parameter.required and parameter.type != "folder"):
        return Argument(parameter.name, parameter.name.upper(), parameter.help, required=parameter.required)
    if parameter.type == "flag":
        return flag(f"--{parameter.name}", parameter.help)
    metavar = "|".join(parameter.choices) or {"count": "N", "folder": "PATH"}.get(parameter.type, "TEXT")
    absent: dict[str, Any] = {"required": True} if parameter.required else {"default": parameter.default}
    kind = int if parameter.type == "count" else str
    name = "dp" if parameter.type == "folder" else parameter.name.replace("_", "-")
    return option(f"--{name} {parameter.name}", metavar, parameter.help, type=kind, **absent)


def _clear_cache() -> None:
    from lineage_widget.runtime import cache

    write(f"Cleared {cache.clear() / 1e6:.1f} MB from {cache.cache_file().parent}\n")


def _print_version(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        write(f"lineage-widget {__version__}\n")
        context.exit()
