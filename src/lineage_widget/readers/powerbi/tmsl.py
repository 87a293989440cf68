"""TMSL scripts, which make a model, a table or a partition."""

from collections.abc import Iterator

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.groups import group_by_key
from lineage_widget.plan.unit import Unit
from lineage_widget.platforms.fabric.items import Item
from lineage_widget.readers.powerbi.bim import read_bim
from lineage_widget.readers.powerbi.model import Model
from lineage_widget.readers.powerbi.semantic_model import ModelReader


def read_script(file: InputFile) -> Unit | None:
    """None for a script that defines no table, such as one that refreshes."""
    unit, document = DefinitionBuilder(file), parse_object(file.text)
    for name, bodies in group_by_key(_definitions(document)).items():
        model = Model()
        for body in bodies:
            read_bim(Object(model=body), file.path, model)
        ModelReader(file, unit, model, Item("SemanticModel", name or file.stem)).read()
    return unit.build("tmsl") if unit.declarations else None


def _definitions(script: Object) -> Iterator[tuple[str, Object]]:
    """The name of a database, and a part of its model."""
    for operation in script.part("sequence").parts("operations") or [script]:
        command = operation.part("createOrReplace") or operation.part("create") or operation.part("alter")
        place, database = command.part("object") or command.part("parentObject"), command.part("database")
        name = database.text("name") or place.text("database")
        if body := database.part("model") or command.part("model"):
            yield name, body
        elif partition := command.part("partition"):
            table = Object(name=place.text("table"), partitions=[partition])
            table.line = table.end_line = partition.line
            yield name, Object(tables=[table])
        else:
            yield name, Object({f"{key}s": [command.part(key)] for key in ("table", "dataSource", "role")})
