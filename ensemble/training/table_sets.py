"""The kinds of training table. A seed gives one table, its truth, and the options of the run that votes on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..data.knowledge.rules import Knowledge
from ..graphs.orientation import topological_order
from ..lab.simulation import systems, variety
from ..lab.simulation.long_tables import long_table
from ..lab.simulation.options import Simulation
from ..lab.simulation.rough import Drawn, simulate_rough
from ..lab.simulation.structural import simulate_table
from ..lab.simulation.studies import simulate_study
from .everyday import everyday, held_out_everyday
from .problem import Problem
from .refitted import refitted_table

_WITH_TIERS, _WITH_OTHER_EXPERT = 0.1, 0.2
_WIDE = 35
_OTHER_EXPERTS = ("pc", "direct-lingam", "ica-lingam", "cam")  # they stand for those that the model does not know


def _tiers(drawn: Drawn, rng: np.random.Generator) -> Knowledge:
    """What a user might know: that some variables come before the others."""
    order = topological_order(drawn.truth.matrix, rng.permutation(len(drawn.truth.matrix)).tolist())
    cuts = np.unique(rng.integers(1, len(order), rng.integers(1, 3)))
    return Knowledge([tier.tolist() for tier in np.split(np.array(drawn.truth.variables)[order], cuts)])


def _varied(seed: int) -> Problem:
    spec = variety.varied(seed)
    if spec.variables > _WIDE:  # with many rows as well, a dense graph takes as long as hundreds of other tables
        spec = replace(spec, rows=min(spec.rows, 1500))
    drawn = simulate_rough(spec)
    rng = np.random.default_rng([seed, 2])
    knowledge = _tiers(drawn, rng) if rng.random() < _WITH_TIERS else None
    others = [str(rng.choice(_OTHER_EXPERTS))] if rng.random() < _WITH_OTHER_EXPERT else []
    # Few resamples make a table cheap. Small tables can afford the default, and so show what more of them change.
    is_small = spec.variables * spec.rows < 6000
    resamples = int(rng.choice([3, 6, 12, 24, 50] if is_small else [3, 6, 6, 9, 12]))
    return Problem.of(drawn, spec.roughness, knowledge, experts=["default", *others], resamples=resamples)


def _textbook(seed: int) -> Problem:
    frame, truth = simulate_table(variety.textbook(seed))
    return Problem.of(Drawn(frame, truth, np.zeros_like(truth.matrix)), resamples=(6, 12, 18)[seed % 3])


def _study(kind: Callable[[int], Simulation], seed: int) -> Problem:
    spec = kind(seed)
    drawn = simulate_study(spec)
    rng = np.random.default_rng([seed, 2])
    options = {"resamples": int(rng.choice([6, 9, 18]))}
    if "targets" in drawn.design and rng.random() < 0.4:
        drawn = replace(drawn, design={"context": drawn.design["context"]})
    if kind is variety.narrow and rng.random() < 0.7:  # conditions are simulated in blocks, unlike many real rows
        drawn = replace(drawn, frame=drawn.frame.sample(frac=1, random_state=rng))
    if "lags" in drawn.design:  # users often allow more lags than there are
        options["lags"] = spec.lags + int(rng.random() < 0.25)
    return Problem.of(drawn, (*spec.roughness, spec.design), None, **options)


def _rough(kind: Callable[[int], Simulation], seed: int) -> Problem:
    spec = kind(seed)
    return Problem.of(simulate_rough(spec), spec.roughness, resamples=(6, 9, 12)[seed % 3])


def _overruled(seed: int) -> Problem:
    """The user forbids the true direction of a few links. Those are still links, so the truth has them reversed."""
    drawn = simulate_rough(replace(variety.unconfounded(seed), variables=4 + seed % 7))
    problem = Problem.of(drawn, resamples=(3, 6, 9)[seed % 3])
    edges = problem.truth.edges
    forbidden = [edges[place] for place in np.random.default_rng([seed, 2]).permutation(len(edges))[: 1 + seed % 2]]
    turned = tuple(edge[::-1] if edge in forbidden else edge for edge in edges)
    return replace(problem, knowledge=Knowledge(forbidden=forbidden), truth=replace(problem.truth, edges=turned))


def _unknown_targets(seed: int) -> Problem:
    """Conditions without their targets. Where one cuts a variable off from its causes, that shows their direction."""
    rng = np.random.default_rng([seed, 2])
    spec = variety.narrow(seed)
    drawn = simulate_study(replace(spec, design="experiments", roughness=(), rows=max(spec.rows, 400)))
    drawn = replace(drawn, frame=drawn.frame.sample(frac=1, random_state=rng), design={"context": "regime"})
    return Problem.of(drawn, resamples=(6, 9, 12)[seed % 3])


def _without_lagged_effects(seed: int) -> Problem:
    """A series or a short panel without autocorrelation or lagged effects, which nearly all other series have."""
    rng = np.random.default_rng([seed, 2])
    spec = replace(variety.narrow(seed), design="", roughness=(), variables=2 + seed % 4)
    drawn = simulate_rough(replace(spec, rows=max(spec.rows, 300)))
    design: dict[str, object] = {"lags": int(rng.integers(1, 3))}
    frame = drawn.frame.copy()
    if rng.random() < 0.7:
        unit = np.arange(len(frame)) // rng.integers(5, 12)
        for name in frame.select_dtypes("float"):
            frame[name] += rng.uniform(0, 2) * frame[name].std() * rng.normal(size=unit[-1] + 1)[unit]
        frame["unit"] = unit
        design["group"] = "unit"
    return Problem.of(replace(drawn, frame=frame, design=design), resamples=(6, 9, 12)[seed % 3])


def _system(draw: Callable[[int], Drawn], seed: int) -> Problem:
    return Problem.of(draw(seed), resamples=(6, 9, 12)[seed % 3])


def _long(seed: int) -> Problem:
    return Problem.of(long_table(seed), resamples=(3, 3, 6)[seed % 3], max_rows=(5000, 20_000, 5000, 100_000)[seed % 4])


MAKERS: dict[str, Callable[[int], Problem]] = {
    "varied": _varied,
    "textbook": _textbook,
    "designed": partial(_study, variety.designed),
    "instruments": partial(_rough, variety.instrumented),
    "confounded": partial(_rough, variety.confounded),
    "questionnaires": partial(_rough, variety.questionnaire),
    "narrow": partial(_study, variety.narrow),
    "unconfounded": partial(_rough, variety.unconfounded),
    "rough categories": partial(_rough, variety.rough_categories),
    "pure noise": partial(_rough, variety.pure_noise),
    "lopsided noise": partial(_rough, variety.skewed_noise),
    "short surveys": partial(_rough, variety.short_survey),
    "few rows": partial(_rough, variety.few_rows),
    "small studies": partial(_rough, variety.small_study),
    "overruled": _overruled,
    "unknown targets": _unknown_targets,
    "memoryless": _without_lagged_effects,
    "dense and weak": partial(_system, systems.dense_and_weak),
    "cascades": partial(_system, systems.cascade),
    "sensors": partial(_system, systems.sensors),
    "smooth signals": partial(_system, systems.smooth_signals),
    "hidden of any strength": partial(_system, systems.hidden_of_any_strength),
    "hidden between effects": partial(_system, systems.hidden_between_effects),
    "rare conditions": partial(_system, systems.rare_condition),
    "idle settings": partial(_system, systems.idle_setting),
    "elicited networks": partial(_system, systems.elicited_network),
    "long": _long,
    "plain": partial(_system, systems.plain),
    "many levels": partial(_system, systems.many_levels),
    "twins": partial(_system, systems.two_readings),
    "everyday": everyday,
    "refitted": refitted_table,
    "everyday, held out": held_out_everyday,
}
