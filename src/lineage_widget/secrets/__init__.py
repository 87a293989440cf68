"""Recognise passwords, keys and tokens in text. `build/scrub.py` applies this to every finished Unit."""

HIDDEN = "***"
