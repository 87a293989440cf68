"""Fabric as a platform that runs notebooks."""

import posixpath
from typing import Any

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import part
from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import is_partial
from lineage_widget.platforms.fabric.items import Item, item_at
from lineage_widget.platforms.fabric.onelake import variables_of, workspace_of
from lineage_widget.platforms.fabric.pipelines import notebook_arguments
from lineage_widget.platforms.platform import CONFIGURE, Launch, Metadata, Platform, Store


class Fabric(Platform):
    name = "fabric"
    source_titles = ("Fabric", "Synapse Analytics")  # Early exports have the second.
    source_sign = r"^# CELL \*{4,}"
    magic_notice = "The command is not a standard IPython magic command."
    notebook_stem = "notebook-content"
    code_signs = (r"utils\b(?:(?<=\bmssparkutils)|(?<=\bnotebookutils))",)
    injects_arguments = True

    def has_saved(self, metadata: Metadata) -> bool:
        has_kernel = any(word in _kernels(metadata) for word in ("synapse", "sqldatawarehouse"))
        return has_kernel or any(key in metadata for key in ("dependencies", "trident", "microsoft"))

    def describe_notebook(self, file: InputFile, path: str) -> tuple[str, str] | None:
        folder = posixpath.dirname(path)
        if item := item_at(file, folder and folder + "/"):
            return item.name, item.description
        return (posixpath.basename(folder), "") if folder else None

    def dialect(self, metadata: Metadata) -> str:
        return "tsql" if "sqldatawarehouse" in _kernels(metadata) else "spark"

    def default_store(self, file: InputFile, metadata: Metadata) -> Item | None:
        """The lakehouse that a `%%configure` cell sets, or else the warehouse or lakehouse that it was saved with."""
        workspace = workspace_of(file)
        lakehouses = (part(settings, "defaultLakehouse") for settings in reversed(metadata.get(CONFIGURE, ())))
        keys = [key for own in lakehouses for field in ("name", "id") if (key := _setting(file, part(own, field)))]
        if known := next((key for key in keys if not is_partial(key)), None):
            return workspace.store(known)
        key = str(part(metadata, "dependencies", "warehouse", "default_warehouse"))
        warehouse = workspace.find(key, "Warehouse", "Lakehouse") if self.dialect(metadata) == "tsql" else None
        return warehouse or workspace.default_lakehouse(metadata) or (workspace.store(keys[0]) if keys else None)

    def only_store(self, file: InputFile, dialect: str) -> Item | None:
        """A notebook that another runs, or whose metadata was cleared for deployment, still runs in a lakehouse."""
        lakehouses = workspace_of(file).lakehouses
        is_exported = len(lakehouses) == 1 and lakehouses[0].folder is not None
        return lakehouses[0] if is_exported and dialect == "spark" and file.stem == self.notebook_stem else None

    def owns_address(self, node: str) -> bool:
        return "onelake" in node

    def qualify(self, file: InputFile, name: Name, store: Store | None, dialect: str) -> Name:
        workspace, default = workspace_of(file), store if isinstance(store, Item) else None
        return (workspace.qualify_tsql if dialect == "tsql" else workspace.qualify_spark)(name, default)

    def qualify_remote(self, file: InputFile, name: Name) -> Name:
        return workspace_of(file).qualify_tsql(name)

    def launches(self, file: InputFile, path: str) -> list[Launch]:
        folder, stem, _ = path.rpartition(f"{self.notebook_stem}.")
        given = file.shared(notebook_arguments, with_params=True).get(folder, ()) if stem else ()
        return [Launch(arguments) for arguments in given]

    def variables(self, file: InputFile, library: str) -> dict[str, Any]:
        return variables_of(file).library(library)


def _setting(file: InputFile, value: object) -> str:
    """A value in `%%configure`: a text, a library's variable, or a pipeline's parameter with its default."""
    if not isinstance(value, dict):
        return value if isinstance(value, str) else ""
    given = {key.lower(): own for key, own in file.settings.params.items()}.get(str(value.get("parameterName")).lower())
    text, default = variables_of(file).filled(str(value.get("variableName") or "")), value.get("defaultValue")
    return str(given or (default if default and (not text or is_partial(text)) else text))


def _kernels(metadata: Metadata) -> str:
    return f"{metadata.get('kernelspec')} {metadata.get('kernel_info')}"


FABRIC = Fabric()
