"""The settings of a Copy: its column mappings, and which of the others are known to leave its lineage alone."""

import re
from collections.abc import Iterator

from lineage_widget.inputs.json_documents import Object
from lineage_widget.libraries.data_factory.endpoints import Endpoint
from lineage_widget.model.partial_text import is_partial

#: These are read. Each must be written out, and not left to the run.
_STRUCTURES = frozenset({"translator", "mappings", "columnMappings", "schemaMapping", "additionalColumns"})
_READ = frozenset(
    """source sink destination type datasetSettings storeSettings sqlReaderQuery oracleReaderQuery query preCopyScript
    sqlReaderStoredProcedureName upsertSettings tableActionOption wildcardFolderPath wildcardFileName prefix""".split()  # noqa: SIM905
)
#: These only say how fast, how safely, in which format or in which portions the same data is moved.
HARMLESS = frozenset(
    """enableStaging stagingSettings parallelCopies dataIntegrationUnits logSettings logStorageSettings skipErrorFile
    redirectIncompatibleRowSettings preserve preserveRules formatSettings exportSettings importSettings
    typeConversionSettings columnFlattenSettings collectionReference queryTimeout httpRequestTimeout requestInterval
    requestMethod requestBody additionalHeaders paginationRules isolationLevel partitionOption partitionSettings
    partitionNameList partitionRootPath storedProcedureParameters writeBehavior writeBatchSize writeBatchTimeout
    writeMethod tableOption copyCommandSettings polyBaseSettings copyBehavior metadata modifiedDatetimeStart
    modifiedDatetimeEnd maxConcurrentConnections sourceRetryWait sinkRetryWait timestampAsOf versionAsOf
    changeDataSettings httpCompressionType externalIdFieldName alternateKeyName readBehavior cursorMethods batchSize
    preferredRegions sqlWriterTableType storedProcedureTableTypeParameterName operationTimeout blockSizeInMB
    ingestionMappingName numberPrecision numberScale recursive linkedService connectionSettings""".split()  # noqa: SIM905
)
#: Their values are words of the service, and name no data.
_NO_NAMES = frozenset({"type", "operationType", "workspaceId"})


def unknown_settings(own: Object, source: Endpoint, sink: Endpoint) -> Iterator[tuple[str, object]]:
    """Each setting that may change what is copied, and that is not read. A flag or a number never does."""
    ends = (holder for end in (source.settings, sink.settings) for holder in (end, end.part("storeSettings")))
    for holder in (own, own.part("translator"), *ends):
        for key, value in holder.items():
            if key in _STRUCTURES:
                if is_partial(value) or (key == "mappings" and len(column_pairs(holder)) < len(holder.parts(key))):
                    yield key, value
            elif key not in _READ and key not in HARMLESS and value and isinstance(value, str | list | dict):
                yield key, value


def column_pairs(translator: Object) -> list[tuple[str, str]]:
    """Each mapped column's name in the source and in the sink."""
    listed = translator.parts("mappings")
    pairs = [(_column(pair.part("source")), _column(pair.part("sink") or pair.part("destination"))) for pair in listed]
    for key in ("columnMappings", "schemaMapping"):  # The older forms: an object, or `a: b, c: d`.
        pairs += [(_first_field(name) or name, translator.part(key).text(name)) for name in translator.part(key)]
        pairs += re.findall(r"\s*([^:,]+?)\s*:\s*([^:,]*[^:,\s])", translator.text(key)[:10_000])
    return [pair for pair in pairs if all(pair) and not any(map(is_partial, pair))]


def texts_in(settings: object) -> str:
    """The values in some settings, which are where a table may be named."""
    texts, pending = [], [settings]
    while pending:
        if isinstance(value := pending.pop(), dict):
            pending += (inner for key, inner in value.items() if key not in _NO_NAMES)
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, str):
            texts.append(value)
    return " ".join(texts)


def _column(end: Object) -> str:
    ordinal = end.text("ordinal")
    return end.text("name") or _first_field(end.text("path")) or (ordinal and f"Column{ordinal}")


def _first_field(path: str) -> str:
    found = re.search(r"\['([^']*)'\]|\.(\w+)", path) if path[:1] in "$[" else re.match(r"()(\w+)$", path)
    return (found[1] or found[2] or "") if found else ""
