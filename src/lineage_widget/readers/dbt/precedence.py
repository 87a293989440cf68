"""Which gives a model's lineage where a manifest lists it: the project's file, or the manifest."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

#: What may hold of one entry in a manifest, and of the file that makes the same model.
Fact = Literal[
    "disabled",  # The manifest has it switched off.
    "removed",  # It came from a YAML file that no longer has it.
    "no_node",  # It makes no node, as a group does.
    "listed_before",  # An earlier manifest gives its lineage.
    "no_file",
    "unchanged",  # The file has the code that dbt saw, and the same variables as far as we can tell.
    "edited",  # The file has other code.
    "other_variables",  # Another project built the manifest, or the user's params steer the model.
    "knows_more",  # dbt's compiled code or its list of parents shows what we could not work out from the file.
    "own_manifest",  # It is the manifest of the file's own project.
    "other_manifest",  # The file's project has another manifest of its own.
]
#: `described` keeps a declaration, but not the steps and edges that came with it.
Fate = Literal["kept", "described", "dropped"]


class Outcome(NamedTuple):
    #: `beside_file` is `described` while the file is kept, and else `dropped`.
    manifest: Fate | Literal["beside_file"]
    #: `newer` also outdates the manifest's tags and the catalog. For a `confirmed` one, dbt says which branches count.
    file: Fate | Literal["newer", "confirmed"] = "kept"


#: The first row whose facts all hold decides.
_PRECEDENCE: tuple[tuple[set[Fact], Outcome], ...] = (
    ({"disabled", "unchanged", "own_manifest"}, Outcome("dropped", "dropped")),
    ({"disabled"}, Outcome("dropped")),
    ({"removed"}, Outcome("dropped")),
    ({"no_node"}, Outcome("kept")),
    ({"listed_before"}, Outcome("described")),
    ({"no_file"}, Outcome("kept")),
    ({"unchanged", "knows_more"}, Outcome("kept", "described")),
    ({"unchanged"}, Outcome("beside_file", "confirmed")),
    ({"other_variables", "other_manifest"}, Outcome("beside_file")),
    ({"other_variables"}, Outcome("beside_file", "newer")),
    ({"edited"}, Outcome("beside_file", "newer")),
    (set(), Outcome("beside_file")),
)


def outcome_for(facts: Mapping[Fact, object]) -> Outcome:
    return next(outcome for needed, outcome in _PRECEDENCE if all(map(facts.get, needed)))
