"""Tables with a known graph, and the source papers' experiments on them."""
