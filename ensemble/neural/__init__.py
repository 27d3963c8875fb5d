"""Networks whose weights are a graph, for the neural experts and the contestable predictors."""
