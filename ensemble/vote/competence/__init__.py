"""The estimators of how much each voter counts, and the ballots that they fill in. Start at `learned.py`."""
