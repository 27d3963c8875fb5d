"""One question on one run: its rows, its contrast, its adjustment set and its estimand."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..data.tables.table import Source, Table
from ..runs.results.findings import Findings
from ..streams import Stream
from .adjustment_groups import AdjustmentGroup, adjustment_groups
from .contrast import Contrast
from .draws import Draw
from .estimands import Estimand
from .estimators.estimator import Estimator
from .fitting import contrast_in, fitted, select_covariates
from .identification import by_design, by_graph, with_covariates
from .learners import ALL_LEARNERS, Learners
from .past import is_step_change
from .question import Question, graphs_for
from .sensitivity import LinearScreen
from .timing import causes_over_time, is_ruled_out

_DOUBTFUL = 0.2  # a share of the graphs


class Inquiry:
    """`sources` are the rows that can answer it, best first. `designed` is its estimand, if the design decides that."""

    def __init__(
        self,
        found: Findings,
        table: Table,
        draws: list[Draw],
        question: Question,
        progress: Callable[[str], None],
        learners: Learners = ALL_LEARNERS,
    ) -> None:
        self.found = found
        self.table = table
        self.question = question
        self._progress = progress
        self._learners = learners
        self.designed = by_design(found, table, question)
        self.graphs = graphs = graphs_for(found, table, draws, question, is_within_step=self.designed is not None)
        self.cause, self.outcome = graphs.names([graphs.cause, graphs.outcome])
        self.is_step_change = is_step_change(graphs.table, graphs.cause)
        self.sources = graphs.table.structure.sources(graphs.table, graphs.cause, graphs.outcome)
        if self.designed:
            self.sources = [self.designed.source]
        elif self.sources[0].omits_own_past and self.outcome in causes_over_time(found, self.cause):
            self.sources = self.sources[1:]  # with feedback, the outcome's past is a confounder
        self.contrast = self._contrast_in(self.sources[0], question)
        self.is_arm_chosen = question.between is None and len(self.contrast.arms) > 2
        if self.is_arm_chosen:
            self.question = replace(question, between=self._clearest_arms())
            self.contrast = self._contrast_in(self.sources[0], self.question)

    def _contrast_in(self, source: Source, question: Question) -> Contrast:
        undetrended = self.graphs.undetrended if source.table is self.graphs.table else None
        return contrast_in(source.table, self.cause, self.outcome, question, undetrended)

    def _screen_of(self, contrast: Contrast, names: list[str]) -> tuple[LinearScreen, list[int]]:
        places = [place for place, name in enumerate(contrast.table.variables) if name in names]
        covariates = select_covariates(contrast.table, places, [contrast.cause, contrast.outcome])
        return LinearScreen(contrast, covariates), covariates

    def _clearest_arms(self) -> tuple[str, str]:
        """The reference, and the arm that differs from it most clearly."""
        names = self.graphs.names(self.graphs.usual(lambda plan: plan.adjustment))
        clarity = []
        for contrast in self.contrast.for_each_arm():
            screen, covariates = self._screen_of(contrast, names)
            value, error = screen.effect(frozenset(covariates))
            clarity.append(abs(value) / (error + 1e-300))
        return self.contrast.labels[0], self.contrast.labels[1 + int(np.argmax(clarity))]

    @property
    def has_the_graphs_rows(self) -> bool:
        return len(self.sources) == 1 and self.sources[0].table.variables == self.graphs.table.variables

    @cached_property
    def screen(self) -> LinearScreen:
        graphs = self.graphs
        if not self.has_the_graphs_rows:
            # The sets differ mostly in lags, which the rows as observed lack, so only the direction divides them.
            return LinearScreen(Contrast(graphs.table, graphs.cause, graphs.outcome), [])
        candidates = frozenset(graphs.mediators).union(*{plan.adjustment for plan in graphs.plans})
        return self._screen_of(self.contrast, graphs.names(candidates))[0]

    @cached_property
    def groups(self) -> list[AdjustmentGroup]:
        return adjustment_groups(self.graphs.draws, self.graphs.plans, self.screen)

    @cached_property
    def estimand(self) -> Estimand:
        if self.designed:
            return with_covariates(self.designed, self.graphs, self.question)
        return self.estimand_in(self.sources[0])

    def estimand_in(self, source: Source) -> Estimand:
        found, graphs, question = self.found, self.graphs, self.question
        covariates = graphs.names(sorted(self.groups[0].adjustment or ())) if question.adjust is None else []
        origins = {name: found.run.design.origin(name)[0] for name in covariates}
        if source.omits_own_past:  # a change that has lasted may have moved the past of any other variable
            confounders = {*causes_over_time(found, self.cause), *found.run.design.contexts}
            covariates = [name for name in covariates if origins[name] in confounders]
        elif self.is_step_change:
            covariates = [name for name in covariates if origins[name] != self.cause]
        return by_graph(found, graphs, source, question, question.adjust or covariates)

    def fit(self, estimand: Estimand, question: Question | None = None) -> Estimator[Any]:
        """Raises `NotEstimable`."""
        rng = Stream.EFFECT.generator(self.found.options.seed, 1)
        contrast = self.contrast  # it holds a copy of the table
        if question or estimand.source is not self.sources[0]:
            contrast = self._contrast_in(estimand.source, question or self.question)
        return fitted(estimand, contrast, question or self.question, self._learners, rng, self._progress)

    @cached_property
    def estimator(self) -> Estimator[Any]:
        return self.fit(self.estimand)

    @property
    def doubtful_covariates(self) -> list[str]:
        """Those that are left out, though a good share of the graphs adjust for them."""
        if self.designed or not self.has_the_graphs_rows:
            return []
        sets = [group.adjustment or () for group in self.groups if group.probability >= _DOUBTFUL]
        return [name for name in self.graphs.names(sorted(set().union(*sets))) if name not in self.estimand.adjustment]

    @property
    def is_ruled_out(self) -> bool:
        """A user who names an instrument thereby allows that there may be an effect."""
        found, cause = self.found, self.graphs.cause
        is_later = bool(self.graphs.table.columns[cause].lag)
        has_no_path = is_ruled_out(found, cause, found.variables.index(self.outcome), is_later=is_later)
        return has_no_path and self.question.instrument is None
