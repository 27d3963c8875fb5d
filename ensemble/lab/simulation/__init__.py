"""Data and votes with a known graph."""
