"""Recognise passwords, keys and tokens in text. `link/scrub.py` applies this to every finished Unit."""

HIDDEN = "***"
