"""Kedro, whose catalog and pipelines connect functions to files and tables."""
