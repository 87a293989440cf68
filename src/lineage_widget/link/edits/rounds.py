"""The edits of all configs and calls, in the order in which they take effect."""

from collections.abc import Set
from typing import NamedTuple

from lineage_widget.inputs.edits import Edits
from lineage_widget.link.inputs import Inputs, nearest_first
from lineage_widget.link.rules import Rules

WARNING_CODE = "unused-edit"


class Round(NamedTuple):
    edits: Edits
    #: Whether an edit that does not fit gives a warning.
    warns: bool
    #: The nodes that a subfolder's edits may name. None stands for all.
    nodes: Set[str] | None = None


def edit_rounds(inputs: Inputs, rules: Rules) -> list[Round]:
    """The edits, weakest first, so that later ones win: the configs', the subfolders', then calls to `edit`."""
    warns = WARNING_CODE not in rules.silenced(())
    rounds = [Round(config.edits, warns) for config in reversed(inputs.configs) if config.edits]
    for scope in reversed(nearest_first(inputs.scopes)):
        if edits := scope.config.edits:
            rounds.append(Round(edits, WARNING_CODE not in rules.silenced(scope.chain()), rules.members.of(scope)))
    return [*rounds, *(Round(edits, warns) for edits in inputs.edits)]
