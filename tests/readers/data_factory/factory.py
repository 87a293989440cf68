"""Build the files of a factory, and say what a load of them gives."""

from tests.readers.fuzz.platforms import loaded

LAKE = "file:https://lake.dfs.core.windows.net"


def expression(text):
    return {"value": text, "type": "Expression"}


def reference(name, kind="Dataset", /, **parameters):
    return {"referenceName": name, "type": f"{kind}Reference", "parameters": parameters}


def resource(kind, name, **properties):
    return {f"{kind}/{name}.json": {"name": name, "properties": properties}}


def service(name, kind, **settings):
    return resource("linkedService", name, type=kind, typeProperties=settings)


def dataset(name, kind, linked, parameters=(), **settings):
    declared = {parameter: {"type": "string"} for parameter in parameters}
    linked = reference(linked, "LinkedService") if isinstance(linked, str) else linked
    return resource("dataset", name, type=kind, linkedServiceName=linked, parameters=declared, typeProperties=settings)


def activity(kind, name="Step", **settings):
    return {"name": name, "type": kind, "typeProperties": settings}


def pipeline(name, *activities, **defaults):
    parameters = {key: {"type": "string", "defaultValue": value} for key, value in defaults.items()}
    return resource("pipeline", name, activities=list(activities), parameters=parameters)


def copy(reads, writes, **settings):
    return activity("Copy", **{"source": {}, "sink": {}} | settings) | {"inputs": [reads], "outputs": [writes]}


def erp(table):
    return reference("erp", t=table)


def dw(table):
    return reference("dw", t=table)


def lake(folder, name=""):
    return reference("lake", folder=folder, name=name)


_TABLE = {"schema": "dbo", "table": expression("@dataset().t")}
_PLACE = {"fileSystem": "raw", "folderPath": "@dataset().folder", "fileName": expression("@dataset().name")}
STORES = (
    service("Erp", "SqlServer", connectionString="Data Source=x;Initial Catalog=erp;User ID=etl;Password=hunter2")
    | service("Dw", "AzureSqlDatabase", database="dw", password={"type": "SecureString", "value": "hunter2"})
    | service("Lake", "AzureBlobFS", url="https://lake.dfs.core.windows.net/", encryptedCredential="hunter2")
    | dataset("erp", "SqlServerTable", "Erp", ["t"], **_TABLE)
    | dataset("dw", "AzureSqlTable", "Dw", ["t"], **_TABLE)
    | dataset("lake", "Parquet", "Lake", ["folder", "name"], location=_PLACE)
)


def load(files):
    lineage = loaded(STORES | files)
    graph = lineage._graph
    assert "hunter2" not in repr((list(graph.nodes.values()), graph.edges, graph.bound_steps, graph.warnings))
    return lineage


def edges(lineage, *, contains=False):
    own = (edge for edge in lineage.edges() if (edge.kind == "contains") == contains and edge.source != "sound_table")
    return {f"{edge.source} -> {edge.target}".replace(LAKE, "lake") for edge in own}


def columns(lineage):
    own = (edge for edge in lineage.column_edges() if edge.source != "sound_table")
    found = (
        f"{e.source}.{e.source_column} {'?' if e.role == 'condition' else '>'} {e.target}.{e.target_column}"
        for e in own
    )
    return {fact.replace(LAKE, "lake") for fact in found}


def codes(lineage):
    return sorted({warning.code for warning in lineage.warnings()})
