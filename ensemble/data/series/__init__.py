"""From observations in time to a table in which each step stands beside its lagged values."""
