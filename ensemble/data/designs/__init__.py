"""Study designs whose rows are not independent and identically distributed: groups, contexts, weights and time."""
