"""What a table shows of itself: its design, found between reading and voting."""
