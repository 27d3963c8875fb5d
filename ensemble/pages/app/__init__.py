"""A local app that leads from a table to its findings. All that the user does is a step in one `history`."""
