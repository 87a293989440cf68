"""What each data library does with the calls that code makes to it."""
