"""The total effect of one variable on another, averaged over plausible graphs."""
