"""Hooks for MkDocs."""

import logging

# The reference imports the flows, and Prefect then parses their docstrings without their signatures. The parser is the
# one that MkDocs listens to, so its complaints would fail a strict build.
logging.getLogger("mkdocs.plugins.griffe").addFilter(lambda record: "<module>:" not in record.getMessage())
