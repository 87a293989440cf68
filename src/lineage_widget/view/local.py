"""Which paths lie on somebody's own machine, and what stands for their folders in an export."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Final

#: A drive, or a folder that an operating system keeps. `/mnt`, `/Volumes`, `/dbfs` and the like belong to a platform.
LOCAL_START: Final = (
    r"(?:/?[A-Za-z]:(?!//)|/(?:home|Users|root|tmp|var|private|opt|srv|usr|etc|media|cygdrive|mnt/[c-z]))[/\\]"
)
_ID = re.compile(r"file:(?:file:(?://(?:localhost)?)?)?(.*/)[^/]*", re.DOTALL)


def local_folders(ids: Iterable[str], roots: Sequence[Path] = ()) -> dict[str, str]:
    """The local folder in each of the ids that has one, with its stand-in. Both end in a slash."""
    own = tuple(f"{root.as_posix()}/" for root in roots if root.parent != root and not _is_platform(root))
    folders = (found[1] for node in ids if node.startswith("file:") and (found := _ID.fullmatch(node)))
    return {it: stand_in(it) for it in folders if re.match(LOCAL_START, it) or it.startswith(own)}


def stand_in(folder: str) -> str:
    """The same for one folder in every export, so that fragments still unite and two folders stay apart.

    >>> stand_in("/home/ann/") == stand_in("/home/ann/") != stand_in("/home/bob/")
    True
    """
    spelt = re.sub(r"[/\\]+", "/", folder).encode(errors="replace")
    return f"local-{hashlib.sha256(spelt).hexdigest()[:8]}/"


def _is_platform(root: Path) -> bool:
    return root.as_posix().startswith(("/mnt/", "/Volumes/", "/dbfs/", "/Workspace/", "/lakehouse/"))
