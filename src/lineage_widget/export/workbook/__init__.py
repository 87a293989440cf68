"""Write an Excel workbook: the mapping, the origins of final columns, a dictionary and the gaps."""
