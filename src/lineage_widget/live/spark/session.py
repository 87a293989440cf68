"""Ask a Spark session under a time-out. Only SQL and DataFrame methods are used, so pyspark is never imported."""

import re
import threading
from collections.abc import Callable, Iterable
from concurrent import futures
from contextlib import suppress
from typing import Any, TypeVar
from uuid import uuid4

T = TypeVar("T")
#: Seconds for a question to the catalog, and for a query on the lineage tables.
CATALOG_SECONDS = 120.0
LOG_SECONDS = 900.0
#: After this many, the cluster counts as gone.
MOST_TIMEOUTS = 3
_CANCELS = 60
_DENIED = re.compile(r"permission|privilege|access.?denied|not authorized|unauthorized|forbidden", re.IGNORECASE)
_MISSING = re.compile(r"_NOT_FOUND|NO_SUCH_|REQUIRES_SINGLE_PART_NAMESPACE|not found|does not exist", re.IGNORECASE)


class Refused(Exception):
    """Spark gave no answer. The text is the first line of its reason."""

    @property
    def is_denied(self) -> bool:
        return bool(_DENIED.search(str(self))) and not self.is_missing

    @property
    def is_missing(self) -> bool:
        return bool(_MISSING.search(str(self)))


class Session:
    def __init__(self, spark: Any) -> None:
        self.spark = spark
        self._timeouts = 0

    def rows(self, statement: str) -> list[Any]:
        return self.ask(lambda: list(self.spark.sql(statement).collect()))

    def ask(self, question: Callable[[], T], *, is_heavy: bool = False) -> T:
        """The answer, or `Refused`. Spark has no time-out of its own, so the question waits in a thread."""
        if self._timeouts >= MOST_TIMEOUTS:
            raise Refused(f"Spark was not asked, as {MOST_TIMEOUTS} earlier questions timed out")
        answer: futures.Future[T] = futures.Future()
        tag, seconds = f"lineage-widget-{uuid4().hex}", LOG_SECONDS if is_heavy else CATALOG_SECONDS

        def run() -> None:
            with suppress(Exception):  # Only Spark Connect lets another thread stop a query by its tag.
                self.spark.addTag(tag)
            try:
                answer.set_result(question())
            except Exception as error:
                answer.set_exception(Refused(_reason(error)))

        def cancel() -> None:
            with suppress(Exception):
                for _ in range(_CANCELS):  # A query that is still being planned has no job to stop yet.
                    self.spark.interruptTag(tag)
                    if futures.wait([answer], 2).done:
                        break

        threading.Thread(target=run, daemon=True).start()
        try:
            return answer.result(seconds)
        except futures.TimeoutError:
            self._timeouts += 1
            raise Refused(f"Spark gave no answer in {seconds:g} seconds") from None
        finally:
            if not answer.done():
                threading.Thread(target=cancel, daemon=True).start()


def quoted(parts: Iterable[str]) -> str:
    """A name as SQL text. The backticks keep anything in it from being read as SQL.

    >>> quoted(["gold", "a`; DROP TABLE b"])
    '`gold`.`a``; DROP TABLE b`'
    """
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


def _reason(error: Exception) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [type(error).__name__]
    # Py4J puts the cause on the second line.
    first = lines[1].lstrip(": ") if lines[0].startswith("An error occurred while") and lines[1:] else lines[0]
    return first.partition(" SQLSTATE")[0][:300].rstrip(". ")
