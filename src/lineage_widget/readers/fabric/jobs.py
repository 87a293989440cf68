"""The `job` node of a pipeline, copy job or dataflow."""

from lineage_widget.inputs.file import InputFile
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, UnitBuilder
from lineage_widget.platforms.fabric.items import item_of


def declare_job(file: InputFile, unit: UnitBuilder, kind: str) -> Name:
    """The job is called after its item, or else after its folder or file."""
    item = item_of(file)
    is_generic = file.stem.lower() in ("pipeline-content", "copyjob-content", "mashup")
    folder = file.folder_name(file.path.removesuffix(file.name)) if is_generic else ""
    label = item.name if item else folder or (kind if file.pasted else file.stem)
    name, description = Name(f"job:{label}", exact=True), (item and item.description) or None
    unit.declarations.append(
        Declaration(
            name, "job", label, description=description, properties={"type": kind}, at=SourceSpan(1), local=True
        )
    )
    return name
