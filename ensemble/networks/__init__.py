"""Neural networks whose weights spell out a graph."""
