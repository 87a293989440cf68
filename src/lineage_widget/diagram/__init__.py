"""What to draw: the options of a view, the slice of a graph that a browser gets, and the look."""
