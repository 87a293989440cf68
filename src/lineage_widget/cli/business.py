"""`lineage-widget lineage`: the business questions as options, with every query as a command beneath."""

from collections.abc import Callable

import click

from lineage_widget.api.operations import OPERATIONS, Operation
from lineage_widget.cli.settings import Settings
from lineage_widget.cli.usage import option
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.queries.business import find_term
from lineage_widget.queries.impact import Hit, impact
from lineage_widget.queries.rows import Rows

HELP = "Business lineage: --term, --business, --business-360, or any query."


def _term_impact(graph: Graph, name: str) -> Rows[Hit]:
    return impact(graph, find_term(graph, name))


_QUESTIONS = {
    "term": OPERATIONS["impact"]._replace(help="What a term defines, and all that uses it.", function=_term_impact),
    "business": OPERATIONS["business"],
    "business_360": OPERATIONS["business-360"],
}
OPTIONS = [option(f"--{name.replace('_', '-')}", "NAME", one.help) for name, one in _QUESTIONS.items()]


def asking(answering: Callable[[Operation], Callable[..., None]]) -> Callable[..., None]:
    """The group's own action. With no option and no command, it gives the summary."""

    def ask(settings: Settings, **given: str | None) -> None:
        context = click.get_current_context()
        asked = [(name, x) for name, x in given.items() if x is not None]
        if len(asked) + bool(context.invoked_subcommand) > 1:
            raise LineageError("Choose one of --term, --business, --business-360 and a command.")
        if asked:
            answering(_QUESTIONS[asked[0][0]])(settings, x=asked[0][1])
        elif not context.invoked_subcommand:
            answering(OPERATIONS["summary"])(settings)

    return ask
