"""OpenLineage events. `events` checks one file's, and `combine` joins those of all files, since a run spans several."""
