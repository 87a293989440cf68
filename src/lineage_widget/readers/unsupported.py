"""Files that plainly hold lineage which is not read. They get a warning, so that nothing is missing in silence."""

from typing import NoReturn

from lineage_widget.inputs.file import InputFile, Unreadable

_AS_EDITS = "{} are not read. Add this one's edges as edits."
#: By name or suffix.
_CAUSES = {
    ".dtsx": _AS_EDITS.format("SSIS packages"),
    ".rdl": _AS_EDITS.format("Paginated reports"),
    "eventstream.json": _AS_EDITS.format("Eventstreams"),
    "mirroring.json": _AS_EDITS.format("Mirrored databases"),
    "databaseschema.kql": _AS_EDITS.format("KQL databases"),
    "sparkjobdefinitionv1.json": "A Spark job definition is not read. Load the Python files that it runs.",
    ".pbix": "A .pbix file is not read. Save it as a Power BI project (.pbip).",
}
_JOB = "A Databricks job is read from a bundle's YAML, not from JSON. Its notebooks are read by themselves."


def refuse(file: InputFile) -> NoReturn:
    raise Unreadable("unsupported-item", _CAUSES.get(file.name.lower()) or _CAUSES.get(file.suffix, _JOB))
