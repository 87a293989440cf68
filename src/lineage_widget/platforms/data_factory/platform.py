"""Data Factory as what starts notebooks. It runs none itself."""

from lineage_widget.inputs.file import InputFile
from lineage_widget.platforms.data_factory.pipelines import code_arguments
from lineage_widget.platforms.platform import Launch, Platform


class DataFactory(Platform):
    #: Where the code runs that it starts, unless that shows a platform of its own.
    name = "databricks"

    def launches(self, file: InputFile, path: str) -> list[Launch]:
        return [Launch(arguments) for arguments in file.shared(code_arguments, with_params=True).get(path, ())]


DATA_FACTORY = DataFactory()
