"""How a DQL file names things that other files declare. `references` resolves these names once all are read."""

import re

from lineage_widget.model.names import Name, is_table

#: Not kinds of node: `ref:x` is a dbt model or else a block, `dbt:x` a dbt model, and `domain:x` a domain.
REF, MODEL, DOMAIN = "ref", "dbt", "domain"
OWN_KINDS = ("term", "block", "business_view", "metric", "dimension", "dashboard", "notebook", "app")
FORMATS = SOURCE_FORMAT, MANIFEST_FORMAT = "dql", "dql-manifest"


def kind_of(name: Name) -> str:
    """The kind in a node's id, such as `block`. A table has none."""
    return "" if is_table(name.id) else name.id.partition(":")[0]


def node_name(kind: str, name: str, path: str = "") -> Name:
    """The Name for a reference to a node. With a `path`, it means whatever that file declares.

    >>> node_name("dimension", "orders.day@via(customer)").id
    'dimension:orders.day'
    """
    if kind == "dimension":
        name = re.sub(r"@via\(.*\)\s*$", "", name)
    return Name(f"{kind}:{name.strip()}", path, exact=True)


def by_path(kind: str, path: str) -> Name:
    """The Name for the node that a file declares. Should the file be missing, the placeholder has the file's name."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")] or [path]
    return node_name(kind, parts[-1].rpartition(".")[0] or parts[-1], "/".join(parts))


def identifier(name: str) -> str:
    """A name as one word of SQL."""
    return re.sub(r"\W+|^(?=\d)", "_", name)
