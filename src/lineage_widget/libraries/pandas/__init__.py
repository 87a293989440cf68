"""pandas, and the libraries that copy its interface.

`objects` has its frames and series. Each other module adds the methods of one job, and `model` has the functions.
"""
