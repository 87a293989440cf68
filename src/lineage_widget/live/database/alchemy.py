"""Borrow a SQLAlchemy Engine or Connection, and hand it back as it was."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any, TypeVar

from lineage_widget.live.database.catalog import Refused

T = TypeVar("T")


@contextmanager
def driver_connection(given: Any) -> Iterator[Any]:
    """The driver's own connection, on which nothing is begun or ended."""
    if given is not given.engine:
        yield given.connection.dbapi_connection
    elif isinstance(given.pool, import_module("sqlalchemy.pool").StaticPool):
        # Its one connection is the user's too, and would be rolled back on its return to the pool.
        yield given.pool.connection.dbapi_connection
    else:
        pooled = given.raw_connection()
        try:
            yield pooled.dbapi_connection
        finally:
            pooled.close()


class Borrowed:
    """Asks on a Connection. What fails costs one answer, and no transaction of the user's."""

    def __init__(self, connection: Any) -> None:
        self.connection, self.dialect = connection, connection.dialect
        self._is_in_transaction = connection.in_transaction()
        autocommits = getattr(connection.connection.dbapi_connection, "autocommit", False) is True
        # There, one failed query aborts the whole transaction.
        self._needs_savepoint = self._is_in_transaction and self.dialect.name == "postgresql" and not autocommits

    def attempt(self, work: Callable[[], T]) -> T:
        connection = self.connection
        try:
            with ExitStack() as stack, warnings.catch_warnings():
                warnings.simplefilter("ignore")  # The inspector warns of each type that it does not know.
                if self._needs_savepoint:
                    stack.callback(connection.begin_nested().rollback)
                elif not self._is_in_transaction:
                    stack.callback(connection.begin().rollback)
                return work()
        except Exception as error:
            raise refusal_of(error, connection.engine) from None

    def ask(self, sql: str) -> Sequence[Sequence[Any]]:
        text = import_module("sqlalchemy").text(sql.replace(":", r"\:"))
        return self.attempt(lambda: list(self.connection.execute(text)))


@contextmanager
def borrow(given: Any) -> Iterator[Borrowed]:
    with ExitStack() as stack:
        try:
            borrowed = Borrowed(stack.enter_context(given.connect()) if given is given.engine else given)
        except Exception as error:
            raise refusal_of(error, given.engine) from None
        yield borrowed


def refusal_of(error: Exception, engine: Any) -> Refused:
    """The driver's words, less what they quote of the address."""
    text, url = str(getattr(error, "orig", None) or error), engine.url
    for secret in filter(
        None, (url.password, url.username and f"'{url.username}'", url.username and f'"{url.username}"')
    ):
        text = text.replace(str(secret), "***")
    return Refused(text or type(error).__name__)
