"""The notebook or script in the input that an activity runs."""

import posixpath
import re
from collections.abc import Iterable

from lineage_widget.inputs.file import lacks_suffix
from lineage_widget.model.groups import group_by_key

_SUFFIX = re.compile(r"\.(?:py|ipynb|sql|scala|r)$", re.IGNORECASE)


def _parts(path: str) -> list[str]:
    """Exports and people spell `Bronze to Silver` as `bronze_to_silver` too."""
    return [re.sub(r"[\W_]+", "", part) for part in _SUFFIX.sub("", path).lower().split("/")]


class CodeFiles:
    def __init__(self, paths: Iterable[str]) -> None:
        code = (path for path in paths if _SUFFIX.search(path) or lacks_suffix(posixpath.basename(path)))
        self._by_name = group_by_key((_parts(path)[-1], path) for path in code)

    def find(self, written: str, beside: str) -> str:
        """The file whose path ends most like a workspace's path, and of those the nearest. Empty if that is open."""
        wanted = _parts(written)[::-1]

        def rank(path: str) -> tuple[int, bool, int]:
            is_spelt = _SUFFIX.sub("", posixpath.basename(path)) == _SUFFIX.sub("", posixpath.basename(written))
            shared = len(posixpath.commonprefix([_parts(path)[::-1], wanted]))
            return shared, is_spelt, posixpath.commonprefix([path, beside]).count("/")

        paths = self._by_name.get(wanted[0], []) if wanted[0] else []
        top = max(map(rank, paths), default=None)
        best = [path for path in paths if rank(path) == top]
        # One notebook may be there in two formats, or beside a plain SQL file of its name.
        is_one = len({_SUFFIX.sub("", path) for path in best}) == 1
        return min(best, key=lambda path: path.lower().endswith(".sql")) if is_one else ""
