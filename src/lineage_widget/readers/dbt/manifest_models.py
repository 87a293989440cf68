"""The SQL of one model in a manifest, as a Piece: dbt writes the manifest anew on each run, and few models change."""

from typing import Any

from msgspec import Struct, json

from lineage_widget.inputs.file import Settings
from lineage_widget.languages.jinja.to_sql import Sql
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Piece, Unit, UnitBuilder
from lineage_widget.readers.dbt.compiled import source_lines
from lineage_widget.readers.dbt.models import Models
from lineage_widget.readers.dbt.render import Rendered


class _Model(Struct, array_like=True):
    node: str
    at: SourceSpan
    #: With no dialect, the first one that can read it is taken.
    settings: Settings
    #: The settings of a snapshot or an incremental model.
    config: dict[str, Any] | None
    #: What compiled code was made from, which tells its lines.
    template: str | None
    texts: list[Sql]
    tables: list[str]
    looked_up: list[str]
    warnings: list[Diagnostic]
    listings: tuple[list[str], list[dict[str, str]]]


_MODELS = json.Decoder(_Model)


def model_piece(
    rendered: Rendered,
    template: str | None,
    node: str,
    at: SourceSpan,
    settings: Settings,
    config: dict[str, Any] | None,
) -> Piece:
    plain = Settings(settings.dialect, {key: str(value) for key, value in settings.params.items()}, settings.masks)
    listings = rendered.listings.tables, rendered.listings.singled
    found = rendered.texts, list(rendered.tables), rendered.looked_up, rendered.warnings, listings
    data = json.encode(_Model(node, at, plain, config, template, *found))
    return Piece("readers.dbt.manifest_models:read_model", data, f"the model {node}")


def read_model(data: bytes) -> Unit:
    model = _MODELS.decode(data)
    texts = model.texts
    if model.template is not None:
        texts = [sql._replace(lines=source_lines(sql.text, model.template)) for sql in texts]
    rendered = Rendered(texts, dict.fromkeys(model.tables), warnings=model.warnings, looked_up=model.looked_up)
    rendered.listings.tables, rendered.listings.singled = model.listings
    unit, dialect = UnitBuilder(""), model.settings.dialect
    models = Models(unit, model.settings, dialect or "ansi", is_guess=not dialect)
    models.read(rendered, Name(model.node, exact=True), model.at, model.config)
    return unit.build("dbt-manifest")
