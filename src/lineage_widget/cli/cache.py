"""The `cache` commands."""

import typer

from lineage_widget.cli.output import write

app = typer.Typer(help="Manage the cache that makes a second load fast.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def clear() -> None:
    """Delete all that is cached."""
    from lineage_widget.build import cache

    write(f"Cleared {cache.clear() / 1e6:.1f} MB from {cache.cache_file().parent}\n")
