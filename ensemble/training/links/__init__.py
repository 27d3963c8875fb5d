"""Training the model of links in series."""
