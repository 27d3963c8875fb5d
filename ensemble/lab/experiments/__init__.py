"""The experiments of the two source papers."""
