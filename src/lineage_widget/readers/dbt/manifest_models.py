"""The SQL of one model in a manifest, as a Piece: dbt writes the manifest anew on each run, and few models change."""

from typing import Any

from msgspec import Struct, json

from lineage_widget.inputs.file import Settings
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Piece, Unit, UnitBuilder
from lineage_widget.readers.dbt.compiled import source_lines
from lineage_widget.readers.dbt.context import Rendered
from lineage_widget.readers.dbt.models import Models


class ManifestModel(Struct, array_like=True):
    node: str
    at: SourceSpan
    #: With no dialect, the first one that can read it is taken.
    settings: Settings
    #: The settings of a snapshot or an incremental model.
    config: dict[str, Any] | None
    #: What compiled code was made from, which tells its lines.
    template: str | None
    rendered: Rendered

    def as_piece(self) -> Piece:
        return Piece("readers.dbt.manifest_models:read_model", json.encode(self), f"the model {self.node}")


def read_model(data: bytes) -> Unit:
    model = json.decode(data, type=ManifestModel)
    rendered, dialect, unit = model.rendered, model.settings.dialect, UnitBuilder("")
    if model.template is not None:
        rendered.texts = [sql._replace(lines=source_lines(sql.text, model.template)) for sql in rendered.texts]
    models = Models(unit, model.settings, dialect or "ansi", is_guess=not dialect)
    models.read(rendered, Name(model.node, exact=True), model.at, model.config)
    return unit.build("dbt-manifest")
