"""What the names of columns say about which comes first."""
