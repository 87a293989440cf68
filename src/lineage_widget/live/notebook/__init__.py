"""The running notebook: the cells that have run, and the frames that its variables hold."""
