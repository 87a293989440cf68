"""The public calls: `Lineage`, the ways to load one, and the table of queries that every face is made from."""
