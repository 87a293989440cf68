"""The Python language: values that may be known in part, and an interpreter that follows every possible path."""
