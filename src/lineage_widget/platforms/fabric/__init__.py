"""Microsoft Fabric: the items of a workspace, and the names and paths of OneLake."""
