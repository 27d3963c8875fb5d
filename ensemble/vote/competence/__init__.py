"""Whom to trust: the estimators, and the ballots that they fill in. `protocol.py` is the place to start."""
