"""Find the rows that the input puts into a table, for the readers that take names from it."""
