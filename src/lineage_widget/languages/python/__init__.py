"""The Python language: values that may be known in part, and an interpreter that follows every possible path.

It knows no library. All that the code uses and does not define is left to the `Libraries` of `state.py`.
"""
