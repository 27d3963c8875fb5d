"""Simulated tables, voted on once and stored, so that trying a model takes no fits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..anchor.evidence import gather_evidence, proposals_for
from ..errors import InputError
from ..graphs.graph import Graph
from ..graphs.orientation import topological_order
from ..knowledge.rules import Knowledge
from ..runs.in_process import fit_here
from ..runs.preparing import prepare_discovery
from ..simulation.options import Simulation
from ..simulation.rough import Drawn, simulate_rough
from ..simulation.structural import simulate_table
from ..simulation.studies import simulate_study
from ..simulation.variety import (
    confounded,
    designed,
    instrumented,
    narrow,
    questionnaire,
    textbook,
    unconfounded,
    varied,
)
from ..votes.evidence import Evidence
from ..votes.files import read_votes, write_votes
from ..votes.votes import Votes

# Seeds below this are never trained or tuned on, so that benchmarks and tests can use them.
FIRST_SEED = 1_000_000
_WITH_TIERS, _WIDE = 0.1, 35
_GUESTS = ("pc", "direct-lingam", "ica-lingam", "cam")  # they stand for the experts that the model does not know


@dataclass(frozen=True, eq=False)
class Lesson:
    votes: Votes
    evidence: dict[str, Evidence]
    truth: np.ndarray  # d x d
    confounded: np.ndarray  # d x d
    kinds: tuple[str, ...]  # of roughness

    def write(self, folder: Path) -> None:
        """The truth goes last and whole, as the sign that the lesson is complete."""
        folder.mkdir(parents=True, exist_ok=True)
        write_votes(folder / "votes.npz", self.votes, None, self.evidence)
        np.savez(folder / "draft.npz", truth=self.truth, confounded=self.confounded, kinds=np.array(self.kinds, str))
        (folder / "draft.npz").replace(folder / "truth.npz")

    @classmethod
    def read(cls, folder: Path) -> Lesson:
        votes, _, evidence = read_votes(folder / "votes.npz")
        with np.load(folder / "truth.npz") as known:
            return cls(votes, evidence, known["truth"], known["confounded"], tuple(known["kinds"].tolist()))


def take_lesson(drawn: Drawn, kinds: tuple[str, ...], knowledge: Knowledge | None = None, **options: Any) -> Lesson:
    """Fits and evidence come from the very code of a run, which never sees the truth."""
    poll = fit_here(prepare_discovery(drawn.frame, None, knowledge, drawn.design | options))
    seed, constraints = poll.terms.options.seed, poll.terms.constraints
    evidence = {
        name: gather_evidence(proposals_for(name, poll.votes), view, constraints, seed)
        for name, view in poll.views.items()
    }
    names = poll.votes.variables
    hidden = replace(drawn.truth, matrix=drawn.confounded).among(names).matrix
    truth = Graph.from_edges([*drawn.truth.edges, *drawn.shifts]).among(names).matrix
    return Lesson(poll.votes, evidence, truth, hidden, kinds)


def _tiers(drawn: Drawn, rng: np.random.Generator) -> Knowledge:
    """What a user might know: that some variables come before the others."""
    order = topological_order(drawn.truth.matrix, rng.permutation(len(drawn.truth.matrix)).tolist())
    tiers = np.split(np.array(drawn.truth.variables)[order], np.unique(rng.integers(1, len(order), rng.integers(1, 3))))
    return Knowledge([tier.tolist() for tier in tiers])


def _varied_lesson(seed: int) -> Lesson:
    spec = varied(seed)
    if spec.variables > _WIDE:  # with many rows as well, a hairball takes as long as hundreds of other lessons
        spec = replace(spec, rows=min(spec.rows, 1500))
    drawn, rng = simulate_rough(spec), np.random.default_rng([seed, 2])
    knowledge = _tiers(drawn, rng) if rng.random() < _WITH_TIERS else None
    guests = [str(rng.choice(_GUESTS))] if rng.random() < 0.2 else []
    # Few resamples make a table cheap. Small tables can afford the default, and so show what more of them change.
    is_small = spec.variables * spec.rows < 6000
    resamples = int(rng.choice([3, 6, 12, 24, 50] if is_small else [3, 6, 6, 9, 12]))
    return take_lesson(drawn, tuple(spec.roughness), knowledge, experts=["default", *guests], resamples=resamples)


def _textbook_lesson(seed: int) -> Lesson:
    frame, truth = simulate_table(textbook(seed))
    return take_lesson(Drawn(frame, truth, np.zeros_like(truth.matrix)), (), resamples=(6, 12, 18)[seed % 3])


def _study_lesson(kind: Callable[[int], Simulation], seed: int) -> Lesson:
    spec, rng = kind(seed), np.random.default_rng([seed, 2])
    drawn, options = simulate_study(spec), {"resamples": int(rng.choice([6, 9, 18]))}
    if "targets" in drawn.design and rng.random() < 0.4:
        drawn = replace(drawn, design={"context": drawn.design["context"]})
    if kind is narrow and rng.random() < 0.7:  # conditions are simulated in blocks, which real rows need not show
        drawn = replace(drawn, frame=drawn.frame.sample(frac=1, random_state=rng))
    if "lags" in drawn.design:  # users often allow more lags than there are
        options["lags"] = spec.lags + int(rng.random() < 0.25)
    return take_lesson(drawn, (*spec.roughness, spec.design), None, **options)


def _special_lesson(kind: Callable[[int], Simulation], seed: int) -> Lesson:
    spec = kind(seed)
    return take_lesson(simulate_rough(spec), tuple(spec.roughness), resamples=(6, 9, 12)[seed % 3])


# Each course has its number of lessons, and a million seeds of its own.
COURSES: dict[str, tuple[int, Callable[[int], Lesson]]] = {
    "varied": (1800, _varied_lesson),
    "textbook": (150, _textbook_lesson),
    "designed": (400, partial(_study_lesson, designed)),
    "instruments": (150, partial(_special_lesson, instrumented)),
    "confounded": (800, partial(_special_lesson, confounded)),
    "questionnaires": (100, partial(_special_lesson, questionnaire)),
    "narrow": (1300, partial(_study_lesson, narrow)),
    "unconfounded": (800, partial(_special_lesson, unconfounded)),
}


def lesson_of(course: str, number: int) -> Lesson:
    return COURSES[course][1](FIRST_SEED * (1 + list(COURSES).index(course)) + number)


def store_lesson(course: str, number: int, root: Path) -> Path | None:
    """Its folder, made unless it is there. None for a table that the product refuses, such as one with one column."""
    folder = root / f"{course}-{number:05}"
    if not (folder / "truth.npz").exists():
        try:
            lesson_of(course, number).write(folder)
        except InputError:
            return None
    return folder
