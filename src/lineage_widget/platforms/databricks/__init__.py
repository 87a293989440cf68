"""Databricks: the paths of its files, and the bundles that run its notebooks."""
