"""The warnings of names with unknown parts: one for each param that settles some, and else one for each name."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from lineage_widget.model.gaps import Extent, Setting
from lineage_widget.model.partial_text import PartialText
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.second_reading import naming_table
from lineage_widget.plan.unit import cell_warning

CODE = "unresolved-parameter"
#: How the source of a part starts where that is a control table. The table's name follows.
FROM_TABLE = "is taken from the rows of "


def name_warnings(names: Mapping[str, SourceSpan], sources: Mapping[str, str]) -> Iterator[Diagnostic]:
    """`sources` says, by lower-cased label, what each part comes from that `params` is no good for."""
    offered: set[str] = set()
    for name, at in names.items():
        labels = list(dict.fromkeys(PartialText(name).names))
        params = [label for label in labels if not sources.get(label.lower())]
        for param in (param for param in params if param.lower() not in offered):
            offered.add(param.lower())
            message = f"The name {name!r} is only partly known. Settle it with params={{{param!r}: ...}}."
            setting = Setting("params", param)
            yield cell_warning(at, CODE, message, param, cause=param.lower(), setting=setting, extent=Extent())
        if table := next(filter(None, (_table_in(sources.get(label.lower(), "")) for label in labels)), ""):
            yield naming_table(
                cell_warning(at, CODE, f"The name {name!r} is only partly known.", name, extent=Extent()), table
            )
        elif labels and not params:
            source = sources[labels[0].lower()]
            message = f"The name {name!r} is only partly known, since {labels[0]!r} {source}. Give it an alias."
            yield cell_warning(at, CODE, message, name, setting=Setting("aliases", name), extent=Extent())


def _table_in(source: str) -> str:
    return source.removeprefix(FROM_TABLE) if source.startswith(FROM_TABLE) else ""


def with_true_remedy(warning: Diagnostic, sources: Mapping[str, str]) -> Diagnostic:
    """A warning of unknown SQL offers its placeholder as a param, whatever that stands for."""
    if warning.code not in (CODE, "dynamic-sql") or not (label := warning.subject):
        return warning
    if not (source := sources.get(label.lower())):
        is_offered = f"params={{{label!r}" in warning.message
        return replace(warning, cause=label.lower(), setting=Setting("params", label)) if is_offered else warning
    if table := _table_in(source):
        return naming_table(warning, table)
    start = warning.message.partition(" Settle it with")[0]
    return replace(warning, message=f"{start} {label!r} {source}.", setting=None, remedy=None)
