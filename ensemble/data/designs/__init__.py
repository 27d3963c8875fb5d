"""Tables whose rows are not independent and alike: groups, contexts, frequencies and time."""
