"""Cross-fitted predictions of an outcome or of a propensity: no row is predicted by a model that has seen it.

Each is a mixture of a few learners, weighted by how well they predict (the super learner: van der Laan et al. 2007).
"""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from ..stats.curves import hinge
from .rows import Covariates, Rows

_PENALTIES = np.logspace(-1, 5, 10)
_FEWEST_FOR_SPLINES, _FEWEST_FOR_TREES = 100, 1500  # rows
_MOST_FITTED = 25_000  # rows in one fit; the estimate's bias is only the product of two learners' errors
_CHUNK = 50_000
_INTERACTING = 10  # the first so many covariates, which are the strongest
_UNPENALISED = 30.0  # a feature this large is hardly shrunk
_LEAST_SHARE = 0.03
_FEW_CLUSTERS = 40

# From features and, in an outcome's model, each row's arm, to a prediction.
Fitted = Callable[[np.ndarray, np.ndarray | None], np.ndarray]
Learner = Callable[[np.ndarray, np.ndarray | None, np.ndarray, np.ndarray], Fitted]


def _with_nonlinear_terms(features: np.ndarray, is_numeric: np.ndarray) -> np.ndarray:
    """Adds linear splines of each numeric covariate, and products of the strongest covariates."""
    numeric = features[:, is_numeric]
    splines = [hinge(numeric, knot) for knot in (-0.7, 0.0, 0.7, 1.7)]
    a, b = np.triu_indices(min(features.shape[1], _INTERACTING))
    return np.hstack([features, *splines, 0.4 * features[:, a] * features[:, b]])


def _ridge(is_numeric: np.ndarray | None, *, may_vary: bool) -> Learner:
    """With nonlinear terms if `is_numeric` is given. With `may_vary`, each arm has slopes of its own."""

    def design(features: np.ndarray, arms: np.ndarray | None) -> np.ndarray:
        blocks = [features if is_numeric is None else _with_nonlinear_terms(features, is_numeric)]
        if arms is not None:
            blocks.append(_UNPENALISED * arms[:, None])
            blocks += [(arms[:, None] - 0.5) * features] * may_vary
        return np.hstack([*blocks, np.ones((len(features), 1))])

    def fit(features: np.ndarray, arms: np.ndarray | None, target: np.ndarray, weights: np.ndarray) -> Fitted:
        from sklearn.linear_model import RidgeCV

        model = RidgeCV(_PENALTIES).fit(design(features, arms), target, weights)
        return lambda features, arms: design(features, arms) @ model.coef_ + model.intercept_

    return fit


def _trees(rows: int) -> dict[str, Any]:
    leaves = 8 if rows < 5000 else 16
    return {"max_iter": 60, "max_leaf_nodes": leaves, "min_samples_leaf": 30, "max_bins": 63, "early_stopping": False}


@cache
def _openmp() -> ThreadpoolController:
    """It finds only libraries that are loaded, so scikit-learn's trees must be imported first."""
    return ThreadpoolController().select(user_api="openmp")


def _on_one_thread(method: Callable[..., Any], *arguments: np.ndarray | None) -> Any:
    """The trees' threads spin while they wait for each other, which on busy cores turns a second into a minute."""
    with _openmp().limit(limits=1):
        return method(*arguments)


def _boosted(features: np.ndarray, arms: np.ndarray | None, target: np.ndarray, weights: np.ndarray) -> Fitted:
    """Boosted trees on the residuals of a ridge regression."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    def design(features: np.ndarray, arms: np.ndarray | None) -> np.ndarray:
        return features if arms is None else np.column_stack([features, arms])

    line = _ridge(None, may_vary=True)(features, arms, target, weights)
    trees = HistGradientBoostingRegressor(**_trees(len(target)), random_state=0)
    residuals = target - line(features, arms)
    _on_one_thread(trees.fit, design(features, arms), residuals, weights if np.ptp(weights) else None)
    return lambda features, arms: line(features, arms) + _on_one_thread(trees.predict, design(features, arms))


def _constant(_: np.ndarray, __: np.ndarray | None, target: np.ndarray, weights: np.ndarray) -> Fitted:
    return lambda features, _: np.full(len(features), np.average(target, weights=weights))


def _logistic(is_numeric: np.ndarray | None) -> Learner:
    def design(features: np.ndarray) -> np.ndarray:
        return (features if is_numeric is None else _with_nonlinear_terms(features, is_numeric)).astype(float)

    def fit(features: np.ndarray, _: np.ndarray | None, target: np.ndarray, weights: np.ndarray) -> Fitted:
        from sklearn.linear_model import LogisticRegression

        model = LogisticRegression(C=1.0 if is_numeric is None else 0.2, solver="newton-cholesky", tol=1e-3)
        model.fit(design(features), target, weights)
        return lambda features, _: expit(design(features) @ model.coef_[0] + model.intercept_)

    return fit


def _boosted_logistic(features: np.ndarray, _: np.ndarray | None, target: np.ndarray, weights: np.ndarray) -> Fitted:
    from sklearn.ensemble import HistGradientBoostingClassifier

    trees = HistGradientBoostingClassifier(**_trees(len(target)), l2_regularization=1.0, random_state=0)
    _on_one_thread(trees.fit, features, target, weights if np.ptp(weights) else None)
    return lambda features, _: _on_one_thread(trees.predict_proba, features)[:, 1]


def _least_squares_mixture(predictions: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Shares that add up to 1. `predictions` is rows x learners."""
    errors = (predictions - target[:, None]) * np.sqrt(weights)[:, None]
    errors /= np.linalg.norm(errors) + 1e-300
    system = np.vstack([np.linalg.qr(errors, mode="r"), np.ones(errors.shape[1])])
    shares = lsq_linear(system, np.eye(len(system))[-1], bounds=(0, np.inf), method="bvls").x
    return shares / shares.sum()


def _likeliest_mixture(predictions: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The shares with the highest likelihood, by the EM algorithm."""
    likelihoods = np.where(target[:, None], predictions, 1 - predictions) + 1e-9
    shares = np.full(predictions.shape[1], 1 / predictions.shape[1])
    for _ in range(300):
        shares *= (weights / (likelihoods @ shares)) @ likelihoods / weights.sum()
    return shares


def _folds(rows: Rows, strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whole clusters are dealt out in turn, in order of their stratum, so that every fold has some of each arm."""
    clusters = np.arange(len(rows)) if rows.clusters is None else rows.clusters
    count = clusters.max() + 1
    folds = 10 if count < _FEW_CLUSTERS else 5 if len(rows) < 4000 else 3 if len(rows) < 2 * _MOST_FITTED else 2
    order = np.lexsort((rng.random(count), np.bincount(clusters, strata) / np.bincount(clusters)))
    return (np.argsort(order) % folds)[clusters]


class CrossFitting:
    """Each regression, named by its `role`, keeps its mixture, so later imputations refit only the learners in it."""

    def __init__(self, rows: Rows, strata: np.ndarray, rng: np.random.Generator) -> None:
        self._rows = rows
        self._folds = _folds(rows, strata, rng)
        self._shuffled = rng.permutation(len(rows))
        self._shares: dict[str, np.ndarray] = {}
        self.has_few_clusters = rows.clusters is not None and rows.clusters.max() < _FEW_CLUSTERS

    def _predicted(
        self, fitted: Sequence[Fitted], features: np.ndarray, arms: np.ndarray | None, rows: np.ndarray
    ) -> np.ndarray:
        """At `rows`, each by the model of its own fold."""
        predictions = np.empty(len(rows))
        for fold, predict in enumerate(fitted):
            places = np.flatnonzero(self._folds[rows] == fold)
            for start in range(0, len(places), _CHUNK):
                chunk = rows[places[start : start + _CHUNK]]
                predictions[places[start : start + _CHUNK]] = predict(
                    features[chunk], None if arms is None else arms[chunk]
                )
        return predictions

    def _mixed(
        self,
        role: str,
        learners: Sequence[Learner],
        features: np.ndarray,
        target: np.ndarray,
        arms: np.ndarray | None,
    ) -> np.ndarray:
        """Predictions as 1 x rows, or with arms as 2 x rows. Rows outside the two arms are not used in training."""
        usable = self._shuffled if arms is None else self._shuffled[arms[self._shuffled] < 2]
        weights = self._rows.weights
        shares = self._shares.get(role, np.ones(len(learners)))
        training = [usable[self._folds[usable] != fold][:_MOST_FITTED] for fold in range(self._folds.max() + 1)]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a fit that is exact, or slow to converge: the mixture judges it
            fitted = {
                number: [
                    learners[number](features[rows], None if arms is None else arms[rows], target[rows], weights[rows])
                    for rows in training
                ]
                for number in np.flatnonzero(shares).tolist()
            }
        if role not in self._shares:
            judged = usable[: 2 * _MOST_FITTED]
            predictions = np.column_stack(
                [self._predicted(models, features, arms, judged) for models in fitted.values()]
            )
            mixture = _likeliest_mixture if target.dtype == bool else _least_squares_mixture
            shares = mixture(predictions, target[judged], weights[judged])
            shares[shares < _LEAST_SHARE] = 0
            shares = self._shares[role] = shares / shares.sum()
        everyone = np.arange(len(target))
        settings = [None] if arms is None else [np.full(len(target), arm) for arm in range(2)]
        return np.array(
            [
                sum(shares[k] * self._predicted(fitted[k], features, setting, everyone) for k in np.flatnonzero(shares))
                for setting in settings
            ]
        )

    def _allows(self, covariates: Covariates, fewest_rows: int) -> bool:
        return covariates.values.shape[1] > 0 and len(self._rows) >= fewest_rows and not self.has_few_clusters

    def means(
        self, role: str, covariates: Covariates, target: np.ndarray, arms: np.ndarray | None = None
    ) -> np.ndarray:
        """E[target | covariates], as 1 x rows; or for both arms, as 2 x rows."""
        learners = [_ridge(None, may_vary=False)]
        if arms is not None and self._allows(covariates, 0):
            learners.append(_ridge(None, may_vary=True))
        if self._allows(covariates, _FEWEST_FOR_SPLINES):
            learners.append(_ridge(covariates.is_numeric, may_vary=True))
        if self._allows(covariates, _FEWEST_FOR_TREES):
            learners.append(_boosted)
        return self._mixed(role, learners, covariates.values, target.astype(float), arms)

    def propensity(self, role: str, covariates: Covariates, is_in_arm: np.ndarray) -> np.ndarray:
        training = self._shuffled[:_MOST_FITTED]
        has_both = all(
            np.ptp(is_in_arm[training][self._folds[training] != fold] + 0) for fold in set(self._folds[training])
        )
        if not (has_both and self._allows(covariates, 0)):
            return np.full(len(is_in_arm), np.average(is_in_arm, weights=self._rows.weights))
        learners = [_constant, _logistic(None)]
        if self._allows(covariates, _FEWEST_FOR_SPLINES):
            learners.append(_logistic(covariates.is_numeric))
        if self._allows(covariates, _FEWEST_FOR_TREES):
            learners.append(_boosted_logistic)
        return self._mixed(role, learners, covariates.values, is_in_arm, None)[0]
