"""Snowpark, whose frames and columns are PySpark's under other names and with Snowflake's SQL."""
