"""The Kusto Query Language: queries and management commands, lowered to the Plan."""
