"""Jinja, rendered in a sandbox, and the SQL that comes out of it."""
