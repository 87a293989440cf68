"""One id for each file, however Databricks code spells its path."""

import re
from collections.abc import Mapping

_DBFS = re.compile(r"^file:(?:dbfs:/+|(?:file:)?/+dbfs/|(?=mnt/))", re.IGNORECASE)


def without_dbfs(node: str) -> str:
    """
    >>> without_dbfs("file:dbfs:/mnt/a"), without_dbfs("file:/dbfs/mnt/a")
    ('file:/mnt/a', 'file:/mnt/a')
    """
    return _DBFS.sub("file:/", node)


def behind_mount(node: str, mounts: Mapping[str, str]) -> str:
    """The file's id in the storage that a mount point leads to. `mounts` maps ids to ids.

    >>> behind_mount("file:/mnt/raw/a.csv", {"file:/mnt/raw": "file:s3://bucket/in"})
    'file:s3://bucket/in/a.csv'
    """
    points = [point for point in mounts if f"{node}/".startswith(f"{point}/")]
    return mounts[point] + node[len(point) :] if (point := max(points, key=len, default="")) else node
