"""Neural networks whose input weights form a graph."""
