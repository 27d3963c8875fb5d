"""Training the model of names."""
