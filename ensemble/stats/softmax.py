"""Multinomial logistic regression, where only its likelihood is wanted, thousands of times over."""

import numpy as np
import scipy

_STEPS = 12
_RIDGE = 1e-5  # lets collinear columns be whitened


def softmax_log_likelihood(
    columns: np.ndarray, covariance: np.ndarray, indicators: np.ndarray, shares: np.ndarray
) -> float:
    """After a few quasi-Newton steps from the model with intercepts alone.

    `columns` are centred, and `indicators` mark all levels but the first; both are float32, with a row for each.
    """
    rows = columns.shape[1]
    # The search moves the weights of whitened columns, scaled by the levels' shares. That makes the Hessian at the
    # start about the identity. `contrast` then takes each level's logit less that of the first.
    root = np.linalg.cholesky(covariance + _RIDGE * np.eye(len(columns)))
    whiten = scipy.linalg.lapack.dtrtri(root, lower=True)[0]
    scale = np.diag(shares**-0.5)
    contrast = scale[1:] - scale[0]
    start = np.log(shares[1:] / shares[0])

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = contrast @ flat.reshape(len(shares), -1)
        logits = (weights[:, :-1] @ whiten).astype(np.float32) @ columns
        logits += (start + weights[:, -1]).astype(np.float32)[:, None]
        largest = logits.max(axis=0, initial=0)
        odds = np.exp(logits - largest)
        total = odds.sum(axis=0) + np.exp(-largest)
        value = (np.log(total) + largest - (indicators * logits).sum(axis=0)).sum(dtype=float)
        errors = odds / total - indicators
        gradient = np.column_stack([errors @ columns.T @ whiten.T, errors.sum(axis=1)])
        return value / rows, (contrast.T @ gradient).ravel() / rows

    origin = np.zeros(len(shares) * (len(columns) + 1))
    found = scipy.optimize.minimize(
        loss, origin, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS, "ftol": 1e-5}
    )
    return -rows * found.fun
