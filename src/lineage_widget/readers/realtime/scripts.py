"""Files of KQL: a database's `DatabaseSchema.kql`, a loose script, and the tabs of a queryset."""

from collections.abc import Iterable

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import parse_object
from lineage_widget.languages.kql.tokens import Source
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.unit import NOTHING, Declaration, Unit, Write
from lineage_widget.platforms.fabric.items import item_of
from lineage_widget.platforms.fabric.kql_databases import own_database, tabs_of


def read_script(file: InputFile) -> Unit:
    if file.text.lstrip().startswith("<"):  # A citation style has the suffix `.csl` too.
        return NOTHING
    unit, database = DefinitionBuilder(file), own_database(file, file.path)
    _add_queries(unit, file.name, unit.kql_script(database).run(Source(unit.filled(file.text), SourceSpan(1))))
    return _finish(unit, "kql", "fabric" if database else "")


def read_queryset(file: InputFile) -> Unit:
    unit, database, results = DefinitionBuilder(file), own_database(file, file.path), []
    for tab in tabs_of(parse_object(file.text), ""):
        results += unit.kql_script(database or unit.kql_databases.choose(*tab.keys)).run(tab.source)
    _add_queries(unit, item_label(file), results)
    return _finish(unit, "kql-queryset", "fabric")


def item_label(file: InputFile) -> str:
    """The name of the item that a definition belongs to, or else of its folder or file."""
    item = item_of(file)
    return item.name if item else file.folder_name(file.path.removesuffix(file.name)) or file.stem


def _add_queries(unit: DefinitionBuilder, label: str, results: Iterable[tuple[Frame, SourceSpan]]) -> None:
    for number, (rows, at) in enumerate(results, 1):
        name = Name(f"query:{label}#{number}", exact=True)
        unit.declarations.append(Declaration(name, "query", at=at, local=True))
        unit.add_write(Write("select", rows.op, name, "all", at=at))


def _finish(unit: DefinitionBuilder, format: str, platform: str) -> Unit:
    return unit.build(format, platform=platform) if unit.declarations or unit.writes or unit.warnings else NOTHING
