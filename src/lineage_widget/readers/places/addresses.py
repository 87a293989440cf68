"""An address as its storage knows it, whatever the scheme, and what the parts of a path mean."""

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from lineage_widget.model.partial_text import PLACEHOLDER_PATTERN
from lineage_widget.platforms.databricks.platform import without_dbfs

FILE = "file:"
#: The root, and then each folder. In cloud storage the first is the container. A relative path has the root "".
Address = tuple[str, ...]
AZURE = "azure://"
CLOUDS = (AZURE, "s3://", "gs://")

_ACCOUNT = r"([^/@]+?)\.(?:privatelink\.)?(?:dfs|blob)\.core\.[a-z.]+(?::443)?"
_S3 = r"s3(?:[.-][\w.-]+)?\.amazonaws\.com"
#: How an address may start, and the one way in which that start is compared.
_STARTS = [
    (re.compile(rf"(?:{start})(?=/|$)", re.IGNORECASE), form)
    for start, form in (
        (rf"(?:abfss?|wasbs?|abs|adls|az)://([^/@]+)@{_ACCOUNT}", AZURE + r"\2/\1"),
        (rf"(?:https?|abfss?|abs|adls|azure|az)://{_ACCOUNT}", AZURE + r"\1"),
        (rf"(?:s3[an]?:/|https?://{_S3})", "s3://"),
        (rf"https?://([^/]+)\.{_S3}", r"s3:///\1"),
        (r"(?:gc?s:/|https://storage\.(?:googleapis|cloud\.google)\.com)", "gs://"),
        (r"(?:synfs:|(?:file:)?/+synfs)/+(?:notebook/|nb_resource/)?[^/]+", "synfs://"),  # Then comes the job's id.
        (r"/Volumes/([^/]+)/([^/]+)/([^/]+)", r"@\1.\2.\3"),
    )
]
_ROOT = re.compile(r"[a-z][\w+.-]*://[^/]*|@[^/]*|/|", re.IGNORECASE)
_EXTENSION = re.compile(r"\.[a-z]\w{0,7}$", re.IGNORECASE)
_ALL_FILES = re.compile(r"(?:\*+|part-?\*)(?:\.\*|(?P<extension>(?:\.\w+)*))|_delta_log", re.IGNORECASE)
#: In `table=orders` the key says that the folders hold different things.
_PARTITION = re.compile(
    r"(?!(?:table|entity|dataset|object|topic|stream|collection|source|schema|report)_?(?:name)?=)\w+=.*", re.IGNORECASE
)
_SLICE = re.compile(rf"\w+=.*|(?:{PLACEHOLDER_PATTERN}|[\d_:. t-])+", re.IGNORECASE)


def address_of(node: str) -> Address:
    """The parts of a file's id, in their own letter case.

    >>> address_of("file:wasbs://raw@acme.blob.core.windows.net/a/b.csv")
    ('azure://acme', 'raw', 'a', 'b.csv')
    """
    path = without_dbfs(node).removeprefix(FILE)
    for start, form in _STARTS:
        if found := start.match(path):
            rest = path[found.end() :]
            path = found.expand(form) + (unquote(rest) if path.lower().startswith("http") else rest)
            break
    root = found[0] if (found := _ROOT.match(path)) else ""
    return root, *(part for part in path[len(root) :].split("/") if part not in ("", "."))


def lower(address: Address) -> Address:
    return tuple(part.lower() for part in address)


def inside(node: str, parts: Address) -> str:
    return "/".join((node.rstrip("/"), *parts)) if parts else node


def above(node: str, levels: int) -> str:
    for _ in range(levels):
        node = node.rpartition("/")[0].rstrip("/")
    return node


def is_glob(part: str) -> bool:
    return "*" in part or "?" in part


def has_extension(part: str) -> bool:
    return bool(_EXTENSION.search(part))


def is_slice(part: str) -> bool:
    """Whether a folder holds some of the rows of the one above it: `day=1`, `2026`, `${run_date}`."""
    return bool(_SLICE.fullmatch(part))


def is_named_file(address: Address) -> bool:
    return len(address) > 1 and has_extension(address[-1]) and not is_glob(address[-1])


def is_unknown(part: str) -> bool:
    """Published code often has `<account>` or sqlcmd's `$(account)` where the name was."""
    return any(mark in part for mark in ("<", "{", "$("))


def folder_of(address: Address) -> Address:
    """Without the partitions at its end, and the patterns that take every file.

    >>> folder_of(("/", "lake", "gates", "site=north", "*.json"))
    ('/', 'lake', 'gates')
    """
    size = len(address)
    while size > (1 if address[0].startswith("@") else 2) and (
        _ALL_FILES.fullmatch(address[size - 1]) or _PARTITION.fullmatch(address[size - 1])
    ):
        size -= 1
    return address[:size]


def chosen_extension(address: Address) -> str:
    """The `csv` of `in/*.csv`."""
    found = _ALL_FILES.fullmatch(address[-1])
    return (found["extension"] or "").rpartition(".")[2] if found else ""


def holds(read: Address, written: Address, *, is_recursive: bool = False) -> bool:
    """Whether a read of a folder or pattern takes in what was written. Engines pass over `_x` and most subfolders."""
    for at, part in enumerate(read):
        if at == len(written):  # It is a folder of part files.
            return not is_named_file(written) and folder_of(read) == folder_of(read[:at])
        if part == "**":
            return not has_extension(written[-1]) or fnmatchcase(written[-1], read[-1])
        if part != written[at] and not (is_glob(part) and fnmatchcase(written[at], part)):
            return False
    rest = written[len(read) :]
    if any(part.startswith(("_", ".")) for part in rest):
        return False
    return is_recursive or all(map(is_slice, rest[:-1] if is_named_file(written) else rest))
