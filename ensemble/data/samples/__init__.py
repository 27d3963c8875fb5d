"""Views and resamples of a table, imputed and ready for the kernels."""
