"""What makes the model of names."""
