"""Each variable's regression on its causes, and whether it still holds in new data."""
