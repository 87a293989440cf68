"""Plain data that every stage shares: names, spans, records and the Graph. No I/O."""
