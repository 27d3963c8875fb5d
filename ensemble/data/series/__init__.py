"""From readings in time to a table in which each step stands beside its past."""
