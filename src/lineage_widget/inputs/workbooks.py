"""The one way to open an Excel workbook."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lineage_widget.inputs.unreadable import Unreadable
from lineage_widget.inputs.zips import Zip


@contextmanager
def open_workbook(data: bytes) -> Iterator[Any]:
    """Its sheets are read row by row, which belongs inside `as_workbook`. Raises `Unreadable`."""
    import openpyxl

    archive = Zip(io.BytesIO(data), "workbook")
    for path in archive.members:
        if not path.startswith(("xl/media/", "xl/embeddings/")):  # openpyxl opens no pictures.
            archive.check(path)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which do not matter here.
        with as_workbook():
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs state a wrong size.
        yield book


@contextmanager
def as_workbook() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A damaged workbook fails in zip, XML or openpyxl, each in its own way.
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise Unreadable("unreadable-file", f"The workbook is damaged, and was skipped: {cause}.") from None
