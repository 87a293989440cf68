"""Hand-built graphs with what is awkward to draw."""

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import BoundStep, Column, ColumnEdge, Diagnostic, Edge, Node, Source, Step

MARKUP = "<img src=x onerror=alert(1)>"


def node(node_id, kind, layer, *columns, **more):
    name = node_id.rpartition(":")[2].rpartition(".")[2] if kind != "file" else node_id.rpartition("/")[2]
    return Node(node_id, name, kind, layer, columns=tuple(map(Column, columns)), **more)


def every_kind():
    """Every kind of node and edge, with a job on its edges, a cycle, a backward edge and a name that is markup."""
    nodes = [
        node("file:landing/2024/orders.csv", "file", "source"),
        node("bronze.orders", "table", "bronze", "id", "email", tags=("pii",), owner="ingest"),
        node("silver.orders", "table", "silver", "id", "email", MARKUP, domain="sales"),
        node("silver.orders_with_a_very_long_name_that_cannot_fit_on_a_card_v2", "view", "silver"),
        node("silver.注文履歴", "table", "silver"),
        node("gold.sales", "table", "gold", "total", domain="sales"),
        node("notebook:Load Orders", "notebook", "silver"),
        node("procedure:Audit", "procedure", "consumer"),
        node("job:Nightly", "job", "gold"),
        node("model:Shop.Sales", "model-object", "model"),
        node("model:Shop.Date", "model-object", "model"),
        node("metric:Revenue", "metric", "model"),
        node("dimension:Month", "dimension", "model"),
        node("term:Sale", "term", "model", description="A paid order.", properties={"status": "certified", "synonyms": ["deal", "order"]}),
        node("block:Monthly", "block", "model"),
        node("business_view:Board", "business_view", "model"),
        node("dashboard:Overview", "dashboard", "consumer"),
        node("app:Portal", "app", "consumer"),
        node("query:check.sql#1", "query", "consumer"),
    ]  # fmt: skip
    long, cjk = nodes[3].id, nodes[4].id
    steps = [
        BoundStep(
            Step("insert", ("bronze.orders",), ("silver.orders",), container="notebook:Load Orders", file="Load Orders.ipynb", cell=2, line=1),
            (ColumnEdge("bronze.orders", "email", "silver.orders", "email", "derived", "sha2(email)", file="Load Orders.ipynb", cell=2, line=3, exposure="masked"),),
        ),
        BoundStep(Step("load", ("silver.orders",), ("gold.sales",), container="job:Nightly")),
    ]  # fmt: skip
    edges = [
        Edge("file:landing/2024/orders.csv", "bronze.orders", "ingest", "copy.sql, line 4"),
        Edge("bronze.orders", "silver.orders", "lineage", "Load Orders.ipynb, cell 2, line 1", 0),
        Edge("silver.orders", "gold.sales", "lineage", step=1),
        *(Edge(*ends, "lineage") for ends in [("silver.orders", long), (long, cjk), (cjk, "silver.orders"), (cjk, cjk), ("gold.sales", "bronze.orders")]),
        Edge("bronze.orders", "procedure:Audit", "reads"),
        Edge("gold.sales", "model:Shop.Sales", "model"),
        Edge("model:Shop.Sales", "model:Shop.Date", "model"),
        *(Edge("gold.sales", target, "reads") for target in ("metric:Revenue", "dimension:Month", "query:check.sql#1")),
        Edge("metric:Revenue", "block:Monthly", "reads"),
        Edge("term:Sale", "block:Monthly", "defines"),
        Edge("block:Monthly", "business_view:Board", "composes"),
        Edge("block:Monthly", "dashboard:Overview", "materializes_to"),
        Edge("dashboard:Overview", "app:Portal", "contains"),
    ]  # fmt: skip
    warnings = [Diagnostic("sql-syntax", "Could not parse this statement.", "broken.sql", 7)]
    return Graph(nodes, edges, steps, warnings, [Source("copy.sql", "sql", "tsql", 2, 1)])


def chains(count, width=3):
    """`count` chains from bronze to gold in the domains `even` and `odd`. Column `c0` is copied along each."""
    nodes, edges, steps = [], [], []
    for number in range(count):
        ids = [f"{layer}.t{number}" for layer in ("bronze", "silver", "gold")]
        columns = ["c0", *(f"{name}_{number}" for name in "abcdefghijklmnopqrstuvwxyz"[: width - 1])]
        nodes += [node(it, "table", it.partition(".")[0], *columns, domain=("even", "odd")[number % 2]) for it in ids]
        for source, target in ((ids[0], ids[1]), (ids[1], ids[2])):
            edges.append(Edge(source, target, "lineage", f"{target}.sql, line 1", len(steps)))
            links = tuple(ColumnEdge(source, name, target, name, "derived", f"{name} + 1") for name in columns)
            steps.append(BoundStep(Step("create", (source,), (target,), file=f"{target}.sql", line=1), links))
    return Graph(nodes, edges, steps)
