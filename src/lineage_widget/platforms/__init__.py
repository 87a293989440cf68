"""Each platform's names, paths and defaults."""
