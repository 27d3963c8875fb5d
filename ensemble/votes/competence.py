"""What an estimator hands to the vote."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Competence:
    prior: np.ndarray  # pairs x states
    matrices: np.ndarray  # experts x (pairs or 1) x true state x vote
    # Experts x 2: the exponent of each expert's likelihood, for adjacency and for direction.
    # All ones is the paper's equation 4.
    exponents: np.ndarray

    @property
    def is_tempered(self) -> bool:
        return not (self.exponents == 1).all()

    @property
    def weights(self) -> np.ndarray:
        """Each expert's share of the say."""
        return (self.exponents / self.exponents.sum(axis=0)).mean(axis=1)
