"""Libraries beside Spark and pandas by which rows come in or go out: the web, files, databases, feature stores."""

import re

from lineage_widget.languages.python.values import (
    Call,
    Function,
    Model,
    Native,
    Partial,
    Unknown,
    Value,
    is_known,
    leaves,
    ops_in,
)
from lineage_widget.libraries.external_sql import hand_over, run_statement
from lineage_widget.libraries.notebook_utilities import File, Host
from lineage_widget.libraries.pandas import Buffer, Connection, Table, is_statement
from lineage_widget.libraries.pyspark.frames import Frame, as_frame
from lineage_widget.libraries.session import Session
from lineage_widget.model.names import Name

_CONNECTS = re.compile(r".*\.(?:connect|create_engine|connect_to_artifact)|google\.cloud\.bigquery\.Client")
_FETCHES = re.compile(
    r"(?:requests|httpx)\.(?:(?:[Ss]ession|(?:Async)?Client)\(\)\.)?(?:get|post|request)"
    r"|(?:aiohttp\.ClientSession|urllib3\.PoolManager)\(\)\.(?:get|post|request)|urllib\.request\.url(?:open|retrieve)"
)
#: They call the function that they are given, with their other arguments.
_RUNNERS = ("run", "call", "retry_call", "do", "Fire", "to_thread", "Retrying()")
_COPIES = re.compile(r"shutil\.(?:copy(?:file|2|tree)?|move)|os\.(?:rename|replace)")
_OPENS = re.compile(r"(?:gzip|bz2|lzma|io|codecs|fsspec|smart_open)\.open")
_LOADS = re.compile(r"(?i)load|open|read|(?<!url)parse|ZipFile")
_DATA_FILE = re.compile(r"[^\n<]*\.(?:xls[xmb]?|xml|[ct]sv|parquet|avro|nc|h5|pdf|zip|shp|geojson|np[yz])", re.I)
_FEATURE_STORE = re.compile(r"databricks\.feature_(?:engineering|store)\..*Client\(\)\.\w+")
_TELLS = re.compile(r"(?i)(?<![a-z])(?:log|print|echo|debug|info$|warn|error|exception|assert)")
_STORES = re.compile(r"(?i)write|save|upsert|merge|insert|export|persist|publish|sink|scd|(?:^|_)(?:up)?load")


def outside_call(host: Host, path: str, call: Call) -> Value:
    """`NotImplemented` for a function of none of these."""
    session, first, name = host.session, call.get(0, "url"), path.rpartition(".")[2]
    if _CONNECTS.fullmatch(path):
        settings = [f"{key}={session.texts.of(value)}" for key, value in call.kwargs.items()]
        return Connection(session, ";".join([path, session.texts.of(first), *settings]))
    if _FETCHES.fullmatch(path) or path == "urllib.request.Request":
        hand_over(session, "a web request", [call.args, call.kwargs], {})
    if (path.startswith("sqlalchemy") and name == "text") or path == "urllib.request.Request":
        return first
    if name.startswith("execute"):
        return _sent(session, path, call)
    if "python_callable" in call.kwargs:  # An operator of Airflow.
        positional, named = call.kwargs.get("op_args"), call.kwargs.get("op_kwargs")
        given = Call(positional if isinstance(positional, list) else [], named if isinstance(named, dict) else {})
        session.invoke(call.kwargs["python_callable"], given)
    if name in _RUNNERS and isinstance(first, Function | Partial):
        return session.invoke(first, Call(call.args[1:], call.kwargs))
    if path.startswith("boto3.") and name in ("get_object", "put_object"):
        return _s3_object(session, name, call)
    if _FETCHES.fullmatch(path):
        address = session.texts.of(call.get(int(name == "request"), "url")).partition("?")[0]
        source = session.read(session.file(address), counts=False)
        if name == "urlretrieve" and call.args[1:]:
            session.write("copy", source, session.file(call.args[1]))
        return Unknown("response", ops=(source,))
    if path in ("sc.textFile", "sc.wholeTextFiles"):
        return Unknown("rdd", "rdd", (session.read(session.file(first)),))
    if path == "sc.parallelize":
        return Unknown("rdd", "rdd", session.texts.ops_behind(first), origin=session.texts.origin_behind(first))
    if path.startswith("sempy."):
        return _semantic_link(session, name, call)
    if _FEATURE_STORE.fullmatch(path):
        return _feature_store(session, name, call)
    return _of_files(host, path, call)


def note_unknown_writer(session: Session, name: str, call: Call) -> None:
    """A function that is not at hand may well store the DataFrame that it is given."""
    if _STORES.search(name) and any(isinstance(one, Frame) for one in leaves(call.values())):
        message = f"A DataFrame goes to {name}(), whose code is not among the files, so what that writes is missing."
        session.warn("unsupported-dataframe-step", message)


def note_sql(host: Host, function: Unknown, call: Call) -> None:
    """Such a function may as well run the SQL that it is given."""
    name = function.path.rpartition(".")[2] or function.label
    if function.path.startswith("tempfile.") and name == "write":
        hand_over(host.session, "a temporary file", call.args, {})
    elif function.origin and not _TELLS.search(f"{function.path}.{name}"):
        hand_over(host.session, repr(function.origin), [call.args, call.kwargs], host.written)


def _sent(session: Session, path: str, call: Call) -> Value:
    """SQL that goes to a helper of psycopg, to the Databricks SDK, or to anything else, which is then a connection."""
    if isinstance(cursor := call.get(0), Connection):
        return cursor.method("execute", Call(call.args[1:], call.kwargs))
    if not is_statement(text := call.get(0, "sql", "statement")):
        return NotImplemented
    if path.endswith(".execute_statement"):
        op = run_statement(session, {**call.kwargs, "statement": text})
        return Unknown("response", ops=() if op is None else (op,))
    return Connection(session, path).method("execute", call)


def _s3_object(session: Session, name: str, call: Call) -> Value:
    bucket, key = (session.texts.of(call.kwargs.get(part, Unknown(part))) for part in ("Bucket", "Key"))
    if name == "get_object":
        return Unknown("response", ops=(session.read(session.file(f"s3://{bucket}/{key}"), counts=False),))
    if (op := session.gathered(call.kwargs.get("Body"))) is not None:
        session.write("save", op, session.file(f"s3://{bucket}/{key}"))
    return Unknown(name)


def _of_files(host: Host, path: str, call: Call) -> Value:
    session, name = host.session, path.rpartition(".")[2]
    first = call.get(0, "filename", "file", "path", "source")
    if path in ("io.BytesIO", "io.StringIO"):
        return Buffer(session.texts.ops_behind(call.values()))
    if _COPIES.fullmatch(path):
        return host.utility("fs.cp", call)
    if path in ("json.dump", "pickle.dump") and isinstance(call.get(1), File):
        return call.get(1).method("write", Call([first]))
    if path == "json.dump" and isinstance(file := call.get(1), Unknown) and file.path.startswith("tempfile."):
        hand_over(session, "a temporary file", first, {})
    if path in ("csv.writer", "csv.DictWriter") and isinstance(first, File | Buffer):
        return first
    if path in ("csv.reader", "csv.DictReader") and isinstance(first, File):
        return first.method("read", Call([]))
    text = first if isinstance(first, str) else first.text() if isinstance(first, Model) else None
    if _OPENS.fullmatch(path) and text:
        return host.open(text)
    if text and len(text) < 1000 and _DATA_FILE.fullmatch(text) and _LOADS.search(name) and _is_library(path):
        return Unknown(name, f"{path}()", (session.read(session.file(text), counts=False),))
    return NotImplemented


def of_rows(host: Host, rows: Unknown, name: str) -> Value | None:
    """A method that writes files, of a value that holds rows and has no model: an RDD or an archive."""
    is_saved = name in ("saveAsTextFile", "saveAsPickleFile") or (name == "extractall" and "ZipFile" in rows.path)
    if not (is_saved and rows.ops):
        return None
    session = host.session

    def save(call: Call) -> None:
        session.write("save", session.gap(rows.ops), session.file(call.get(0, "path", default=".")))

    return Native(save)


def _is_library(path: str) -> bool:
    return "." in path.strip(".") and not path.startswith(("builtins.", "os.", "*."))


def _semantic_link(session: Session, name: str, call: Call) -> Value:
    if name in ("resolve_item_id", "resolve_lakehouse_id") and call.values():
        return call.values()[0]
    if name == "get_lakehouse_id":
        return session.setup.lakehouse or NotImplemented
    if name == "read_table" and is_known(call.values()[:2]):
        table = Name(f"model:{call.get(0, 'dataset')}.{call.get(1, 'table')}", exact=True)
        return Table(session, session.read(table))
    return NotImplemented


def _feature_store(session: Session, name: str, call: Call) -> Value:
    table, rows = call.get(0, "name"), call.get(1 if name == "write_table" else 2, "df")
    if name == "read_table":
        return Frame(session, session.read_table(table))
    if name not in ("create_table", "write_table"):
        return NotImplemented
    if ops_in(rows):
        session.write("merge" if name == "write_table" else "save", as_frame(session, rows).op, session.table(table))
    return Unknown(name)
