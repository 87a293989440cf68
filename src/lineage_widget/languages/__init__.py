"""One package or module for each language. None knows a data library, an input format or a platform."""
