"""Resamples of a table, made complete and ready for the kernels."""
