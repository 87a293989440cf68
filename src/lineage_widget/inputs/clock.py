"""What was read against the clock is never taken from the cache: a quieter moment may get further."""

from lineage_widget.inputs.file import InputFile


def note_timeout(file: InputFile) -> None:
    """Record a look-up that no later load can repeat, so that the file or survey is read again."""
    file.dependencies["timeout", ""] = "passed"
