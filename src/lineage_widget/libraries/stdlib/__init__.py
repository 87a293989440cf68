"""The parts of the standard library that names, settings and files pass through."""
