"""The search over all rows of a long table, for edges that are too weak to detect in a resample."""
