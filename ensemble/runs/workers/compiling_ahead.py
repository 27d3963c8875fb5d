"""The first run after installing compiles its kernels as it meets them. Other cores meanwhile compile its last ones."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np

from ...data.samples.sample import Sample
from ...data.tables.reading import read_table
from ...experts.expert import Expert
from ...experts.fci import FCI
from ...experts.fitting import fit_samples
from ...experts.registry import find_expert
from ...stats.kernels.compiling import is_first_use
from ...vote.anchor.mixed_graphs import mixed_shares
from ...vote.anchor.neutral_score import NeutralScore
from ...vote.decision import decide
from ..evaluation.checks import rejected_independences
from .fan_out import Workload
from .lifetime import collect_garbage_seldom, die_with_parent, start_module

_MIXED_GRAPHS, _NEUTRAL_SCORE, _CHECKS = "mixed graphs", "neutral score", "checks"
_COMPILED_EXPERTS = ("ges", "hc", "shapley-pc")  # beside the order search, with which a run begins


def _fit(expert: Expert, sample: Sample) -> None:
    fit_samples(expert, [sample])


def _use(part: str) -> Callable[[Sample], object]:
    if part == _MIXED_GRAPHS:
        return lambda sample: mixed_shares(sample, np.arange(1), np.eye(1, 2), True, np.random.default_rng(0))
    if part == _NEUTRAL_SCORE:
        return lambda sample: NeutralScore(sample, 0.5)(0, [1])
    if part == _CHECKS:
        return lambda sample: rejected_independences(sample, decide(np.zeros((sample.size, sample.size))))
    return partial(_fit, find_expert(part))


def compile_parts(parts: list[str]) -> None:
    """By using them on a small table."""
    rng = np.random.default_rng(0)
    table = read_table(rng.normal(size=(200, 4)).cumsum(axis=1))
    for part in parts:
        _use(part)(Sample.in_order(table, table.rows, rng))


def _last_first(work: Workload, scores_votes: bool) -> list[str]:
    has_quantities = any(not table.levels.all() for table in work.views.values())
    of_anchor = [_MIXED_GRAPHS, _NEUTRAL_SCORE] * has_quantities + [_CHECKS, FCI.name]
    experts = [expert.name for expert in reversed(work.experts) if expert.name in _COMPILED_EXPERTS]
    return of_anchor * scores_votes + experts


@contextmanager
def compiling_ahead(work: Workload, scores_votes: bool) -> Iterator[None]:
    parts = _last_first(work, scores_votes) if is_first_use() else []
    helpers = min((os.cpu_count() or 1) - 1, len(parts))
    with ExitStack() as stack:
        for first in range(helpers):
            helper = start_module(__name__, parts[first::helpers], os.environ, subprocess.DEVNULL, subprocess.DEVNULL)
            stack.enter_context(helper)
            stack.callback(helper.kill)
        yield


if __name__ == "__main__":
    die_with_parent()
    collect_garbage_seldom()
    compile_parts(sys.argv[1:])
