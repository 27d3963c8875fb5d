"""The voters that vote after the experts have been weighed. Each is one class, and one line in `registry.py`."""
