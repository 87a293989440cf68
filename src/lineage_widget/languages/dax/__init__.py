"""DAX: the columns, measures and tables that a formula uses, and what it does to each."""
