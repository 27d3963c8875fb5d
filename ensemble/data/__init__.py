"""From a file to what experts see: the table, its design, the user's knowledge, and the views and resamples."""
