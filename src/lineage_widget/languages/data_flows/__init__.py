"""The script of a mapping data flow: its syntax, its expressions, and its transformations as a Plan."""
