"""Differentiable structure learning: torch modules whose weights are a graph, for experts and for predictors."""
