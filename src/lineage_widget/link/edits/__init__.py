"""Apply a user's edits to a linked graph. Each step makes a new Graph, so that the next can look things up in it."""
