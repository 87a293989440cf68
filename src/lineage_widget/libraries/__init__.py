"""What each library does with the calls made to it: one module or package each, and a row in `registry.py`."""
