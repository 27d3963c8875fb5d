"""A search of its own: what the table says about the edges that the experts proposed."""
