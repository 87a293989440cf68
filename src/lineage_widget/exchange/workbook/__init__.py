"""The workbook that `save` writes: its sheets, its cells, and how it is read back."""
