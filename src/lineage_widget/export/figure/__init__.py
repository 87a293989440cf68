"""The widget's picture with no browser.

The modules are twins of their namesakes in `js/src/graph/` and `js/src/layout/`, for a picture that nobody has touched.
`path.py` also holds the walks of `trace.ts`. `tests/export/cases/layouts.json` holds both sides to the same numbers.
"""
