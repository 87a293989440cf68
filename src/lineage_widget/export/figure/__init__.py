"""A figure for a page: as wide as asked, with whole names and no small text.

`path.py` and `overview.py` say what it shows, as the cards and links of `cards.py`. `layout.py` places them, and
`drawing.py` writes the SVG.
"""
