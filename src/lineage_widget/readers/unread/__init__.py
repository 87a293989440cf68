"""Files that can hold lineage in a format that is not read. Each is a gap that names its format."""
