"""The files of Azure Data Factory and of a Synapse workspace."""
