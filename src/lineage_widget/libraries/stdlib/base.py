"""The base of models that work out a result with the standard library's own functions."""

import re
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Value
from lineage_widget.libraries.core.session import LibraryModel


class Computed(LibraryModel, ABC):
    def call(self, path: str, name: str, call: Call) -> Value:
        with suppress(TypeError, ValueError, LookupError, ArithmeticError, RecursionError, re.error):
            return self.compute(path, name, call, call.args)
        return NOT_MODELLED

    @abstractmethod
    def compute(self, path: str, name: str, call: Call, args: list[Any]) -> Value:
        """`args` may go to the real function unchecked: where that rejects them, the call is not modelled."""
