"""Databricks as a platform that runs notebooks."""

import re

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.model.names import Name
from lineage_widget.platforms.databricks.bundle import bundles_of, has_jobs
from lineage_widget.platforms.databricks.parameters import with_known_markers
from lineage_widget.platforms.platform import Launch, Metadata, Platform, Store

#: `in/*` and `in/*/*.parquet` are the folder `in`.
_WHOLE_FOLDER = re.compile(r"^(file:.+?)(?:/\*{1,2}){1,9}(?:\.parquet)?$")
_DBFS = re.compile(r"^file:(?:dbfs:/+|(?:file:)?/+dbfs/|(?=mnt/))", re.IGNORECASE)


def without_dbfs(node: str) -> str:
    """The id without the prefixes by which Spark and local code reach the same file in DBFS.

    >>> without_dbfs("file:dbfs:/mnt/a"), without_dbfs("file:/dbfs/mnt/a")
    ('file:/mnt/a', 'file:/mnt/a')
    """
    return _DBFS.sub("file:/", node)


class Databricks(Platform):
    name = "databricks"
    source_titles = ("Databricks",)
    source_sign = r"^# (?:COMMAND -{4,}|MAGIC %[a-z])"
    metadata_section = "application/vnd.databricks.v1+notebook"
    code_signs = (r"dbutils\.(?<!\wdbutils\.)", r'"%sql\\n')
    has_whole_cell_magics = True

    def dialect(self, metadata: Metadata) -> str:
        return "databricks"

    def qualify(self, file: InputFile, name: Name, store: Store | None, dialect: str) -> Name:
        return replace(name, id=_WHOLE_FOLDER.sub(r"\1", without_dbfs(name.id)))

    def launches(self, file: InputFile, path: str) -> list[Launch]:
        return bundles_of(file).launches.get(path, [])

    def schedules(self, file: InputFile) -> bool:
        return has_jobs(file) and bool(self.launches(file, file.path))

    def task_sql(self, text: str) -> str:
        return with_known_markers(text)


DATABRICKS = Databricks()
