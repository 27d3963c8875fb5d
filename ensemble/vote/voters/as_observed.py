"""The voter of the rows as they were observed: without lags, detrending or fixed effects."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...data.designs.clock import Clock
from ...data.designs.groups import FewGroups
from ...data.knowledge.constraints import Constraints
from ...data.series.plan import SeriesPlan
from ...data.series.table import SeriesTable, Steps
from ...data.series.timeline import Timeline
from ...data.tables.table import Table
from ...options import Step
from ...stage import Stage, Values
from ..ballot import Row
from ..links.levels import Levels, own_vote, with_levels
from ..links.model import Trust, shipped_link_model
from ..links.observed import ObservedRows
from ..links.pooling import at_any_lag, over_all_lags, terms_to, voted_edges
from ..states import pair_states, symmetric
from .all_lags import links_of
from .voter import Count, Voter

_TESTED = 0.05  # a pair that is less probable in the rows as observed is not worth a test
_MOST_COVARIATES = 6


def _rules_among(constraints: Constraints, places: np.ndarray) -> Constraints:
    assert constraints.given is not None
    return constraints.permuted(places).without_causes_of(constraints.given[places])


def observations_of(table: Table | None) -> tuple[Steps, SeriesPlan] | None:
    """None where the design loses nothing that this voter could find."""
    if isinstance(table, SeriesTable) and table.follows_its_plan:
        has_a_pair = sum(not (column.lag or column.is_derived) for column in table.columns) > 1
        return (table.history.observations, table.history.plan) if has_a_pair else None
    if table is not None and any(column.is_untimed for column in table.columns):
        groups = table.structure
        assert isinstance(groups, FewGroups) and groups.clusters is not None
        order = np.argsort(groups.clusters, kind="stable")
        at_one_time = Timeline(groups.clusters[order], Clock(np.zeros(table.rows, np.int64)))
        observed = groups.without_label(table)
        return Steps(Table(observed.columns, observed.values[:, order]), at_one_time), SeriesPlan()
    return None


def found_in_levels(count: Count, table: Table, observations: Steps, plan: SeriesPlan) -> Values:
    """The fields of `Levels`."""
    observed = observations.table
    names = [column.name for column in observed.columns if column.name in table.variables and not column.is_derived]
    places = np.array([table.variables.index(name) for name in names])
    kept = [observed.variables.index(name) for name in names]
    rows = ObservedRows(observations, plan)
    fitted = observed.of_variables(kept).with_rows(rows.worth_fitting())
    edges, hidden = count.vote_as_independent(fitted, _rules_among(count.constraints, places))

    # An edge is tested given its target's other causes, in these rows or at any lag.
    by_experts = replace(count, competence=replace(count.competence, voters={})).ballot
    links = at_any_lag(voted_edges(by_experts, count.constraints), count.design.origin_places(table.variables))
    causes = np.maximum((edges + edges.T) * (edges > edges.T), links[np.ix_(places, places)])
    np.fill_diagonal(causes, 0)
    tests = np.zeros((3, len(names), len(names)))
    is_tested = (edges + edges.T + hidden > _TESTED) & ~np.array([table.columns[place].is_given for place in places])
    for cause, effect in np.argwhere(is_tested):
        others = [k for k in np.argsort(-causes[:, effect], kind="stable") if causes[k, effect] > 0.5 and k != cause]
        tests[:, cause, effect] = rows.tested(kept[cause], kept[effect], [kept[k] for k in others[:_MOST_COVARIATES]])
    is_untimed = np.array([table.columns[place].is_untimed for place in places])
    return Levels(places, is_untimed, edges, hidden, *tests)._asdict()


class AsObserved(Voter):
    name = "as observed"
    about = (
        "The row 'as observed' is the vote on the data without lags or detrending, at the effective sample size. "
        "It alone judges a column that is fixed for each unit, shared by all units or given by the calendar."
    )

    def _levels(self, count: Count) -> Levels | None:
        table = count.table
        if table is None or (observed := observations_of(table)) is None:
            earlier = count.earlier.get(self.name)
            return earlier and Levels(**earlier.details)
        observations, plan = observed
        settings = [count.options.key(Step.COMPETENCE), count.constraints.fingerprint, repr(plan)]
        inputs = [table.source_hash, table.fingerprint, count.votes.fingerprint, *settings]
        find = partial(found_in_levels, count, table, observations, plan)
        return Levels(**count.compute(Stage("vote on the rows as observed", inputs, find)))

    def vote(self, count: Count) -> Row | None:
        if (levels := self._levels(count)) is None:
            return None
        model = shipped_link_model()
        cells = np.ix_(levels.places, levels.places)
        edges = voted_edges(count.ballot, count.constraints)
        linked = over_all_lags(edges, count.design.origin_places(count.votes.variables), links_of(count.competence))
        is_judged = np.zeros(edges.shape, bool)
        is_judged[:, levels.places[levels.is_untimed]] = True
        edges[is_judged] = 0  # no lag causes a variable that has none
        is_judged[cells] = True
        trust = model.trust if count.design.past else Trust()  # without lags, the experts have judged the other pairs
        edges[cells] = with_levels(edges[cells], linked[cells], levels, trust)
        own = np.zeros(edges.shape, np.float32)
        own[cells] = own_vote(levels)
        edge, direction = terms_to(edges, count.ballot, is_judged).T
        return Row(self.name, pair_states(own), edge, direction, levels._asdict(), model.digest)

    def hidden_if_apart(self, count: Count, row: Row) -> np.ndarray | None:
        """For a variable without lags, that too comes from the rows as observed."""
        if count.competence.hidden_if_apart is None:
            return None
        levels = Levels(**row.details)
        cells = np.ix_(levels.places, levels.places)
        if_apart = symmetric(count.competence.hidden_if_apart)
        if_apart[cells] = np.where(levels.is_timed, if_apart[cells], levels.hidden_if_apart * levels.holds)
        return if_apart[np.triu_indices(len(if_apart), 1)]
