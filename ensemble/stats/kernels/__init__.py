"""Compiled scores, tests and searches over plain arrays."""
