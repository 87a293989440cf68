"""The platforms that run notebooks, and the questions that are put to all of them."""

import posixpath
import re

from lineage_widget.inputs.file import InputFile
from lineage_widget.platforms.data_factory.platform import DATA_FACTORY
from lineage_widget.platforms.databricks.platform import DATABRICKS
from lineage_widget.platforms.fabric.platform import FABRIC
from lineage_widget.platforms.platform import Metadata, Platform
from lineage_widget.platforms.synapse import SYNAPSE

#: Code that shows no platform is read as this one's, since its dialect and paths take in those of plain Spark.
DEFAULT: Platform = DATABRICKS
#: A notebook with the signs of several belongs to the first.
PLATFORMS: list[Platform] = [DATABRICKS, SYNAPSE, FABRIC, DATA_FACTORY]

_HEADER = re.compile(r"\s*(#|--|//) ([\w ]{1,40}) notebook source", re.IGNORECASE)


def source_header(text: str) -> tuple[Platform, str] | None:
    """For a notebook that is saved as source, its platform and the mark that starts its comments.

    >>> platform, comment = source_header("-- Databricks notebook source")
    >>> platform.name, comment
    ('databricks', '--')
    """
    if header := _HEADER.match(text):
        for platform in PLATFORMS:
            if header[2].lower() in map(str.lower, platform.source_titles):
                return platform, header[1]
    return None


def headless_source(text: str) -> tuple[Platform, str] | None:
    """The same for Python that has a notebook's markers, but not its first line."""
    signed = (platform for platform in PLATFORMS if platform.source_sign)
    return next(((platform, "#") for platform in signed if re.search(platform.source_sign, text, re.MULTILINE)), None)


def jupyter_platform(metadata: Metadata, text: str) -> Platform | None:
    by_metadata = (platform for platform in PLATFORMS if platform.has_saved(metadata))
    by_code = (platform for platform in PLATFORMS if any(re.search(sign, text) for sign in platform.code_signs))
    return next(by_metadata, None) or next(by_code, None)


def platform_at(path: str) -> Platform | None:
    """The platform that calls its notebooks' files so, whatever the file holds."""
    stem = posixpath.splitext(posixpath.basename(path))[0].lower()
    return next((platform for platform in PLATFORMS if platform.notebook_stem == stem), None)


def is_scheduled(file: InputFile) -> bool:
    """Whether some platform's job starts this plain Python or SQL file."""
    return any(platform.schedules(file) for platform in PLATFORMS)
