"""The rows and columns of one fit, with their missing cells imputed."""

from collections.abc import Sequence

import numpy as np

from ..data.tables.table import Role
from .censoring import PseudoValues
from .contrast import FROM, TO, Contrast, in_units
from .imputation import imputation_count, impute
from .learners import CrossFitting, Learners
from .obstacles import require_arms, require_variation
from .regressions import Regressions
from .rows import Covariates, Rows, by_association, encoded

_MOST_AUXILIARY = 8  # other columns, which serve only as predictors in imputation


class Study:
    """`further` are the instrument or the mediators. `adjustment` has the strongest covariates first."""

    def __init__(
        self,
        contrast: Contrast,
        rows: Rows,
        adjustment: Sequence[int],
        further: Sequence[int],
        learners: Learners,
        rng: np.random.Generator,
    ) -> None:
        self.contrast = contrast
        self.table = table = contrast.table
        self.rows = rows
        self.adjustment = adjustment
        self._further = further
        self._rng = rng
        places = [contrast.cause, contrast.outcome, *further, *adjustment]
        is_missing = np.isnan(table.values[np.ix_(np.array(places), rows.places)])
        self.rows_with_holes = int(is_missing.any(axis=0).sum())
        if self.rows_with_holes:
            incomplete = np.array(places)[is_missing.any(axis=1)].tolist()
            others = set(np.flatnonzero(np.isnan(table.values).mean(axis=1) < 0.01).tolist()) - set(places)
            places += list(by_association(table, others, incomplete))[:_MOST_AUXILIARY] if others else []
        self._places = places
        self._values = table.values[np.ix_(np.array(places), rows.places)]
        self._is_missing = np.isnan(self._values)
        self.imputations = imputation_count(self._is_missing)
        self._fitting = CrossFitting(rows, self._strata, learners, rng)

    def impute(self) -> None:
        impute(self._values, self.table.levels[self._places], self._is_missing, self._rng)

    def column(self, place: int) -> np.ndarray:
        return self._values[self._places.index(place)]

    def numbers(self, place: int) -> np.ndarray:
        return in_units(self.table.columns[place], self.column(place))

    def covariates(self, places: Sequence[int]) -> Covariates:
        return encoded([self.column(place) for place in places], places, self.table.levels, len(self.rows))

    @property
    def cause(self) -> np.ndarray:
        """Each row's arm, or its number in the user's units."""
        return self.contrast.cause_values(self._values[0])

    @property
    def _strata(self) -> np.ndarray:
        return self.cause if self.contrast.has_arms else np.zeros(len(self.rows), int)

    def pseudo_values(self) -> PseudoValues:
        contrast = self.contrast
        assert contrast.follow_up is not None
        slopes = [] if contrast.has_arms else [contrast.cause]
        features = self.covariates([*slopes, *self._further, *self.adjustment]).values
        return PseudoValues(contrast.follow_up, self.rows.places, self._strata, features, self.rows.weights)

    def outcome(self) -> np.ndarray:
        if self.contrast.follow_up:
            return self.pseudo_values().outcomes()[0]
        return self.contrast.outcome_values(self._values[1])

    def regressions(self, cause: int, *, is_randomised: bool = False) -> Regressions:
        """For the effects of the variable at `cause`. Raises `NotEstimable`."""
        contrast, rows = self.contrast, self.rows
        is_asked = cause == contrast.cause
        values = self.cause if is_asked else self.numbers(cause)
        has_arms = is_asked and contrast.has_arms
        if has_arms:
            require_arms(contrast, values, rows)
        covariates = self.covariates(self.adjustment)
        contexts = [place for place in self.adjustment if self.table.columns[place].role is Role.CONTEXT]
        assigning = covariates.of(contexts) if is_randomised else covariates
        varied = (values == TO) - 1.0 * (values == FROM) if has_arms else values
        residual_share = require_variation(self.table, cause, varied, assigning, rows)
        arms = len(contrast.arms) if has_arms else 0
        observed = contrast.undetrended[rows.places] if is_asked and contrast.undetrended is not None else None
        return Regressions(
            rows, self._fitting, values, arms, covariates, assigning, residual_share, undetrended=observed
        )
