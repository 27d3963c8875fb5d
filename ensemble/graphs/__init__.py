"""The graph type, its files and its layout."""
