"""Run a Plan over the rows that are known of control tables."""
