"""What all rows of a long table say about edges that are too faint for a resample."""
