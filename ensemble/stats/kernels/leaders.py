"""Finding the best move when leading ones keep turning out to be illegal."""

import numpy as np

from .compiling import TIE, inner_kernel


@inner_kernel
def top_of(gains: np.ndarray, places: np.ndarray) -> float:
    top = 0.0
    for place in places:
        top = gains[place] if gains[place] > top else top
    return top


@inner_kernel
def leader(gains: np.ndarray, tops: np.ndarray) -> tuple[int, int]:
    """The first (source, target) that ties for the best positive `gains[target, source]`, or -1s.

    `tops` holds each row's top, so a rejected move costs one row and not the whole matrix.
    """
    best = 0.0
    for top in tops:
        best = top if top > best else best
    if best > TIE:
        for target in range(len(tops)):
            if tops[target] > best - TIE:
                for source in range(len(tops)):
                    if gains[target, source] > best - TIE:
                        return source, target
    return -1, -1
