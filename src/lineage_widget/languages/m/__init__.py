"""Power Query M: parsed, and worked out as far as names and columns go. Nothing in it is ever run."""
