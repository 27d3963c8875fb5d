"""causal-learn's matrices of endpoint marks, where `[i, j]` is the mark at i of the edge between i and j."""

import numpy as np

TAIL, ARROW, CIRCLE = -1, 1, 2
# The bits of a cell in an expert's matrix: the row causes the column; the two share a hidden cause.
CAUSES, HIDDEN = 1, 2


def has_endpoint_marks(matrix: np.ndarray) -> bool:
    """Whether a matrix holds endpoint marks. An arrow is -1 opposite 1, which no adjacency or weight matrix has."""
    return bool(np.isin(matrix, (0, TAIL, ARROW, CIRCLE)).all() and ((matrix == TAIL) & (matrix.T == ARROW)).any())


def from_endpoints(marks: np.ndarray) -> np.ndarray:
    """The directions that each edge permits: one for `-->` and `o->`, and both for `---`, `o-o` and `<->`."""
    permits = (marks == TAIL) | ((marks == CIRCLE) & (marks.T != TAIL))
    return (permits | ((marks == ARROW) & (marks.T == ARROW))).astype(np.int8)


def from_pag(marks: np.ndarray) -> np.ndarray:
    """Like `from_endpoints`, but `<->` is a hidden cause and no edge, and `o->` and `o-o` also permit a hidden one."""
    has_no_tail = (marks != 0) & (marks != TAIL) & (marks.T != TAIL)
    is_bidirected = (marks == ARROW) & (marks.T == ARROW)
    causes = from_endpoints(marks) * ~is_bidirected
    hidden = HIDDEN * has_no_tail
    return (causes | hidden).astype(np.int8)
