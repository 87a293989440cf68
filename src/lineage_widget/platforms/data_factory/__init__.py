"""Azure Data Factory, and the pipelines of a Synapse workspace, which have the same form."""
