"""`lineage-widget lineage`: the business questions as options, with every query as a command beneath."""

from collections.abc import Callable

import click

from lineage_widget.api.operations import Operation
from lineage_widget.api.query_methods import OPERATIONS, QueryMethods
from lineage_widget.cli.settings import Settings
from lineage_widget.cli.usage import option
from lineage_widget.model.errors import LineageError
from lineage_widget.queries.business import find_term
from lineage_widget.queries.impact import Hit
from lineage_widget.queries.rows import Rows

HELP = "Business lineage: --term, --business, --business-360, or any query."


def _term_impact(lineage: QueryMethods, x: str) -> Rows[Hit]:
    return lineage.impact(find_term(lineage._graph, x))


_QUESTIONS = {
    "term": OPERATIONS["impact"]._replace(help="What a term defines, and all that uses it.", method=_term_impact),
    "business": OPERATIONS["business"],
    "business_360": OPERATIONS["business-360"],
}
OPTIONS = [option(f"--{name.replace('_', '-')}", "NAME", operation.help) for name, operation in _QUESTIONS.items()]


def group_action(action_for: Callable[[Operation], Callable[..., None]]) -> Callable[..., None]:
    """The group's own action. With no option and no command, it gives the summary."""

    def ask(settings: Settings, **given: str | None) -> None:
        context = click.get_current_context()
        asked = [(name, x) for name, x in given.items() if x is not None]
        if len(asked) + bool(context.invoked_subcommand) > 1:
            raise LineageError("Choose one of --term, --business, --business-360 and a command.")
        if asked:
            action_for(_QUESTIONS[asked[0][0]])(settings, x=asked[0][1])
        elif not context.invoked_subcommand:
            action_for(OPERATIONS["summary"])(settings)

    return ask
