"""The PC family: one stable skeleton, and five ways to decide which triples are colliders."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from ..data.samples.sample import Sample
from ..graphs.orientation import PartialDag
from ..stats.kernels import separation
from .expert import Expert

MAX_DEPTH = 8
MAX_TESTS = 2000  # per edge, side and size of separating set
MAX_SETS = 256  # per side of a possible collider
# The same two bounds for the whole graph, which dense data reach.
TESTS_PER_VARIABLE = 3000
SETS_PER_VARIABLE = 1000
ALPHA = 0.01

Triple = tuple[int, int, int]
Ruling = tuple[bool | None, float]  # collider, or None if ambiguous; and its rank, surest first


@dataclass(frozen=True)
class Evidence:
    """What the tests of x against z say about the y between them."""

    shapley: float
    separating_with: float
    separating: float
    in_best_set: float


def _budget(sample: Sample, per_variable: int) -> int:
    """A test costs more on categories: it passes over the rows, or over an indicator for each level."""
    cost = 5 if sample.counted else np.maximum(sample.levels - 1, 1).mean()
    return int(per_variable * max(sample.size, 20) / cost)


def _skeleton(sample: Sample, alpha: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Forbidden pairs are tested like any other: one removed untested would have no separating set,
    # and every common neighbour would be mistaken for a collider.
    adjacent, separators, p_values, bounded = sample.shared(
        ("skeleton", alpha),
        lambda: separation.stable_skeleton(
            sample.test,
            sample.constraints.required,
            alpha,
            MAX_DEPTH,
            MAX_TESTS,
            _budget(sample, TESTS_PER_VARIABLE),
        ),
    )
    if bounded:
        sample.notes.append("a dense neighbourhood hit the bound on separating sets, so extra edges may remain")
    return adjacent, separators, p_values


def _unshielded(adjacent: np.ndarray) -> Iterator[Triple]:
    for y, row in enumerate(adjacent):
        yield from ((x, y, z) for x, z in combinations(np.flatnonzero(row).tolist(), 2) if not adjacent[x, z])


def triple_evidence(sample: Sample, alpha: float) -> dict[Triple, Evidence]:
    adjacent = _skeleton(sample, alpha)[0]

    def gather() -> tuple[dict[Triple, Evidence], bool]:
        middles: dict[tuple[int, int], list[int]] = {}
        for x, y, z in _unshielded(adjacent):
            middles.setdefault((x, z), []).append(y)
        found = {}
        any_bounded = False
        sets = min(MAX_SETS, _budget(sample, SETS_PER_VARIABLE) // max(len(middles), 1))
        for (x, z), between in middles.items():
            table, bounded = separation.collider_evidence(sample.test, adjacent, x, z, alpha, sets)
            found.update({(x, y, z): Evidence(*table[:, y].tolist()) for y in between})
            any_bounded |= bounded
        return found, any_bounded

    evidence, bounded = sample.shared(("triples", alpha), gather)
    if bounded:
        sample.notes.append("a dense neighbourhood hit the bound on collider tests, so large sets were skipped")
    return evidence


def shapley_ruling(evidence: Evidence) -> Ruling:
    return evidence.shapley < -1e-12, evidence.shapley


def conservative_ruling(evidence: Evidence) -> Ruling:
    unanimous = evidence.separating > 0 and evidence.separating_with in (0, evidence.separating)
    return (evidence.separating_with == 0 if unanimous else None), 0.0


def majority_ruling(evidence: Evidence) -> Ruling:
    if 2 * evidence.separating_with == evidence.separating:
        return None, 0.0
    share = evidence.separating_with / evidence.separating
    return share < 0.5, share


def max_ruling(evidence: Evidence) -> Ruling:
    return (not evidence.in_best_set if evidence.separating else None), evidence.shapley


def _orient(sample: Sample, adjacent: np.ndarray, rulings: dict[Triple, Ruling]) -> np.ndarray:
    graph = PartialDag(adjacent, [triple for triple, (collider, _) in rulings.items() if collider is None])
    allowed = sample.constraints.allowed
    required = sample.constraints.required
    for known in (required, (adjacent != 0) & allowed & ~allowed.T):
        for a, b in np.argwhere(known).tolist():
            graph.direct(a, b)
    colliders = [(round(rank, 12), triple) for triple, (collider, rank) in rulings.items() if collider]
    for _, (x, y, z) in sorted(colliders):
        if graph.can_direct(x, y) and graph.can_direct(z, y):
            graph.direct(x, y)
            graph.direct(z, y)
    graph.propagate()
    return graph.matrix()


def fit_pc(sample: Sample, *, alpha: float) -> np.ndarray:
    adjacent, separators, p_values = _skeleton(sample, alpha)
    rulings: dict[Triple, Ruling] = {
        (x, y, z): (y not in separators[x, z].tolist(), -p_values[x, z]) for x, y, z in _unshielded(adjacent)
    }
    return _orient(sample, adjacent, rulings)


def fit_variant(rule: Callable[[Evidence], Ruling], sample: Sample, *, alpha: float) -> np.ndarray:
    rulings = {triple: rule(evidence) for triple, evidence in triple_evidence(sample, alpha).items()}
    return _orient(sample, _skeleton(sample, alpha)[0], rulings)


_OPTIONS = {"alpha": ALPHA}
PC = Expert("pc", fit_pc, options=_OPTIONS)
SHAPLEY_PC = Expert("shapley-pc", partial(fit_variant, shapley_ruling), options=_OPTIONS)
PC_CONSERVATIVE = Expert("pc-conservative", partial(fit_variant, conservative_ruling), options=_OPTIONS)
PC_MAJORITY = Expert("pc-majority", partial(fit_variant, majority_ruling), options=_OPTIONS)
PC_MAX = Expert("pc-max", partial(fit_variant, max_ruling), options=_OPTIONS)
