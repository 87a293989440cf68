"""One module for each kind of statement, read on tokens."""
