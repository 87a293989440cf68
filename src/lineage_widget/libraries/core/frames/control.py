"""The methods by which code takes the rows out of a frame, where those are the known rows of a control table."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.control_rows import Record
from lineage_widget.libraries.core.frames.values import Columnar

_OF_COLUMN = ("tolist", "to_list", "unique", "to_numpy", "values", "__iter__")
_OF_FRAME = ("iterrows", "itertuples", "iter_rows", "rows", "to_dicts", "to_dict", "values", "to_numpy")
_ONE_ROW = ("row", "item")


def known_rows(frame: Columnar, name: str, call: Call) -> Value:
    control = frame.session.control
    if not control.wanted or name not in (*(_OF_COLUMN if frame.is_flat else _OF_FRAME), *_ONE_ROW):
        return NOT_MODELLED
    if name == "to_dict" and call.get(0, "orient") != "records":
        return NOT_MODELLED
    if (rows := control.rows(frame.as_frame().op)) is None:
        return NOT_MODELLED
    if name in _ONE_ROW:
        return rows.first().item(-1) if frame.is_flat or name == "item" else rows.first()
    if frame.is_flat:
        return rows.values()
    if name == "iterrows":
        return [(position, record) for position, record in enumerate(rows.records())]
    if name == "itertuples" and call.get(0, "index") is not False:
        return [Record(rows.op, record.cells, (Unknown("index"),)) for record in rows.records()]
    return [record.as_dict() for record in rows.records()] if name.startswith("to_dict") else rows
