"""Small semantic models, and what feeds their columns in a few words."""

import lineage_widget as lw

QUERIES = """expression Db = Sql.Database("s.example", "db")
expression A = Db{[Schema="dbo", Item="a"]}[Data]
expression B = Db{[Schema="dbo", Item="b"]}[Data]
expression Now = DateTime.LocalNow()
"""


def load_query(query, columns):
    return lw.from_text(model_text(query, columns))


def model_text(query, columns):
    """The table T with these columns, filled by M that may use the queries above."""
    listed = "".join(f"\tcolumn '{name}'\n" for name in columns)
    return f"table T\n{listed}\tpartition T = m\n\t\tsource = {query}\n{QUERIES}"


def feeds(lineage, table, column):
    """`a.x` for a value and `?a.x` for a condition, in order, then `!` if a gap touches the column."""
    node = f"model:model.{table}"
    edges = (edge for edge in lineage.column_edges() if (edge.target, edge.target_column) == (node, column))
    names = {f"{'?' * (edge.role == 'condition')}{_short(edge.source)}.{edge.source_column}" for edge in edges}
    return " ".join(sorted(names) + ["!"] * (not lineage.upstream(f"{node}.{column}").complete))


def _short(node):
    return node.removeprefix("model:model.").removeprefix("db.").removeprefix("dbo.")
