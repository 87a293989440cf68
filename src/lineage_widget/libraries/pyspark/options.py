"""The options of a reader or writer, and which of them say nothing about where data comes from or goes."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import ClassVar

from lineage_widget.languages.python.values import Call, Value
from lineage_widget.libraries.core.connections import is_statement
from lineage_widget.libraries.core.session import LibraryObject
from lineage_widget.model.partial_text import is_partial
from lineage_widget.secrets.names import holds_secrets

#: Formats that read or write files at a path. Spark passes over an option that one of them does not know.
FILE_FORMATS = frozenset({"csv", "json", "parquet", "orc", "text", "xml", "avro", "delta", "excel"})
_OTHER_FILE_FORMATS = (
    "", "binaryfile", "cloudfiles", "deltasharing", "hive", "hudi", "iceberg", "image", "libsvm", "memory", "tfrecords",
)  # fmt: skip
#: They make rows up, or keep none.
NO_STORAGE = frozenset({"rate", "rate-micro-batch", "console", "noop"})
#: Under this name stand the options that cannot be listed.
_UNLISTED = "**"
_SWITCH = re.compile(r"true|false|on|off|[-\d.]+\s?[a-z]{0,7}", re.IGNORECASE)
_HARMLESS = """
    accesstoken account application applicationintent authentication authenticationtype autopushdown aws_iam_role
    awsaccesskey batchsize bigquerytablelabel checkpointlocation cluster clusteredfields column_mismatch_behavior
    compression connectionprovider continue_on_error createdisposition createtablecolumntypes createtableoptions
    credentials credentialsfile customschema datasource description distkey diststyle driver encrypt endingoffsets
    endingtimestamp endpoint extracopyoptions failondataloss fetchsize format groupidprefix host hostnameincertificate
    idfieldlist includeheaders initialposition intermediateformat isolationlevel jdbcdriver keytab kustocluster
    linkedservice lowerbound materializationdataset materializationproject maxbytespertrigger maxoffsetspertrigger
    maxstrlength minpartitions mode name numpartitions operationtype outputmode parentproject partitionby
    partitioncolumn partitionfield partitiontype port principal properties queryname querytimeout region
    reliabilitylevel replacewhere rolearn rowtag schema servicecredential serviceurl sfaccount sfauthenticator
    sfcompress sfrole sfssl sftimezone sfurl sfuser sfwarehouse sortkeyspec ssl sslmode startingoffsets
    startingposition startingtimestamp tablecreateoptions tablelock tableoptions tempdir tempformat temporarygcsbucket
    truncate truncate_table trustservercertificate upperbound url user username usestagingtable using warehouse
    writemethod writemode
"""
#: Of another system, the options that only connect, tune or type.
HARMLESS = frozenset(_HARMLESS.split())
HARMLESS_PREFIXES = (
    "aws", "azure.", "connection.", "es.batch.", "es.net.", "es.nodes", "es.port", "eventhubs.", "fs.", "kafka.",
    "kustoaad", "oracle.", "partitioner", "spark.cassandra.", "spark.cosmos.account", "spark.cosmos.auth.",
    "spark.cosmos.changefeed.", "spark.cosmos.read.inferschema.", "spark.cosmos.throughput", "spark.cosmos.write.",
    "spark.synapse.",
)  # fmt: skip


def is_file_format(name: str) -> bool:
    """`com.databricks.spark.csv` is one too."""
    last = name.rpartition(".")[2]
    return last in FILE_FORMATS or last in _OTHER_FILE_FORMATS


class Options(LibraryObject):
    #: By lower-cased name. The format, mode and schema are among them.
    options: Mapping[str, Value]
    #: For each method, the options that follow its first argument.
    positional: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    def option(self, *names: str) -> str:
        found = (self.options[name] for name in names if self.options.get(name) is not None)
        return next(map(self.session.texts.of, found), "")

    @property
    def format(self) -> str:
        return self.option("format", "using").lower()

    def options_after(self, method: str, call: Call) -> dict[str, Value]:
        if method == "option":
            given = {self.session.texts.of(call.get(0, "key")): call.get(1, "value")}
        elif method in ("format", "mode", "schema", "queryName", "using"):
            given = {method: call.first}
        else:
            first = call.get(0) if method == "options" else call.kwargs.get("properties")
            given = (first if isinstance(first, dict) else {}) | call.kwargs
            given |= dict(zip(self.positional.get(method, ()), call.args[1:], strict=False))
            if method == "options" and (call.unlisted or not isinstance(first, dict | None)):
                given[_UNLISTED] = [first, *call.unlisted]
        self.session.builder.note_variable(method, given)
        return {**self.options, **{self.session.texts.of(key).lower(): value for key, value in given.items()}}

    def doubts(self, understood: Collection[str], *, is_outside: bool) -> Iterator[tuple[str, str]]:
        """For each option that may take data and is not understood, a clause that says so, and its subject."""
        for name, value in self.options.items():
            if name in understood or name in HARMLESS or name.startswith(HARMLESS_PREFIXES) or holds_secrets(name):
                continue
            is_switch = isinstance(value, int | float | None) or (isinstance(value, str) and _SWITCH.fullmatch(value))
            if name == _UNLISTED or is_partial(name):
                if is_outside:
                    yield "Some options of a connector are known only when the code runs", "options"
            elif is_statement(value) or (is_outside and not is_switch):
                yield f"The option {name!r} is not understood", f"option {name}"
