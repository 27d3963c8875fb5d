"""Comparison with a true graph, and checks that need none."""
