"""One place, one node: the spellings of an address, and the files, partitions and tables in a folder."""
