"""How the voting paper's authors ran their experts, where that differs from our own settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...data.samples.sample import Sample
from ...data.tables.options import MIN_ROWS
from ...data.tables.table import CATEGORICAL
from ...experts.expert import Expert
from ...experts.neural import unstandardised
from ...runs.job import Discovery
from ...runs.preparing import with_committee
from ...settings import FitOptions
from ...stats.least_squares import least_squares, with_intercept
from .paper_tables import PARTITION_ROWS

_FEWEST_PARTS = 10

Fit = Callable[..., np.ndarray]


def _positive_edges(fit: Fit, sample: Sample, **options: float) -> np.ndarray:
    dag = np.array(fit(sample, **options))
    for child in range(sample.size):
        parents = np.flatnonzero(dag[:, child])
        slopes = least_squares(with_intercept(sample.values[parents].T), sample.values[child]).coefficients[1:]
        dag[parents[slopes <= 0], child] = 0
    return dag


def with_positive_edges(expert: Expert) -> Expert:
    """The authors take a LiNGAM's edge to be a coefficient above 0, so they lose the negative ones."""
    return replace(expert, fit=partial(_positive_edges, expert.fit), version=f"{expert.version} positive")


def _in_order(fit: Fit, names: Sequence[str], sample: Sample, **options: float) -> np.ndarray:
    order = np.array([sample.variables.index(name) for name in names])
    ordered = replace(
        sample,
        variables=tuple(names),
        values=sample.values[order],
        categories=tuple(sample.categories[place] for place in order),
        constraints=sample.constraints.permuted(order),
        origin=sample.origin[order],
        _shared={},
    )
    back = np.argsort(order)
    return fit(ordered, **options)[np.ix_(back, back)]


def with_experts(job: Discovery, changed: Callable[[Expert], Expert]) -> Discovery:
    return replace(job, work=replace(job.work, experts=tuple(map(changed, job.work.experts))))


def in_column_order(job: Discovery, names: Sequence[str]) -> Discovery:
    """Every fit sees the columns in this one order, where ours are shuffled for each resample."""

    def ordered(expert: Expert) -> Expert:
        return replace(expert, fit=partial(_in_order, expert.fit, names), version=f"{expert.version} {list(names)}")

    return with_experts(job, ordered)


def paper_job(
    default: Discovery, partition_rows: int = PARTITION_ROWS, raw_sizes: bool = True, positive_lingam: bool = True
) -> Discovery:
    """The paper's method on the same table, with as many resamples if there are rows for them."""
    table = default.table
    fitting = FitOptions("paper", resamples=len(default.work.resamples), resampling="bootstrap")
    if table.kind == CATEGORICAL:
        parts = min(fitting.resamples, max(_FEWEST_PARTS, table.rows // partition_rows), table.rows // MIN_ROWS)
        fitting = replace(fitting, resampling="partition", resamples=parts, max_rows=partition_rows)
    terms = replace(default.terms, options=replace(default.terms.options, estimator="ot", rule="linear"))

    def as_the_authors(expert: Expert) -> Expert:
        if raw_sizes and expert.name in ("notears", "dagma"):
            return unstandardised(expert, table)
        return with_positive_edges(expert) if positive_lingam and expert.name == "ica-lingam" else expert

    return with_experts(with_committee(terms, default.record, table, fitting), as_the_authors)
