"""The id of a file or address, and the other names that code gives to one."""

import re
from typing import Literal

from msgspec import Struct

#: Stands for the code's own workspace in a OneLake address that only its run would spell out.
OWN_WORKSPACE = "workspace"
# `abfss://container@account` names a container; only `user:password@` is a credential there.
_USER = re.compile(r"^(?!abfss?:|wasbs?:)([a-z][\w+.:-]*://)[^/]*@|^([a-z][\w+.:-]*://)[^/:@]*:[^@]*@", re.IGNORECASE)
# `file://host/share` keeps the two slashes of a network path.
_LOCAL_SCHEME = re.compile(r"^file:(?:/+(?=[a-z]:/)|//(?=\$?\{)|//localhost(?=/)|/{2,}(?=/)|(?=[/$]))", re.IGNORECASE)


def file_id(path: str) -> str:
    """`file:` and the path, with forward slashes and without credentials, which a query string may hold too.

    >>> file_id("https://ann:secret@host/in/a.csv?sig=x")
    'file:https://host/in/a.csv'
    >>> [file_id(path) for path in ("file:/tmp/a", "file:///tmp/a", "file:///C:/a", "file://host/a", "file://${x}/a")]
    ['file:/tmp/a', 'file:/tmp/a', 'file:C:/a', 'file://host/a', 'file:${x}/a']
    """
    path = path.strip().replace("\\", "/")
    if "://" in path:
        path = _USER.sub(lambda match: match[1] or match[2], path)
        path = re.split(r"\?(?=[\w%.-]+=)|;(?=\w+=)", path, maxsplit=1)[0]
    return "file:" + (_LOCAL_SCHEME.sub("", path).rstrip("/") or "/")


class Mount(Struct, frozen=True, array_like=True, gc=False):
    """A name that code gives to a folder of some storage."""

    #: `files`: the id of a mount point, or `file:@name` for a stage, a volume or an external data source.
    #: `tables`: the id of a database, whose tables each have a folder there.
    #: `rows`: the id of an external table.
    point: str
    #: The folder's id.
    address: str
    holds: Literal["files", "tables", "rows"] = "files"
