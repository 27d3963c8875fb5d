"""The voters that speak after the experts have been weighed. Each is one class, and one line in `registry.py`."""
