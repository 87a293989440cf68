"""Graph fragments, our own format. docs/fragments.md describes it."""
