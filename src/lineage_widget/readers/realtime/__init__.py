"""Real-time items: KQL scripts, querysets and dashboards, eventstreams, and mirrored databases."""
