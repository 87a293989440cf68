"""polars, eager and lazy. A frame is a sheet, and an expression waits for the sheet that it is used on."""
