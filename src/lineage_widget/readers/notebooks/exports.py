"""Notebooks that were exported as scripts, whose cells in other languages stand in comments."""

import re
from collections.abc import Iterator

from lineage_widget.platforms.platform import Platform
from lineage_widget.platforms.registry import PLATFORMS

#: As nbconvert and as Jupytext part cells.
_MARKER = re.compile(r"^# (?:In\[[ \d]*\]:|%%(?:[ \t].*)?)[ \t]*$", re.MULTILINE)
_PERCENT_MAGIC = re.compile(r"^# %%(?:[ \t].*)?\n\s*# (?:%%\w|%run )|^# %% .*\blanguage=\"", re.MULTILINE)
_LANGUAGE = re.compile(r'\blanguage="(\w+)"')
_COMMENT = re.compile(r"^# ?", re.MULTILINE)


def exporter(text: str) -> Platform | None:
    return next((platform for platform in PLATFORMS if platform.magic_notice and platform.magic_notice in text), None)


def has_commented_magics(text: str) -> bool:
    return bool(exporter(text) or ("# %%" in text and _PERCENT_MAGIC.search(text)))


def exported_cells(text: str) -> Iterator[tuple[str, int]]:
    """The code of each cell as it stood in the notebook, and the line before its first."""
    platform, line = exporter(text), 0
    for marker, body in zip(["", *_MARKER.findall(text)], _MARKER.split(text), strict=True):
        code = body.partition("\n")[2] if marker else body
        if language := _LANGUAGE.search(marker):
            yield f"%%{language[1]}\n{_COMMENT.sub('', code)}", line
        elif "[markdown]" not in marker:
            notice = rf"^# {re.escape(platform.magic_notice)}.*\n" if platform else r"\A" if "%%" in marker else "(?!)"
            yield _restore(code, notice), line + bool(marker)
        line += body.count("\n")


def _restore(code: str, notice: str) -> str:
    """Uncomment the magics that follow a notice: all that is left of the cell, or for a line magic its own line."""
    magic = re.compile(rf"{notice}\s*(?:# %%\w(?s:.*)|# (?:%\w|!).*)", re.MULTILINE)
    return magic.sub(lambda found: _COMMENT.sub("", re.sub(notice, lambda own: "\n" * len(own[0][:1]), found[0])), code)
