"""What a run found, and the questions that can be asked of it without the experts."""
