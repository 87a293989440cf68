"""Lower the tree of a query to operators."""
