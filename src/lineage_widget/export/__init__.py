"""Cut a graph down to what a file may hold, and write it in each format."""
