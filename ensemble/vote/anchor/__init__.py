"""What the table itself says: the anchor, the other table voters, and the statistics. `evidence.py` gathers them."""
