"""Predicting the causal order of columns from their names."""
