"""The analyses of the table itself: the anchor, the other table voters, and the statistics. Start at `evidence.py`."""
