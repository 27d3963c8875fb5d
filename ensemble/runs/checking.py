"""The stage that checks a DAG and estimates the slopes of its edges."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..data.samples.sample import Sample
from ..data.samples.views import with_numeric_columns
from ..data.tables.stand_ins import for_experts
from ..data.tables.table import Table
from ..graphs.graph import Graph
from ..plain import to_plain
from ..stage import Values
from ..streams import Stream
from ..vote.ballot import Competence
from ..vote.decision import Decision
from ..vote.hidden import with_asserted
from ..vote.voters.all_rows import AllRows
from .evaluation.checks import Checks, Independences, Spread, edges_per_profile, rejected_independences, stability
from .evaluation.effects import Slope, edge_slopes
from .job import Poll
from .workers.executor import Executor

_FIRST_FORMAT_WITH_THESE_SLOPES = 3
_CHECKED_ROWS = 20_000
_CELLS_FOR_SLOPES = 10_000_000


@dataclass
class _TableChecks:
    """Within one process they share a sample."""

    table: Table
    seed: int

    def _sample_of(self, table: Table, rows: int = _CHECKED_ROWS) -> Sample:
        return Sample.in_order(table, rows, Stream.CHECKS.generator(self.seed))

    @cached_property
    def _numeric(self) -> Table:
        return with_numeric_columns(self.table, also_codes=False)

    @cached_property
    def _sample(self) -> Sample:
        return self._sample_of(self._numeric)

    def slopes(self, dag: np.ndarray, has_weak_edges: bool) -> list[Slope]:
        """A weak edge needs more rows to estimate its slope, or even the slope's sign."""
        sample = self._sample_of(self._numeric, _CELLS_FOR_SLOPES // len(dag)) if has_weak_edges else self._sample
        is_untimed = np.array([column.is_untimed for column in self.table.columns])
        is_observed = is_untimed | is_untimed[:, None]
        slopes = edge_slopes(self._numeric, sample, dag * ~is_observed)
        return slopes + [self._slope_as_observed(dag, *edge) for edge in np.argwhere(dag * is_observed).tolist()]

    def _slope_as_observed(self, dag: np.ndarray, source: int, target: int) -> Slope:
        """Detrending leaves nothing of one end, so the slope comes from the rows that an effect would use."""
        rows = self.table.structure.sources(self.table, source, target)[0].table
        ends = self.table.variables[source], self.table.variables[target]
        family = [*(self.table.variables[place] for place in np.flatnonzero(dag[:, target])), ends[1]]
        rows = rows.of_variables([place for place, name in enumerate(rows.variables) if name in family])
        rows = with_numeric_columns(rows, also_codes=False)
        into_target = Graph.from_edges([(name, ends[1]) for name in family[:-1]]).among(rows.variables).matrix
        slopes = edge_slopes(rows, self._sample_of(rows), into_target)
        return next((slope for slope in slopes if slope.source == ends[0]), Slope(*ends))

    def independences(self, decision: Decision, uncaused: np.ndarray) -> Independences:
        """The tests need independent rows, which are those of the first level."""
        level = for_experts(self.table).at_levels()[0]
        sample = self._sample if level is self.table else self._sample_of(with_numeric_columns(level, also_codes=False))
        return rejected_independences(sample, decision, uncaused)


def _kept_slopes(poll: Poll, dag: np.ndarray) -> list[Slope]:
    """A contest fits only those variables again whose causes it changed."""
    earlier = poll.earlier
    if poll.competence is None or earlier is None or earlier.run.format_version < _FIRST_FORMAT_WITH_THESE_SLOPES:
        return []
    is_unchanged = dict(zip(poll.votes.variables, (earlier.decision.dag == dag).all(axis=0)))
    return [slope for slope in earlier.run.effects if is_unchanged.get(slope.target)]


def _spread(poll: Poll, competence: Competence) -> Spread:
    """It is counted before knowledge, so a contest keeps it."""
    if poll.competence is not None and poll.earlier is not None:
        return poll.earlier.run.checks.edges_per_profile
    return edges_per_profile(poll.votes, competence, poll.terms.options)


def _checks_of_votes(poll: Poll, competence: Competence) -> Checks:
    stable = stability(poll.votes, competence, poll.terms.constraints, poll.terms.options)
    return Checks(stable, _spread(poll, competence), None)


def check_values(poll: Poll, competence: Competence, decision: Decision, executor: Executor) -> Values:
    if poll.table is None:
        return {"checks": to_plain(_checks_of_votes(poll, competence)), "slopes": []}
    names, constraints = poll.votes.variables, poll.terms.constraints
    on_table = _TableChecks(poll.table, poll.terms.options.seed)
    kept = _kept_slopes(poll, decision.dag)
    unsized = decision.dag * ~np.isin(names, [slope.target for slope in kept])
    stated = replace(decision, hidden=with_asserted(decision.hidden, constraints))
    sized = executor.aside(
        "size the edges", partial(on_table.slopes, unsized, AllRows.name in competence.voters), poll.table
    )
    test = partial(on_table.independences, stated, constraints.uncaused)
    tested = executor.aside("test independences", test, poll.table)

    checks = replace(_checks_of_votes(poll, competence), independences=tested())
    slopes = {(slope.source, slope.target): slope for slope in [*kept, *sized()]}
    edges = [(names[i], names[j]) for i, j in np.argwhere(decision.dag)]
    return {"checks": to_plain(checks), "slopes": [to_plain(slopes[edge]) for edge in edges if edge in slopes]}
