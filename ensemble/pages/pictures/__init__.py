"""The evidence on a pair, as summaries that a page can draw and as Matplotlib figures."""
