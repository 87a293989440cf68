"""The caller's identity for Fabric: a token, an Azure credential, or the notebook that the code runs in."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from lineage_widget.model.errors import LineageError

SCOPE = "https://api.fabric.microsoft.com/.default"
_TOKEN = re.compile(r"(?:Bearer +)?([!-~]+)", re.IGNORECASE)


class Token:
    """An access token, which is fetched again once it is refused. No text that it makes holds a token."""

    def __init__(self, given: Any) -> None:
        self._source = _source(given)
        self._lock = threading.Lock()
        self._used: list[str] = []
        self._fetch()

    def current(self) -> str:
        return self._used[-1]

    def renew(self, refused: str) -> bool:
        """Replace a refused token, and say whether there is another to try."""
        with self._lock, suppress(LineageError):
            if self.current() == refused:
                self._fetch()
        return self.current() != refused

    def redact(self, text: str) -> str:
        for token in self._used:
            # A token of a few letters would match inside ordinary words.
            text = text.replace(token, "***") if len(token) > 7 else re.sub(rf"\b{re.escape(token)}\b", "***", text)
        return text

    def _fetch(self) -> None:
        try:
            text, cause = self._source(), ""
        except Exception as error:
            text, cause = None, self.redact(f"{type(error).__name__}: {error}")[:500]
        if cause:
            raise LineageError(f"Could not get a token for Fabric ({cause}).")
        if not isinstance(text, str) or not (match := _TOKEN.fullmatch(text.strip())):
            raise LineageError("The token is empty, or holds characters that no access token has.")
        self._used.append(match[1])


def current_workspace() -> str:
    """The id of the workspace that this notebook runs in."""
    with suppress(Exception):
        if found := _notebook_tools().runtime.context["currentWorkspaceId"]:
            return str(found)
    raise LineageError("This is no Fabric notebook, so give the workspace's name or id: from_fabric('Sales', ...).")


def _source(given: Any) -> Callable[[], object]:
    if isinstance(given, str):
        return lambda: given
    if hasattr(given, "get_token"):
        return lambda: given.get_token(SCOPE).token
    if isinstance(getattr(given, "token", None), str):  # What a credential's `get_token` returns.
        return lambda: given.token
    if given is not None:
        raise LineageError(f"token takes text or an Azure credential, not a {type(given).__name__}.")
    tools = _notebook_tools()
    if tools is None:
        raise LineageError(f"This is no Fabric notebook, so give token=: an Azure credential, or a token for {SCOPE}.")
    return lambda: tools.credentials.getToken("pbi")


def _notebook_tools() -> Any:
    try:
        tools = import_module("notebookutils")
    except ImportError:
        return None
    return tools if hasattr(tools, "credentials") else getattr(tools, "mssparkutils", None)
