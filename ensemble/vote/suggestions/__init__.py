"""Drafting a knowledge file from what the columns are called."""
