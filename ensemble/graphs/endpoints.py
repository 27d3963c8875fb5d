"""causal-learn's matrices of endpoint marks, where `[i, j]` is the mark at i of the edge between i and j."""

import numpy as np

TAIL, ARROW, CIRCLE = -1, 1, 2


def has_endpoint_marks(matrix: np.ndarray) -> bool:
    """An arrow has -1 opposite 1, which no matrix of causes or of weights has."""
    return bool(np.isin(matrix, (0, TAIL, ARROW, CIRCLE)).all() and ((matrix == TAIL) & (matrix.T == ARROW)).any())


def from_endpoints(marks: np.ndarray) -> np.ndarray:
    """The directions that each edge permits: one for `-->` and `o->`, and both for `---`, `o-o` and `<->`."""
    permits = (marks == TAIL) | ((marks == CIRCLE) & (marks.T != TAIL))
    return (permits | ((marks == ARROW) & (marks.T == ARROW))).astype(np.int8)
