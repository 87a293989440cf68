"""The public calls: `Lineage`, the ways to load one, and the queries that the CLI and the servers are made from."""
