"""The widget's picture with no browser.

All but `drawing.py` and `sankey.py` are twins of their namesakes in `js/src/graph/` and `js/src/layout/`, for a
picture that nobody has touched. `tests/export/cases/layouts.json` holds both sides to the same numbers.
"""
