"""How each variable follows from its causes, and whether it still does in new data."""
