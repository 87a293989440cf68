"""Power Query's library: the functions that M code calls to get data and to shape tables."""
