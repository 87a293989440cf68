"""What every library's model builds on: the session of one run, and the base classes of models and frames."""
