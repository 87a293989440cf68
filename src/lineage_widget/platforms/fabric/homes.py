"""What the input knows of the item that a table lies in, beyond its name. Linking tells namesakes apart by it."""

from typing import NamedTuple


class Home(NamedTuple):
    """The `home` of a Name in a lakehouse, warehouse or semantic model. All of it is lower case; most may be empty."""

    item: str
    #: Git's id, which stays the same in each workspace that the item is deployed to.
    logical_id: str = ""
    #: The service's id of one such copy.
    object_id: str = ""
    workspace_id: str = ""
    workspace: str = ""
    #: The item's exported folder, as a prefix within the input.
    folder: str = ""
