"""Give different ids to the models and sources that several projects call by one name.

Two sources are different where their relations are, and then go by those. Two projects' own models always are, and take
their project's name in front.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from lineage_widget.model.names import is_table
from lineage_widget.readers.dbt.notes import Note


class Namesakes:
    """`makers` has the name and note of each model, seed and source that no manifest has given a relation."""

    def __init__(self, makers: Iterable[tuple[str, Note]]) -> None:
        by_name: dict[str, list[Note]] = defaultdict(list)
        for name, note in makers:
            if note.project and not note.is_left_out and is_table(name):
                by_name[name].append(note)
        #: For each name that is split, the ids that it has, each with a note from a project that means that one.
        self.ids: dict[str, list[tuple[Note, str]]] = {}
        for name, notes in by_name.items():
            if len(notes) > 1 and (found := _sources(notes) if notes[0].relation else _models(name, notes)):
                self.ids[name] = found

    def meant(self, name: str, note: Note) -> str:
        """The id that a name has in the file of this note. `ref('other', 'orders')` names the project itself."""
        found = self.ids.get(name, ())
        if package := note.packages.get(name):
            return next((node for own, node in found if own.package == package), name)
        own_project = [(own, node) for own, node in found if (own.project, own.root) == (note.project, note.root)]
        own_package = [(own, node) for own, node in own_project if own.package == note.package]
        # A package's model that is loaded as a project too.
        elsewhere = [(own, node) for own, node in found if own.package == note.package]
        return next((node for _, node in (*own_package, *own_project, *elsewhere)), name)


def _sources(notes: Sequence[Note]) -> list[tuple[Note, str]]:
    """`raw.people` beside `hr.raw.people` shows no difference, since it only lacks its database."""
    notes = [note for note in notes if note.relation]
    pairs = combinations(sorted({note.relation for note in notes}, key=len), 2)
    is_split = any(not f".{longer}".endswith(f".{shorter}") for shorter, longer in pairs)
    has_projects = len({(note.project, note.root) for note in notes}) > 1  # In one, a source overrides its package's.
    if not (is_split and has_projects):
        return []
    own = {(note.project, note.root): note.relation for note in notes if not note.is_installed}
    return [(note, own.get((note.project, note.root), note.relation)) for note in notes]


def _models(name: str, notes: Sequence[Note]) -> list[tuple[Note, str]]:
    own = {(note.project, note.root): note for note in notes if not note.is_installed}
    if len(own) < 2:
        return []
    is_named = len({project for project, _ in own}) == len(own)
    labels = {key: key[0] if is_named else key[1].strip("./").replace(".", "_") or key[0] for key in own}
    found = [(note, f"{labels[key].lower()}.{name}") for key, note in own.items()]
    installed = (note for note in notes if note.is_installed)
    return found + [(note, node) for note in installed for maker, node in found if maker.package == note.package]
