"""A run's result, its folder, and comparisons between runs."""
