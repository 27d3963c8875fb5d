"""What the user knows before any fit."""
