"""Which paths lie on somebody's own machine or in a person's folder, and what stands for them in an export."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Final

#: A drive, or a folder that an operating system keeps. `/mnt`, `/Volumes`, `/dbfs` and the like belong to a platform.
LOCAL_START: Final = (
    r"(?:/?[A-Za-z]:(?!//)|/(?:home|Users|root|tmp|var|private|opt|srv|usr|etc|media|cygdrive|mnt/[c-z]))[/\\]"
)
#: The folders that hold one folder for each person.
HOMES: Final = ("users", "user", "home", "homes", "repos", "settings", "personal")

_PLATFORMS: Final = ("/mnt/", "/Volumes/", "/dbfs/", "/Workspace/", "/lakehouse/")
_SLASH: Final = r"[/\\]+"
_FOLDER: Final = r"[\w.$-]+"
_NAME: Final = r"[^\s/\\'\"`,;:()<>|=*?]+(?:''?\w[^\s/\\'\"`,;:()<>|=*?]*)?"
_ADDRESS: Final = r"[\w.+-]+(?:''?[\w.+-]+)?(?:@|%40)[\w-]+(?:\.[\w-]+)+"
#: What may stand before the homes: the root, a way up, a drive, a share, or a place where a disk is mounted.
_MOUNTS: Final = (
    "",
    r"(?:\.\.?[/\\]+)*\.\.?",
    r"/?[a-z]:",
    rf"(?:{_SLASH}{_FOLDER})*{_SLASH}(?:[a-z]\$?|workspace|code)",
    rf"(?:[/\\]{{2,}}{_FOLDER})?(?:{_SLASH}{_FOLDER})?",
    r"(?:/system)?/volumes/[\w .-]+(?=/(?-i:Users))",
)
_PERSONS: Final = (
    rf"(?:{'|'.join(_MOUNTS)}){_SLASH}(?:users|homes?|repos|documents and settings){_SLASH}",
    r"(?:/dbfs|(?<=hdfs:)//[\w.:-]*)?/user/(?!hive\b)",
    r"//[\w.-]+\.sharepoint\.com/personal/",
    r"~(?=\w[\w.-]*/)",
)
#: Windows and macOS allow spaces in a name. In prose, only a slash or a quote shows where such a name ends.
_PERSON: Final = (
    rf"(?:{'|'.join(_PERSONS)})(?![^\s/\\]*\.(?:csv|tsv|txt|jsonl?|parquet|xlsx?|xml|html?|sql|py|gz|zip)(?![\w/\\]))"
    rf"(?:{_NAME}(?: {_NAME}){{0,3}}(?:[/\\]|(?=['\"`]))|{_NAME}(?<!\.))"
)
#: A path starts after no part of a name, and not inside a web address.
_PERSON_IN_TEXT: Final = re.compile(
    rf"(?:(?<=file://)|(?<=file://localhost)|(?<![\w./\\~-])(?<!\W[a-z]:)(?!(?<=:)//(?![\w.-]+\.sharepoint))"
    rf"|(?<=hdfs:)|(?<=dbfs:)|(?<=file:)(?!//localhost))(?=[/\\.~]|[a-z]:){_PERSON}"
    rf"|(?<=[^/\\][/\\])(?<!:/){_ADDRESS}(?:[/\\]|(?![\w.-]))|(?<![\w./\\+%'-]){_ADDRESS}[/\\](?=\w)(?<!\.net/)",
    re.IGNORECASE,
)
#: `url = '/home/faq'` is about a web page.
_COMPARED: Final = re.compile(r"(?:=|<>|\blike|\bwhen|\bin\s*\((?:\s*'[^']*'\s*,)*)\s*['\"]\Z", re.IGNORECASE)
_WEB_PAGE: Final = re.compile(r"(?:/homes?/[\w%-]+/?|/(?:users?|repos)/[\w%/-]+)['\"]")
_ID: Final = re.compile(r"[a-z_]+:(?:file:(?://(?:localhost)?)?|dbfs:)?(.*)", re.DOTALL)


def persons_folders(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each path to a person's folder in a text.

    >>> text = "FROM '/Workspace/Users/ann@corp.com/in/a.csv' WHERE url = '/home/faq'"
    >>> [text[start:end] for start, end in persons_folders(text)]
    ['/Workspace/Users/ann@corp.com/']
    """
    for found in _PERSON_IN_TEXT.finditer(text):
        start = found.start()
        if not (_WEB_PAGE.match(text, start) and _COMPARED.search(text[max(0, start - 500) : start])):
            yield found.span()


def is_persons_folder(folder: Path) -> bool:
    text = f"{folder.as_posix()}/"
    return any(end == len(text) for _, end in persons_folders(text))


def local_folders(ids: Iterable[str], roots: Sequence[Path] = ()) -> set[str]:
    """The local or personal folder in each of the ids that has one. It ends in a slash unless the id ends with it."""
    local = (root for root in roots if root.parent != root and not root.as_posix().startswith(_PLATFORMS))
    own = tuple(f"{root.as_posix()}/" for root in local)
    folders = set()
    for found in filter(None, map(_ID.fullmatch, ids)):
        path = found[1]
        folder = path[: path.rfind("/") + 1]
        # In quotes, a name with spaces is seen whole.
        persons = dict(persons_folders(f"'{path}'"))
        if len(path) + 1 in persons.values():
            folders.add(path)
        elif 1 in persons or re.match(LOCAL_START, folder) or folder.startswith(own):
            folders.add(folder)
    return folders


def stand_in(folder: str) -> str:
    """A hidden folder's alias. It is the same in every export, so that fragments unite and two folders stay apart.

    >>> stand_in("/home/ann") + "/" == stand_in("/home/ann/") != stand_in("/home/bob/")
    True
    """
    spelt = re.sub(r"[/\\]+", "/", f"{folder}/").encode(errors="replace")
    return f"local-{hashlib.sha256(spelt).hexdigest()[:8]}" + "/" * folder.endswith(("/", "\\"))
