"""Units that adopt a treatment at different times, and keep it.

Fixed effects would compare late adopters with earlier ones, whose effect may still be growing. So the outcome is
modelled on untreated rows alone, and each treated row is compared with its prediction (Borusyak, Jaravel and Spiess
2024).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from .contrast import FROM, TO
from .rows import Rows
from .scores import Score

_RIDGE = 1e-8  # the unit effects and the period effects are collinear


def _has_controls(rows: Rows, is_untreated: np.ndarray) -> np.ndarray:
    """Marks the rows whose unit and whose period both have an untreated row."""
    assert rows.clusters is not None and rows.periods is not None
    has_one = [np.bincount(labels, is_untreated)[labels] > 0 for labels in (rows.clusters, rows.periods)]
    return has_one[0] & has_one[1]


def is_staggered(arms: np.ndarray, rows: Rows) -> bool:
    """The rows are in order of unit and time."""
    if rows.periods is None or rows.clusters is None or not np.isin(arms, (FROM, TO)).all():
        return False
    switches = np.diff((arms == TO).astype(int)) * (np.diff(rows.clusters) == 0)
    adoptions = np.unique(rows.periods[1:][switches > 0])
    return len(adoptions) > 1 and switches.min() == 0 and bool(_has_controls(rows, arms == FROM)[arms == TO].any())


@dataclass(frozen=True, eq=False)
class ImputationScorer:
    rows: Rows
    is_treated: np.ndarray
    outcome: np.ndarray
    covariates: np.ndarray  # rows x features

    def __call__(self, weights: np.ndarray, target: np.ndarray) -> tuple[Score, Score]:
        """The effect on the treated, whatever the `target`, since that on the untreated is not identified."""
        count = len(weights)
        fitted = weights * ~self.is_treated
        target = self.is_treated & _has_controls(self.rows, fitted > 0)
        factors = (self.rows.clusters, self.rows.periods)
        levels = [sparse.csr_array((np.ones(count), (np.arange(count), labels))) for labels in factors]
        design = sparse.hstack([*levels, sparse.csr_array(self.covariates.astype(float))], format="csr")
        squares = design.T @ (design * fitted[:, None]) + _RIDGE * sparse.eye_array(design.shape[1])
        solve = splu(sparse.csc_array(squares)).solve
        untreated = design @ solve(design.T @ (fitted * self.outcome))
        gap = self.outcome - untreated
        # How much each untreated row counts in the predictions for the treated.
        reach = ~self.is_treated * (design @ solve(design.T @ (weights * target)))
        balance = target - reach
        effect = np.sum(weights * target * gap) / max(weights @ target, 1e-12)
        residual = gap - effect * self.is_treated
        return (
            Score(balance * gap, target * 1.0, balance, residual),
            Score(target * untreated + reach * gap, target * 1.0, reach, residual),
        )
