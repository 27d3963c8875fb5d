"""The discovery algorithms."""
