"""The machine that a load runs on: cache, worker processes, progress, git, and the import guard."""
