"""Globs, the path patterns of `lineage.yml` and ignore rules, all matched by pathspec. Paths have forward slashes."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import product

GITIGNORE = ".gitignore"
#: No file has this name. pathspec's releases differ on whether a pattern that fits a folder also fits what is in it.
#: With this name after the path, `pattern/\0` means the entry alone, and `pattern/**` its contents too, in all of them.
_END = "\0"
_STARS_IN_NAME = re.compile(r"(?<=[^/*])\*\*+|\*\*+(?=[^/*])")
#: Each `**` inside a name doubles the lines to match.
_MOST_STARS_IN_NAMES = 4


def glob_fits(pattern: str, path: str) -> bool:
    """Whether a glob fits the whole path, in any letter case. `*` stays within one name, and `**/` crosses folders.

    >>> [glob_fits(glob, "jobs/daily/Load.yml") for glob in ("jobs/*.yml", "jobs/**/*.yml", "*/*/[k-m]*")]
    [False, True, True]
    """
    return _entry_matcher(pattern.lower().replace("\\", "\\\\"))(path.lower())


def path_fits(pattern: str, path: str) -> bool:
    """Whether a pattern of `lineage.yml` fits the file or a folder above it, in any letter case.

    It does so at any depth unless it starts with `/` or `./`. Brackets stand for themselves, and `\\` for `/`.

    >>> path_fits("marts/", "models/marts/orders.sql"), path_fits("/marts/", "models/marts/orders.sql")
    (True, False)
    """
    return _path_matcher(pattern)(path.lower())


def is_ignored(ignore_file: str, path: str) -> bool:
    """Whether the text of a file such as `.dbtignore` ignores a path, given from that file's folder.

    The last line that fits the path or a folder above it decides. Unlike in git, `!` reaches into an ignored folder.

    >>> [is_ignored("old/\\n!m_[0-9].sql", path) for path in ("old/m_1.sql", "old/m_x.sql")]
    [False, True]
    """
    entries = [path, *(path[: slash.end()] for slash in re.finditer("/", path))]
    return next((rule.ignores for rule in reversed(parse_rules(ignore_file)) if any(map(rule.fits, entries))), False)


class IgnoreRule:
    """One line of a `.gitignore`. As in git, it decides for the entries that it names, and not for what they hold.

    Paths start at the repository's top, and a folder's ends with `/`.
    """

    def __init__(self, file: str, line: int, text: str, folder: str) -> None:
        self.file, self.line, self.text, self.folder = file, line, text, folder
        self.ignores = not text.startswith("!")
        self._pattern = text.removeprefix("!").removesuffix("/")
        #: Most lines can be passed over for lack of this text, which spares compiling them.
        self._literal = max(re.split(r"\[.*\]|[*?\\/]", self._pattern), key=len)

    def fits(self, path: str) -> bool:
        if self._literal not in path or (self.text.endswith("/") and not path.endswith("/")):
            return False
        return self._matcher(path[len(self.folder) :])

    def covers(self, folder: str) -> bool:
        """Whether the rule ignores whatever stands in the folder, as `build/*` does."""
        return self.ignores and self.fits(f"{folder}{_END}~")

    @cached_property
    def _matcher(self) -> Callable[[str], bool]:
        return _entry_matcher(self._pattern if "/" in self._pattern else f"**/{self._pattern}")


@lru_cache(maxsize=64)
def parse_rules(text: str, file: str = "", folder: str = "") -> Sequence[IgnoreRule]:
    """The rules of the ignore file `file`, which stands in `folder`. A space at a line's end needs a backslash."""
    lines = enumerate(re.sub(r"(?m)(?:(?<=\\ )|(?<![\\ ])) +$", "", text).split("\n"), 1)
    return [IgnoreRule(file, at, line, folder) for at, line in lines if line.strip("!/") and not line.startswith("#")]


def ignoring_rule(rules: Sequence[IgnoreRule], path: str) -> IgnoreRule | None:
    """The rule that ignores an entry. The last that fits decides, and those of deeper folders come last."""
    rule = next((rule for rule in reversed(rules) if rule.fits(path)), None)
    return rule if rule and rule.ignores else None


@lru_cache(maxsize=1024)
def _path_matcher(pattern: str) -> Callable[[str], bool]:
    pattern = pattern.lower().replace("\\", "/").replace("[", "\\[")
    start = "/" if pattern.startswith(("/", "./")) else "**/"
    first, *rest = _STARS_IN_NAME.split(pattern.removeprefix("./").strip("/") or "*", _MOST_STARS_IN_NAMES)
    # To git, the stars of `models/**.sql` are a plain `*`. Here they cross folders, which takes a second line.
    spellings = product(*((f"*{piece}", f"*/**/*{piece}") for piece in rest))
    return _compile([f"{start}{first}{''.join(spelling)}/**" for spelling in spellings])


@lru_cache(maxsize=1024)
def _entry_matcher(pattern: str) -> Callable[[str], bool]:
    contents = "/*" if pattern.endswith("/**") else ""
    return _compile([f"/{pattern.removeprefix('/')}{contents}/{_END}"])


def _compile(lines: list[str]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # `re` warns of `[[]`, which is how a glob escapes `[`.
            spec = GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):  # To git, a broken pattern fits nothing.
        return lambda path: False
    return lambda path: spec.match_file(f"{path.rstrip('/')}/{_END}")
