"""The formats that are both read and written. Each keeps its records, reader and writer together."""
