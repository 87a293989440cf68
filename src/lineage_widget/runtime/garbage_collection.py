"""Keep Python's garbage collector from going over the growing graph again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rare_collections() -> Iterator[None]:
    """Raise the collector's thresholds. It cannot be switched off, since syntax trees are cycles that only it frees."""
    before = gc.get_threshold()
    if before[0]:
        gc.set_threshold(50_000, 20, 1000)
    try:
        yield
    finally:
        gc.set_threshold(*before)
