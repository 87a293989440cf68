"""Which project an export is of, at which commit, and when it was made."""

import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from lineage_widget.diagram.local import is_persons_folder
from lineage_widget.export.export import Export
from lineage_widget.runtime.git import head_commit


class Stamp(NamedTuple):
    #: The name of the folder or fragment that was loaded, never its path. Empty for text, and for a person's folder.
    project: str
    commit: str | None
    date: str

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.project, self.commit and f"commit {self.commit}", self.date]))


def stamp_of(export: Export) -> Stamp:
    root = next(iter(export.roots), None)
    project = root.name if root and not is_persons_folder(root) else ""
    if len(export.fragments) == 1:
        project = PurePosixPath(export.fragments[0].file).stem.removesuffix("-graph")
    # Fragments describe the commit that they were made at, wherever they lie now.
    commits = {own.commit for own in export.fragments} or {head_commit(root) if root else None}
    return Stamp(project, commits.pop() if len(commits) == 1 else None, datetime.date.today().isoformat())
