"""Show a diagram in a notebook: the live widget, and what stands in for it on other hosts."""
