"""Databricks: the paths of its files."""
