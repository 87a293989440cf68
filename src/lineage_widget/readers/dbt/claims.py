"""One file's word about one resource, while the files of a load are weighed against each other."""

from dataclasses import dataclass

from msgspec.structs import replace

from lineage_widget.model.names import Name
from lineage_widget.plan.unit import Declaration
from lineage_widget.readers.dbt.notes import Note
from lineage_widget.readers.dbt.precedence import Fate


@dataclass(eq=False)
class Claim:
    """A declaration with its note, and what becomes of it."""

    unit: int
    format: str
    declaration: Declaration
    note: Note
    #: The node's id.
    id: str
    fate: Fate = "kept"

    @property
    def declares(self) -> bool:
        return self.declaration.declares

    @property
    def is_switched_off(self) -> bool:
        return self.fate == "kept" and bool(self.note.switches)

    def apply_yaml_config(self, documented: Declaration) -> None:
        """How a model is stored: its own file beats its YAML, which beats `dbt_project.yml`."""
        if (materialized := documented.properties.get("materialized")) and not self.note.is_configured:
            properties = {**self.declaration.properties, "materialized": materialized}
            self.declaration = replace(self.declaration, kind=documented.kind, properties=properties)

    def final_declaration(self) -> Declaration:
        path = self.declaration.properties.get("path")  # A manifest's model, or a section of a file, has one.
        return replace(self.declaration, name=Name(self.id, exact=True), path=path or "")
