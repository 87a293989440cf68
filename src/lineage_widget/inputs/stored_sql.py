"""SQL scripts that a workspace's repository stores inside JSON, as Synapse's does."""

import re

from lineage_widget.inputs.file import parsed_json, tidy
from lineage_widget.inputs.json_documents import part

_PATH = re.compile(r"(?:^|/)sqlscripts?/[^/]+\.json$", re.IGNORECASE)


def is_stored_script(path: str) -> bool:
    return bool(_PATH.search(path))


def sql_in(path: str, text: str) -> str:
    """The SQL of a file, be it stored so or plain. Raises `Unreadable`."""
    if not is_stored_script(path):
        return text
    return tidy(query) if isinstance(query := part(parsed_json(text), "properties", "content", "query"), str) else ""
