"""The jobs and pipelines of Databricks bundles."""
