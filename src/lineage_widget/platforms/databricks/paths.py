"""One id for each file, however Databricks code spells its path."""

import re

_DBFS = re.compile(r"^file:(?:dbfs:/+|(?:file:)?/+dbfs/|(?=mnt/))", re.IGNORECASE)


def without_dbfs(node: str) -> str:
    """The id without the prefixes by which Spark and local code reach the same file in DBFS.

    >>> without_dbfs("file:dbfs:/mnt/a"), without_dbfs("file:/dbfs/mnt/a")
    ('file:/mnt/a', 'file:/mnt/a')
    """
    return _DBFS.sub("file:/", node)
