"""Unit and time fixed effects in a panel."""

from dataclasses import dataclass

import numpy as np
import scipy

from ...stats.least_squares import least_squares, solve_normal_equations
from ...stats.scaling import z_scores
from ..tables.table import order_by_values
from .regression import innovations
from .timeline import Timeline

_FEWEST_UNITS = 5  # with fewer, the mean of a step is mostly each unit's own noise
_ALPHA = 0.002
_SHARED = 1e-6  # the share of a shared column's variance that may differ between units
_ROUNDS = 100
_MOST_WORK = 2e9  # operations, which caps the rounds of a wide panel
_CONVERGED = 1e-4
_LONG, _LARGEST_ROOT = 30, 0.9
_WIDEST_MEAN = 5.0  # standard deviations within units; with a unit root, the mean's spread would be unbounded
_MOSTLY_OBSERVED = 0.6  # a share of the rows; from here on, a column's gaps can pass for values at its unit's mean


def is_shared(timeline: Timeline, values: np.ndarray) -> np.ndarray:
    """Marks the columns that are the same for all units, such as a national price index."""
    return np.nanvar(values - timeline.period_means(values), axis=1) <= _SHARED * np.nanvar(values, axis=1)


def shares_shocks(timeline: Timeline, values: np.ndarray) -> bool:
    """An F test of time fixed effects, given each column's own lag and the columns that all units share."""
    periods = np.unique(timeline.steps, return_inverse=True)[1]
    if len(timeline) < _FEWEST_UNITS * (periods.max() + 1):
        return False
    shared = is_shared(timeline, values)
    if shared.all():
        return False
    own = timeline.centred(values[~shared])
    # In a short panel, conditioning on the lag would lose most of the steps.
    shocks = innovations(timeline, own, 1) if timeline.longest > 4 else own
    explaining = np.vstack([np.ones(len(timeline)), values[shared], timeline.shifted(values[shared], 1)])
    for shock in shocks:
        rows = ~np.isnan(shock)
        places = np.unique(periods[rows], return_inverse=True)[1]
        means = (np.bincount(places, shock[rows]) / np.bincount(places))[places]
        fit = least_squares(np.nan_to_num(explaining[:, rows]).T, means)
        rank, count = fit.rank, places.max(initial=0) + 1
        if count <= rank or rows.sum() <= count:
            continue
        between = np.sum(fit.residuals**2) / (count - rank)
        within = np.sum((shock[rows] - means) ** 2) / (rows.sum() - count)
        if scipy.stats.f.sf(between / (within + 1e-12), count - rank, rows.sum() - count) < _ALPHA / len(shocks):
            return True
    return False


def without_shared_shocks(timeline: Timeline, values: np.ndarray) -> np.ndarray:
    """Remove the means of units and of steps, by alternating projections (Gaure 2013)."""
    for _ in range(_ROUNDS):
        values = timeline.centred(values)
        shocks = timeline.period_means(values)
        values = values - shocks
        if np.nanmax(np.abs(shocks)) < 1e-7:
            break
    return values


@dataclass(frozen=True, eq=False)
class _Windows:
    """Sums over the windows w = (z_t, z_(t-1), ..., z_(t-k)) of some rows, for centred values z."""

    squares: np.ndarray  # of w w'
    sums: np.ndarray  # units x ((k + 1) * variables)
    counts: np.ndarray  # units

    @classmethod
    def of(cls, centred: np.ndarray, places: np.ndarray, units: np.ndarray) -> "_Windows":
        """`places` is (k + 1) x rows."""
        stacked = np.vstack([centred[:, at_lag] for at_lag in places])
        owners = units[places[0]]
        sums = np.array([np.bincount(owners, column, units.max() + 1) for column in stacked]).T
        return cls(stacked @ stacked.T, sums, np.bincount(owners, minlength=units.max() + 1))

    def filter(self, means: np.ndarray, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """F = [I, -A_1, ..., -A_k], which turns a window into its shock, and the precision of that shock.

        Both are fitted to x = z + m, where m has these `means` (units x variables), and `spread` is the sum of its
        covariance over the windows.
        """
        size = means.shape[1]
        repeats = len(self.squares) // size
        tiled = np.tile(means, repeats)
        cross = self.sums.T @ tiled
        moments = self.squares + cross + cross.T + (tiled.T * self.counts) @ tiled + np.tile(spread, (repeats, repeats))
        rows = self.counts.sum()
        moments = moments / rows + (1e-6 + (len(moments) / rows) ** 2) * np.eye(len(moments))  # few rows need a ridge
        transition = np.linalg.solve(moments[size:, size:], moments[size:, :size]).T
        shock = np.hstack([np.eye(size), -transition])
        return shock, np.linalg.inv(shock @ moments @ shock.T)


def with_typical_means(timeline: Timeline, values: np.ndarray, seed: int = 0) -> np.ndarray:
    """Centred values, plus a draw of m that ignores the unit's own observations. Runs of format 2 rely on it."""
    centred = timeline.centred(values)
    sizes = np.bincount(timeline.units)
    now = np.nan_to_num(centred)
    before = np.nan_to_num(timeline.shifted(centred, 1))
    has_past = timeline.earlier(1) >= 0
    share = len(sizes) / len(timeline.units)  # 1 / T, where a unit has T steps on average
    lag_0 = now @ now.T / now.shape[1]
    lag_1 = now @ before.T / max(has_past.sum(), 1)
    # `lost` is the covariance of a mean of T steps of x_t = A x_(t-1) + noise, which centring took from both lags.
    # It is the fixed point of these equations, in which each matrix is variables x variables and A is `transition`:
    #   A = (lag_1 + lost) (lag_0 + lost)^-1
    #   S = I / 2 + sum_(0 < k < T) (1 - k / T) A^k
    #   lost = (S (lag_0 + lost) + (lag_0 + lost) S') / T
    identity = np.eye(len(values))
    lost = np.zeros_like(lag_0)
    for _ in range(8):
        transition = (lag_1 + lost) @ np.linalg.pinv(lag_0 + lost)
        transition *= min(1.0, _LARGEST_ROOT / (np.abs(np.linalg.eigvals(transition)).max() + 1e-9))
        length = round(1 / share)
        power = identity
        total = identity / 2
        for lag in range(1, min(length, 100)):
            power = power @ transition
            total = total + (1 - lag / length) * power
        lost = share * (total @ (lag_0 + lost) + (lag_0 + lost) @ total.T)
    variances, axes = np.linalg.eigh(lost)
    draws = np.random.default_rng(seed).normal(size=(len(values), len(sizes)))
    if len(sizes) > len(values):  # whitened, so that chance adds no covariance of its own
        draws = np.linalg.qr(draws.T)[0].T * len(sizes) ** 0.5
    # Variables x units, with covariance lost * T / size for a unit of that size.
    levels = (axes * np.sqrt(np.maximum(variances, 0))) @ draws / np.sqrt(sizes * share)
    return centred + levels[:, timeline.units]


def _with_likely_means(timeline: Timeline, values: np.ndarray, seed: int) -> np.ndarray:
    """Centred values, plus a draw of m from its posterior given the unit's own observations.

    The deviations from the fixed effect are a stationary vector autoregression, fitted by expectation-maximisation.
    With D = I - Σ A_k and the shocks' precision Q, each row adds D' Q D to the precision of m, and -D' Q F w to
    precision times mean. A row with fewer lags uses the autoregression of that lower order.
    """
    centred = timeline.centred(values)
    scale = np.nanstd(centred, axis=1, keepdims=True) + 1e-12
    known = np.nan_to_num(centred / scale)
    size, units = len(values), timeline.units
    order = int(np.digitize(np.median(np.bincount(units)), [3, 6]))
    places = np.array([timeline.earlier(lag) for lag in range(order + 1)])
    depth = np.cumprod(places[1:] >= 0, axis=0).sum(axis=0)
    depths = [k for k in range(order + 1) if (depth >= k).any()]
    fitted = [_Windows.of(known, places[: k + 1, depth >= k], units) for k in depths]
    applied = [_Windows.of(known, places[: k + 1, depth == k], units) for k in depths]
    # Units with the same counts of rows share a precision.
    patterns, pattern_of = np.unique(np.array([windows.counts for windows in applied]).T, axis=0, return_inverse=True)
    means = np.zeros((units.max() + 1, size))
    covariances: np.ndarray = np.zeros((len(patterns), size, size))
    for _ in range(int(np.clip(_MOST_WORK / (size**3 * (len(patterns) + 30)), 3, _ROUNDS))):
        precisions = np.zeros_like(covariances)
        information = np.zeros_like(means)
        for all_rows, own_rows, counts in zip(fitted, applied, patterns.T):
            spread = np.tensordot(np.bincount(pattern_of, all_rows.counts), covariances, 1)
            shock, precision = all_rows.filter(means, spread)
            long_run = shock.reshape(size, -1, size).sum(axis=1)
            precisions += counts[:, None, None] * (long_run.T @ precision @ long_run)
            information -= own_rows.sums @ shock.T @ precision @ long_run
        strengths, axes = np.linalg.eigh(precisions)
        covariances = axes / np.maximum(strengths, _WIDEST_MEAN**-2)[:, None] @ axes.mT
        before = means.copy()
        for pattern, covariance in enumerate(covariances):
            means[pattern_of == pattern] = information[pattern_of == pattern] @ covariance
        if np.abs(means - before).max() < _CONVERGED:
            break
    draws = np.random.default_rng(seed).normal(size=(len(means), size))
    if len(draws) > size:  # whitened, so that chance adds no covariance of its own
        draws = np.linalg.qr(draws)[0] * len(draws) ** 0.5
    for pattern, covariance in enumerate(covariances):
        means[pattern_of == pattern] += draws[pattern_of == pattern] @ np.linalg.cholesky(covariance).T
    return centred + scale * means.T[:, units]


def _with_drawn_means(timeline: Timeline, values: np.ndarray, seed: int) -> np.ndarray:
    """In a long panel the observations say almost nothing about m, so the quicker, unconditional draw is as good."""
    is_long = np.median(np.bincount(timeline.units)) >= _LONG
    return (with_typical_means if is_long else _with_likely_means)(timeline, values, seed)


def _on_its_own_rows(timeline: Timeline, column: np.ndarray, others: np.ndarray, seed: int) -> np.ndarray:
    """A column that was measured at few steps is a shorter panel, with a larger m.

    The `others` have lost their fixed effects, so they tell a part of that m. Only the rest is drawn.
    """
    rows = np.flatnonzero(~np.isnan(column))
    own = timeline.of_rows(rows)
    given = z_scores(np.vstack([timeline.shifted(others, lag)[:, rows] for lag in (-1, 0, 1)]))
    within = own.centred(given)
    slopes = solve_normal_equations(within @ within.T, within @ column[rows], penalty=len(given))
    explained = slopes @ given
    deviations = np.full(len(column), np.nan)
    deviations[rows] = explained + _with_drawn_means(own, (column[rows] - explained)[None], seed)[0]
    return deviations


def without_unit_levels(timeline: Timeline, values: np.ndarray) -> np.ndarray:
    """Remove unit fixed effects. A unit's mean is its fixed effect plus the mean m of its deviations from that.

    Removing both biases the slopes on lags downwards (Nickell 1981), so a draw of m is added back.
    """
    order = order_by_values(values)
    observed = (~np.isnan(values)).sum(axis=1)
    is_sparse = observed[order] < _MOSTLY_OBSERVED * observed.max()
    deviations = _with_drawn_means(timeline, values[order[~is_sparse]], seed=0)
    for place in order[is_sparse]:  # each with draws of its own
        deviations = np.vstack([deviations, _on_its_own_rows(timeline, values[place], deviations, len(deviations))])
    return deviations[np.argsort([*order[~is_sparse], *order[is_sparse]])]


def error_of_lags(timeline: Timeline, values: np.ndarray) -> float:
    """How many times larger the standard error of a slope on a lag is than it seems after `without_unit_levels`.

    A regression takes the draws of m for observations. This compares the information on the memory r of a stationary
    autoregression of T steps: (T - 1) / (1 - r²) if the fixed effect is known, and otherwise that of the T - 1 first
    differences. With their covariance C and P = C^-1 dC/dr, that is (tr P² - (tr P)² / (T - 1)) / 2.
    """
    steps = max(int(np.median(np.bincount(timeline.units))), 3)
    if steps >= _LONG:  # the draws then ignore the observations
        return 1.0
    scores = z_scores(values)
    memory = float(np.clip(np.nanmean(scores * timeline.shifted(scores, 1)), 0, _LARGEST_ROOT))
    differences = np.diff(np.eye(steps), axis=0)

    def covariance(root: float) -> np.ndarray:
        return differences @ scipy.linalg.toeplitz(root ** np.arange(steps) / (1 - root**2)) @ differences.T

    change = np.linalg.solve(covariance(memory), (covariance(memory + 1e-6) - covariance(memory)) / 1e-6)
    information = (np.trace(change @ change) - np.trace(change) ** 2 / (steps - 1)) / 2
    return float(np.sqrt(max((steps - 1) / (1 - memory**2) / information, 1)))
