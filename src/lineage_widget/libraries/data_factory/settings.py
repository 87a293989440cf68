"""The settings of a Copy: its column mappings, and which of the others are known to leave its lineage alone."""

import re
from collections.abc import Iterator

from lineage_widget.inputs.file import Unreadable
from lineage_widget.inputs.json_documents import Object, parse
from lineage_widget.languages.pipelines.values import Unknown
from lineage_widget.libraries.data_factory.endpoints import Endpoint
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.partial_text import is_partial
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Effect, Expr, Item, Ref

#: A column, and the fields within it.
Path = tuple[str, ...]

#: These are read. Each must be written out, and not left to the run.
_STRUCTURES = frozenset({"translator", "mappings", "columnMappings", "schemaMapping", "additionalColumns"})
_READ = frozenset(
    """source sink destination type datasetSettings storeSettings sqlReaderQuery oracleReaderQuery query preCopyScript
    sqlReaderStoredProcedureName sqlWriterStoredProcedureName
    upsertSettings tableActionOption wildcardFolderPath wildcardFileName prefix""".split()  # noqa: SIM905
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
    ingestionMappingName numberPrecision numberScale recursive linkedService connectionSettings
    enablePartitionDiscovery deleteFilesAfterCompletion sqlWriterUseTableLock disableMetricsCollection allowPolyBase
    allowCopyCommand validateDataConsistency
    enableSkipIncompatibleRow typeConversion mapComplexValuesToString""".split()  # noqa: SIM905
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


def with_translator(settings: Object) -> Object:
    """A control table or a parameter may give the mappings as JSON in a text, or without the object around them."""
    translator = settings.get("translator")
    if isinstance(translator, str) and translator and not is_partial(translator):
        try:
            translator = parse(translator)
        except Unreadable:
            translator = Unknown("translator")
    return Object(settings, translator=Object(mappings=translator) if isinstance(translator, list) else translator)


def column_pairs(translator: Object) -> list[tuple[Path, Path]]:
    """Each mapped column in the source and in the sink. A path without `$` starts in the array that is unrolled."""
    unrolled = _path(translator.text("collectionReference"))

    def column(end: Object, within: Path = ()) -> Path:
        path, ordinal = end.text("path"), end.text("ordinal")
        if name := end.text("name") or (not path and ordinal and f"Column{ordinal}"):
            return (name,)
        return (*(within if path and path[0] != "$" else ()), *_path(path))

    listed = translator.parts("mappings")
    pairs = [
        (column(own.part("source"), unrolled), column(own.part("sink") or own.part("destination"))) for own in listed
    ]
    for key in ("columnMappings", "schemaMapping"):  # The older forms: an object, or `a: b, c: d`.
        old, kind = translator.part(key), "path" if key == "schemaMapping" else "name"
        pairs += [
            (column(Object({"path" if name[:1] == "$" else kind: name}), unrolled), (old.text(name),)) for name in old
        ]
        written = re.findall(r"\s*([^:,]+?)\s*:\s*([^:,]*[^:,\s])", translator.text(key)[:10_000])
        pairs += [((source,), (sink,)) for source, sink in written]
    return [pair for pair in pairs if all(path and path[0] and not is_partial(path[0]) for path in pair)]


def mapped_items(pairs: list[tuple[Path, Path]], op: int, at: SourceSpan) -> Iterator[Item]:
    """A nested field comes from the column that holds it, and several may go into one column of the sink."""
    for name, own in group_by_key((sink[0], (source, sink)) for source, sink in pairs).items():
        is_copy = len(own) == len(own[0][0]) == len(own[0][1]) == 1
        effect: Effect = "copy" if is_copy else "derived"
        refs = tuple(Ref(source[:1], effect, op=op, fields=source[1:]) for source, _ in own)
        yield Item(name, Expr(", ".join(".".join(source) for source, _ in own), refs, at))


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


def _path(text: str) -> Path:
    """
    >>> _path("$['a b'][0].c"), _path("c")
    (('a b', 'c'), ('c',))
    """
    return tuple(
        quoted or bare
        for quoted, bare in re.findall(r"\['([^']*)'\]|\[[^\[\]]*\]|([^$.\[\]]+)", text)
        if quoted or bare
    )
