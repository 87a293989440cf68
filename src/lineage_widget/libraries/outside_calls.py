"""The gap of a call that is not modelled and is given data: rows, the name of a table or file, or SQL."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineage_widget.languages.python.contents import leaves, path_in
from lineage_widget.languages.python.provenance import ROWS
from lineage_widget.languages.python.values import Call, Model, Unknown, Value
from lineage_widget.libraries import data_signs, harmless
from lineage_widget.libraries.core.frames.values import Cell
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.steps import CALL_CODE
from lineage_widget.libraries.external_sql import scan_for_sql
from lineage_widget.model.gaps import Extent

#: Their values name a task or a connection, often after a table that it does not touch.
_LABELS = ("task_id", "dag_id", "group_id", "description", "doc_md", "tags", "help")
#: In place of a name: `owner[key] = value`.
ASSIGNMENT = "__setitem__"
_MOST_MENTIONS = 50
_COPY = re.compile(r"(?is)\s*copy\s.{1,4000}?\s(?:from|to)\s+std(?:in|out)\b")


class Callee(NamedTuple):
    """What is called: `hopsworks` and `insert`. The library is empty where the code does not show it."""

    library: str
    name: str
    #: Whether it may reach other systems, where the rest only compute.
    connects: bool = True
    #: The rows of the object whose method it is, and the texts that the calls which made that object were given.
    held: tuple[int, ...] = ()
    mentions: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.name == ASSIGNMENT:
            return f"an assignment to an object of {self.library}"
        if self.name in (">>", "<<", "|"):
            return f"an object of {self.library}, by `{self.name}`"
        return f"{self.name}()" if self.library in ("", self.name) else f"{self.name}() of {self.library}"

    @property
    def subject(self) -> str:
        return self.name if self.library in ("", self.name) else f"{self.library}.{self.name}"


def mentioned(call: Call) -> tuple[str, ...]:
    """The texts among the arguments that may name a table or file."""
    given = [*call.args, *(value for key, value in call.kwargs.items() if key not in _LABELS)]
    groups = (leaf.mentions if isinstance(leaf, Unknown) else [path_in(leaf)] for leaf in leaves(given))
    texts = dict.fromkeys(text for group in groups for text in group if text)
    return tuple(text for text in texts if " " not in text or _shows_data(text))


def _shows_data(text: str) -> bool:
    return data_signs.names_data(text) or data_signs.is_query(text) or bool(_COPY.match(text))


def report_call(session: Session, callee: Callee, call: Call, *, gives_rows: bool = False) -> int | None:
    """Report what the call may do to data. With `gives_rows`, give the operator for what it makes of whole tables."""
    steps, name, given = session.steps, callee.name, [*call.values(), *call.unlisted]
    stores = data_signs.stores(name, connects=callee.connects)
    may_run = callee.connects or data_signs.runs_sql(name)
    is_sql = may_run and scan_for_sql(session, str(callee), [call.args, call.kwargs], session.host.written)
    rows = session.texts.ops_behind(given if stores or callee.connects else _tables_in(given))
    names = mentioned(call)
    if stores and (names or callee.connects):
        rows = (*callee.held, *rows)
    result, cause = None, callee.library or name
    if gives_rows and _tables_in(given):
        why = f"Rows go through {callee}, which is not modelled"
        result = steps.unknown_result(callee.held, session.texts.ops_behind(given), why, callee.subject, cause)
    may_write = not data_signs.only_reads(name)
    if rows and (stores or callee.connects):
        unread = data_signs.unread_texts((*callee.mentions, *names)[-_MOST_MENTIONS:], may_write=may_write)
        why = f"Rows go to {callee}, which is not modelled"
        steps.escape(rows, why, callee.subject, result=result, is_sure=stores, cause=cause, unread=unread)
        if stores or not any(_data_names(callee, call, names)):
            return result
    if not is_sql and (stores or callee.connects) and any(_data_names(callee, call, names)):
        report_names(session, callee, (*callee.mentions, *names), may_write)
    return result


def report_names(
    session: Session, callee: Callee, texts: Sequence[str], may_write: bool = True, cause: str = ""
) -> None:
    """A gap of each table or file that the texts name. They are not quoted, since one may be a key."""
    message = f"What {callee} reads or writes is missing, since it is not modelled."
    is_query = len(texts) == 1 and data_signs.is_query(texts[0])
    unread, cause = data_signs.unread_texts(texts, may_write=may_write and not is_query), cause or callee.library
    session.steps.warn(CALL_CODE, message, callee.subject, cause=cause or None, extent=Extent(), unread=unread)


def _tables_in(given: Value) -> list[Value]:
    """The frames and collected rows among the arguments, without single values that were taken from them."""
    found = (
        leaf for leaf in leaves(given) if isinstance(leaf, Model | Unknown) and not isinstance(leaf, Cell) and leaf.ops
    )
    return [leaf for leaf in found if isinstance(leaf, Model) or leaf.column == ROWS or leaf.is_table]


def _data_names(callee: Callee, call: Call, names: Sequence[str]) -> Iterator[str]:
    """The arguments that show the call to be about data."""
    if not harmless.UPKEEP.isdisjoint(data_signs.words_of(callee.name)[:1]) or callee.name.endswith("exists"):
        return
    if not callee.connects:
        yield from filter(data_signs.DATA_PATH.search, names)
        return
    yield from filter(_shows_data, names)
    keyed = [value for key, value in call.kwargs.items() if data_signs.DATA_KEYWORD.fullmatch(key)]
    yield from mentioned(Call(keyed))
    if data_signs.takes_table(callee.name):
        yield from names
    elif data_signs.stores(callee.name, connects=True):  # As in `bucket.blob("a.csv").upload_from_file(file)`.
        yield from filter(data_signs.names_data, callee.mentions)
