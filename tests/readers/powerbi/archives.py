"""Small Power BI files, laid out as Power BI Desktop saves them."""

import json
import struct
from contextlib import closing

from tests.readers.unread.samples import zipped

QUERY = 'let Db = Sql.Database("s.example", "dw") in Db{[Schema="gold", Item="sales"]}[Data]'
ROW = "a row of the table"


def wide(document):
    return (document if isinstance(document, str) else json.dumps(document)).encode("utf-16-le")


def field(name, kind="Measure", table="Sales"):
    return {kind: {"Expression": {"SourceRef": {"Entity": table}}, "Property": name}}


def layout(*fields):
    config = {"singleVisual": {"visualType": "card", "prototypeQuery": {"Select": fields or [field("Total")]}}}
    return {"Report/Layout": wide({"sections": [{"visualContainers": [{"config": json.dumps(config)}]}]})}


def pbir():
    visual = {"visualType": "card", "query": {"queryState": {"Values": {"projections": [{"field": field("Total")}]}}}}
    return {
        "Report/definition/report.json": "{}",
        "Report/definition/pages/p/visuals/v/visual.json": json.dumps({"visual": visual}),
    }


def table(source=None):
    return {
        "name": "Sales",
        "columns": [{"name": "Net", "sourceColumn": "net"}],
        "measures": [{"name": "Total", "expression": "SUM(Sales[Net])"}],
        "partitions": [{"source": source or {"type": "m", "expression": QUERY}}],
    }


def schema(source=None):
    return {"DataModelSchema": wide({"model": {"tables": [table(source)]}})}


def mashup(section):
    package = zipped({"Formulas/Section1.m": section})
    return {"DataMashup": bytes(4) + len(package).to_bytes(4, "little") + package + b"permissions"}


def connection(text, guid=""):
    return {"Connections": json.dumps({"Connections": [{"ConnectionString": text, "PbiModelDatabaseName": guid}]})}


def definition(kind="Type"):
    """The engine's own tables for the model of `table()`. In 2016, a `Type` was a `BindingType`."""
    import apsw

    with closing(apsw.Connection(":memory:")) as database:
        database.execute(f"""
            PRAGMA page_size = 512;
            CREATE TABLE [Table] (ID, Name, SystemFlags);
            INSERT INTO [Table] VALUES (1, 'Sales', 0), (2, 'H$Sales$Net', 1);
            CREATE TABLE [Column] (ID, TableID, ExplicitName, {kind}, SourceColumn);
            INSERT INTO [Column] VALUES (3, 1, 'RowNumber-1', 3, NULL), (4, 1, 'Net', 1, 'net');
            CREATE TABLE Measure (ID, TableID, Name, Expression);
            INSERT INTO Measure VALUES (5, 1, 'Total', 'SUM(Sales[Net])');
            CREATE TABLE [Partition] (ID, TableID, {kind}, QueryDefinition);
            INSERT INTO [Partition] VALUES (6, 1, 4, '{QUERY}');
        """)
        return database.serialize("main")


def _xml(tag, *inner, **fields):
    return f"<{tag}>{''.join(f'<{key}>{value}</{key}>' for key, value in fields.items())}{''.join(inner)}</{tag}>"


def backup(database):
    """A page of header, the files, a log that names them, and a directory that places them."""
    files = {"metadata.sqlitedb": database, "Sales.idf": ROW.encode()}
    listed = (
        _xml("BackupFile", Path=f"db\\{name}", StoragePath=name, LastWriteTime=0, Size=len(data))
        for name, data in files.items()
    )
    group = _xml("FileGroup", _xml("FileList", *listed), Class=1, ObjectVersion=1, PersistLocation=1, PersistLocationPath="db")  # fmt: skip
    files["LOG"] = _xml("BackupLog", _xml("FileGroups", group, group)).encode("utf-16")
    body, entries = b"", []
    for name, data in files.items():
        times = {"CreatedTimestamp": 0, "Access": 0, "LastWriteTime": 0}
        entries.append(_xml("BackupFile", Path=name, Size=len(data), m_cbOffsetHeader=4096 + len(body), **times))
        body += data
    directory = _xml("VirtualDirectory", *entries).encode()
    zeros = dict.fromkeys(("BackupRestoreSyncVersion", "faultcode", "EncryptionKey", "Files", "m_cbOffsetData"), 0)
    header = _xml("BackupLog", m_cbOffsetHeader=4096 + len(body), DataSize=len(directory), **zeros)
    return ("STREAM_STORAGE_SIGNATURE_)!@#$%^&*(" + header).encode("utf-16").ljust(4096, b"\0") + body + directory


def compressed(data, stated_size=None):
    from xpress9 import Xpress9

    packed = Xpress9().compress(data, 2 * len(data))
    signature = wide("This backup was created using XPress9 compression.\0")
    return signature + struct.pack("<II", stated_size or len(data), len(packed)) + packed
