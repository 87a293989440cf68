"""Why a whole file is skipped."""

from lineage_widget.inputs.sql_suffixes import SHARED_SUFFIXES, SQL_SUFFIXES

#: Code takes about a hundred times its size to read, and data about ten times.
MAX_CODE_BYTES, MAX_DATA_BYTES = 64 << 20, 2 << 30
_CODE = (
    *SQL_SUFFIXES,
    *SHARED_SUFFIXES,
    ".py",
    ".scala",
    ".yml",
    ".yaml",
    ".dql",
    ".pq",
    ".tmdl",
    ".md",
    ".j2",
    ".jinja",
    ".jinja2",
)


class Unreadable(Exception):
    """A whole file cannot be read. It becomes one warning."""

    def __init__(self, code: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.line = line


def check_size(path: str, size: int) -> None:
    if size > MAX_CODE_BYTES and size > (most := MAX_CODE_BYTES if path.lower().endswith(_CODE) else MAX_DATA_BYTES):
        raise Unreadable("file-too-large", f"The file is over {most >> 20:,} MB, and was skipped.")
