"""Find the folders of a local machine and of persons, and put a stand-in for each in all that an export holds."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Final, TypeVar

import msgspec
from msgspec.structs import replace

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Node

T = TypeVar("T")

#: A drive, or a folder that an operating system keeps. `/mnt`, `/Volumes`, `/dbfs` and the like belong to a platform.
_LOCAL_START: Final = (
    r"(?:/?[A-Za-z]:(?!//)|/(?:home|Users|root|tmp|var|private|opt|srv|usr|etc|media|cygdrive|mnt/[c-z]))[/\\]"
)
#: The folders that hold one folder for each person.
_HOMES: Final = ("users", "user", "home", "homes", "repos", "settings", "personal")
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
_APART: Final = r"(?<![\w./\\:-])"
_BEGINS: Final = f"(?:(?<=[a-z]{{2}}:)(?!//[^/])|(?<=file:)|(?<=file://)|(?<=file://localhost)|{_APART})"
#: Text may hold a web address's path too, so here a path has a drive, or a folder of its own and a file's suffix.
_IN_TEXT: Final = (
    rf"(?<=['\"`])(?=[A-Za-z]:){_LOCAL_START}(?:[^'\"`\n]*[/\\])?"
    rf"|(?<=['\"`]){_LOCAL_START}[^'\"`\n]*[/\\](?=[^'\"`\n/\\]*\.\w)"
    rf"|{_BEGINS}(?=[A-Za-z]:){_LOCAL_START}[^\s'\"`]*[/\\]"
    rf"|{_BEGINS}{_LOCAL_START}[^\s'\"`]*[/\\](?=[^\s'\"`/\\]*\.\w)"
)
_AFTER_HOMES: Final = f"(?i:{'|'.join(f'(?<={name}.)' for name in _HOMES)})"
#: In JSON: a slash that follows no name, as at the start of every absolute path, or a folder of homes or of a person.
_HINT: Final = re.compile(
    (
        r"/(?<![\w)\]]/)[^ ]|:\\\\|\\n/|~\w|@[\w.-]+[/\\]|/[\w.+'-]+[@%]"
        rf"|/{_AFTER_HOMES}|\\{_AFTER_HOMES}"  # `re` skips ahead only if each branch starts with a plain character.
    ).encode()
)


class LocalPaths:
    """A folder that the input was read from is left out, and any other local or personal one gets its stand-in."""

    def __init__(self, ids: Iterable[str], roots: Sequence[Path] = ()) -> None:
        personal = list(filter(is_persons_folder, roots))
        self._is_personal = bool(personal)
        self._known = _any_of(_BEGINS, _local_folders(ids, roots))
        self._roots = _any_of(_APART, (f"{root.as_posix()}/" for root in roots if root.parent != root))
        # Namesake files from several inputs are told apart by the names of the folders that were loaded.
        self._loaded = _any_of(_BEGINS, (f"{root.name}/" for root in personal))
        #: Each folder that was hidden so far, as it was spelt, with its stand-in.
        self.hidden: dict[str, str] = {}

    def graph(self, graph: Graph) -> Graph:
        parts: Any = graph.edges, graph.bound_steps, graph.warnings, graph.sources
        return Graph(map(self._node, graph.nodes.values()), *(map(self.record, part) for part in parts))

    def record(self, record: T) -> T:
        data = msgspec.json.encode(record, enc_hook=_plain)
        # Nearly all records hold no path, and a search of their bytes is quicker than a walk.
        return self._hide_paths(record) if self._is_personal or _HINT.search(data) else record

    def text(self, text: str) -> str:
        if "/" not in text and "\\" not in text:
            return text
        known = {found.start(): found.end() for found in self._known.finditer(text)}
        roots = {found.start(): found.end() for found in self._roots.finditer(text) if found.start() not in known}
        spans = [*known.items(), *roots.items(), *(found.span() for found in self._loaded.finditer(text))]
        spans += (found.span() for found in re.finditer(_IN_TEXT, text) if found.start() not in roots)
        # After an id that is a person's folder, a dot starts the name of a column.
        whole = [range(start, end) for start, end in known.items() if text[end - 1] not in "/\\"]
        spans += (span for span in _persons_folders(text) if not any(span[0] in id_span for id_span in whole))
        pieces, done = [], 0
        # Of those that start together the longest counts, or `C:/` would leave `Users/ann/` standing.
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if end > done:
                folder = text[max(start, done) : end]
                is_root = roots.get(start) == end
                pieces += [text[done:start], "" if is_root else self.hidden.setdefault(folder, _stand_in(folder))]
                done = end
        return "".join([*pieces, text[done:]])

    def _node(self, node: Node) -> Node:
        """A node that is a person's folder is named for it."""
        hidden = self.record(node)
        is_folder = node.id.endswith(node.name) and not hidden.id.endswith(hidden.name)
        return replace(hidden, name=re.split("[:/]", hidden.id)[-1]) if is_folder else hidden

    def _hide_paths(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, msgspec.Struct):
            return replace(value, **self._hide_paths(msgspec.structs.asdict(value)))
        if isinstance(value, dict):
            return {self._hide_paths(key): self._hide_paths(item) for key, item in value.items()}
        if isinstance(value, Sequence) and not isinstance(value, bytes):
            items = map(self._hide_paths, value)
            return list(items) if isinstance(value, list) else tuple(items)
        return value


def stand_ins(ids: Iterable[str], records: Iterable[object]) -> dict[str, str]:
    """Each folder that an export would hide in these records, for a browser to do the same."""
    paths = LocalPaths(ids)
    for record in records:
        paths.record(record)
    return paths.hidden


def _plain(value: object) -> object:
    return tuple(value) if isinstance(value, Sequence) else str(value)


def _any_of(start: str, folders: Iterable[str]) -> re.Pattern[str]:
    """A pattern for the folders where they follow `start`: longest first, and with either kind of slash."""
    spelt = (
        re.escape(folder).replace("/", r"[/\\]+") + ("" if folder.endswith("/") else r"(?![\w@-]|[\w.@-]*[/\\])")
        for folder in sorted(folders, key=len, reverse=True)
    )
    return re.compile(f"{start}(?:{'|'.join(spelt) or '(?!)'})")


def _persons_folders(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each path to a person's folder in a text.

    >>> text = "FROM '/Workspace/Users/ann@corp.com/in/a.csv' WHERE url = '/home/faq'"
    >>> [text[start:end] for start, end in _persons_folders(text)]
    ['/Workspace/Users/ann@corp.com/']
    """
    for found in _PERSON_IN_TEXT.finditer(text):
        start = found.start()
        if not (_WEB_PAGE.match(text, start) and _COMPARED.search(text[max(0, start - 500) : start])):
            yield found.span()


def is_persons_folder(folder: Path) -> bool:
    text = f"{folder.as_posix()}/"
    return any(end == len(text) for _, end in _persons_folders(text))


def _local_folders(ids: Iterable[str], roots: Sequence[Path] = ()) -> set[str]:
    """The local or personal folder in each of the ids that has one. It ends in a slash unless the id ends with it."""
    local = (root for root in roots if root.parent != root and not root.as_posix().startswith(_PLATFORMS))
    own = tuple(f"{root.as_posix()}/" for root in local)
    folders = set()
    for found in filter(None, map(_ID.fullmatch, ids)):
        path = found[1]
        folder = path[: path.rfind("/") + 1]
        # In quotes, a name with spaces is seen whole.
        persons = dict(_persons_folders(f"'{path}'"))
        if len(path) + 1 in persons.values():
            folders.add(path)
        elif 1 in persons or re.match(_LOCAL_START, folder) or folder.startswith(own):
            folders.add(folder)
    return folders


def _stand_in(folder: str) -> str:
    """A hidden folder's alias. It is the same in every export, so that fragments unite and two folders stay apart.

    >>> _stand_in("/home/ann") + "/" == _stand_in("/home/ann/") != _stand_in("/home/bob/")
    True
    """
    spelt = re.sub(r"[/\\]+", "/", f"{folder}/").encode(errors="replace")
    return f"local-{hashlib.sha256(spelt).hexdigest()[:8]}" + "/" * folder.endswith(("/", "\\"))
