"""Split, parse and lower SQL to a Plan. The only package that imports sqlglot."""
