"""From what the user passed to Inputs: choose the files, and run their readers, cached and in parallel."""
