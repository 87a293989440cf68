"""A database's own catalog: its tables, views and routines."""
