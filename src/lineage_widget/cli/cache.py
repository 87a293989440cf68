"""The `cache` commands."""

from lineage_widget.cli.output import write
from lineage_widget.cli.usage import Command, Group


def clear() -> None:
    """Delete all that is cached."""
    from lineage_widget.runtime import cache

    write(f"Cleared {cache.clear() / 1e6:.1f} MB from {cache.cache_file().parent}\n")


GROUP = Group("cache", "Manage the cache that makes a second load fast.", [Command("clear", clear.__doc__, clear)])
