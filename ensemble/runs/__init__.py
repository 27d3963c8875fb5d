"""A run from end to end: its input, its stages, its folder and its result."""
