"""Let `pd.DataFrame(rows)` and `pl.DataFrame(rows)` see the fields of our records.

Both libraries take a sequence of dataclasses, so each type of record says that it is one.
"""

from dataclasses import InitVar, make_dataclass
from typing import Any, get_args, get_origin, get_type_hints

from msgspec import Struct


def pass_for_dataclass(kind: type[Struct]) -> None:
    """A field that holds records or free properties has no one type, which polars refuses, so it makes no column."""
    if "__dataclass_fields__" in vars(kind):
        return
    hints = get_type_hints(kind)
    fields = [(name, InitVar if _is_nested(hints[name]) else hints[name]) for name in kind.__struct_fields__]
    model = make_dataclass(kind.__name__, fields, init=False, repr=False, eq=False)
    for name in ("__dataclass_fields__", "__dataclass_params__"):
        setattr(kind, name, getattr(model, name))


def _is_nested(hint: Any) -> bool:
    if get_origin(hint) is None:
        return isinstance(hint, type) and issubclass(hint, Struct)
    return get_origin(hint) is dict or any(map(_is_nested, get_args(hint)))
