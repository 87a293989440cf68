"""The lines of `.gitignore` files. Paths start at the repository's top, and a folder's ends with `/`."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

FILE_NAME = ".gitignore"
#: No file has this name.
_NO_NAME = "\0"


class IgnoreRule:
    """One line. It decides for the entries that it names, and not for what they hold, as in git."""

    def __init__(self, file: str, line: int, text: str, folder: str) -> None:
        self.file, self.line, self.text, self.folder = file, line, text, folder
        self.ignores = not text.startswith("!")
        self._pattern = text.removeprefix("!").removesuffix("/")
        #: Most lines can be passed over for lack of this, which spares compiling them.
        self._literal = max(re.split(r"\[.*\]|[*?\\/]", self._pattern), key=len)

    def fits(self, path: str) -> bool:
        if self._literal not in path or (self.text.endswith("/") and not path.endswith("/")):
            return False
        return bool(self._spec and self._spec.match_file(f"{path[len(self.folder) :].rstrip('/')}/{_NO_NAME}"))

    def covers(self, folder: str) -> bool:
        """Whether it ignores whatever stands in the folder, as `build/*` does."""
        return self.ignores and self.fits(f"{folder}{_NO_NAME}~")

    @cached_property
    def _spec(self) -> "GitIgnoreSpec | None":
        """pathspec also fits what a folder holds. A mark after both pattern and path ties it to the entry itself."""
        from pathspec import GitIgnoreSpec

        start = "/" if "/" in self._pattern else "**/"
        every = "/*" if self._pattern.endswith("/**") else ""
        try:
            return GitIgnoreSpec.from_lines([f"{start}{self._pattern.removeprefix('/')}{every}/{_NO_NAME}"])
        except (ValueError, re.error):  # To git, a broken pattern fits nothing.
            return None


def rules_in(text: str, file: str, folder: str) -> Iterator[IgnoreRule]:
    for number, line in enumerate(text.split("\n"), 1):
        line = line.rstrip(" ") + " " * (line.endswith(" ") and line.rstrip(" ").endswith("\\"))
        if line.strip("!/") and not line.startswith("#"):
            yield IgnoreRule(file, number, line, folder)


def ignoring(rules: Sequence[IgnoreRule], path: str) -> IgnoreRule | None:
    """The last rule that fits decides, and those of deeper folders come last."""
    rule = next((rule for rule in reversed(rules) if rule.fits(path)), None)
    return rule if rule and rule.ignores else None
