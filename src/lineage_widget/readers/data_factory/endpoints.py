"""The tables and files behind a linked service."""

from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.pipelines.values import as_text
from lineage_widget.libraries.data_factory.endpoints import Endpoint
from lineage_widget.libraries.embedded import DefinitionBuilder, database_table
from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan


class Linked(Endpoint, frozen=True):
    """Its `connection_id` is the linked service's name, which stands in for a database or address that is not told."""

    def table(self, parts: list[str]) -> Name:
        if len(parts) > 2:
            return Name(".".join(parts).lower())
        database = self.dataset.text("database") or self.connection.text("database")
        if any(
            word in self.types.lower() for word in ("databricks", "spark")
        ):  # Notebooks have the same tables, under these names.
            return Name(".".join(filter(None, [database, *parts][-2:])).lower())
        schema = "".join(parts[:-1]) or ("dbo" if self.dialect == "tsql" else "")
        return database_table(database or self.connection_id.replace(".", "_"), schema, parts[-1])

    def file(self, path: str) -> Name:
        address = self.connection.text("url")
        if address.endswith("://"):
            return Name(file_id(address + path), exact=True)
        if path.startswith(("http://", "https://")):
            return Name(file_id(path), exact=True)
        return super().file(path) if address else Name(file_id(f"{self.connection_id}/{path}"), exact=True)


def endpoint_of(unit: DefinitionBuilder, own: Object, dataset: Object, at: SourceSpan) -> Endpoint:
    """`own` is what the activity says about the dataset, which is as `dataset_of` gives it."""
    service, name = dataset.part("linkedService"), dataset.text("name")
    types = " ".join(holder.text("type") for holder in (own, dataset, service))
    if "missing" not in dataset:
        return Linked(own, dataset.part("typeProperties"), service.part("typeProperties"), types, service.text("name"))
    path = "/".join(filter(None, map(as_text, dataset["missing"])))
    found = Linked(own, Object(path=path), Object(url=f"dataset/{name}"), types)
    message = f"The dataset {name!r} is not among the inputs, so its name stands for its table or file."
    extent = whole_nodes([found.name.id], [found.name.id])
    unit.warn("missing-item", message, at, name, extent=extent, remedy="Load the factory's whole folder.")
    return found
