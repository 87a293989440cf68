"""Files that plainly hold lineage which is not read. They get a warning, so that nothing is missing in silence."""

from typing import NoReturn

from lineage_widget.readers.file import InputFile, Unreadable

_CAUSES = {
    ".dtsx": "SSIS packages are not read. Add this one's edges as edits.",
    ".pbix": "A .pbix file is not read. Save it as a Power BI project (.pbip).",
    ".json": "A Databricks job is read from a bundle's YAML, not from JSON. Its notebooks are read by themselves.",
}


def refuse(file: InputFile) -> NoReturn:
    raise Unreadable("unsupported-item", _CAUSES.get(file.suffix, _CAUSES[".json"]))
