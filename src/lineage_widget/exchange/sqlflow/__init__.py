"""SQLFlow lineage models: `shapes` flattens JSON and XML to one `model`, and `read` walks it end to end."""
