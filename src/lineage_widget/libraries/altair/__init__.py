"""Altair: a chart is a description, which names the fields of its data."""
