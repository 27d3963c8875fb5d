"""The stage in which all rows of a long table have their say."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..data.knowledge.constraints import Constraints
from ..data.samples.views import with_quantities
from ..data.tables.table import Table
from ..notices import Notice, Severity, Topic
from ..vote.all_rows.hidden import borne_out
from ..vote.all_rows.search import Edges, search_all_rows
from ..vote.all_rows.vote import is_leaky, terms_of
from ..vote.anchor.search import SCORED_ROWS
from ..vote.ballot import Competence, RowsVote
from ..vote.decision import Decision, decide
from ..vote.hidden import PROBABLE, hidden_if_apart, under_knowledge, with_asserted
from ..vote.phases import tally_of
from ..vote.states import edge_matrix, pair_states
from .job import Poll
from .runner import Runner, Stage, Values, digest_of

FEWEST_ROWS = 5 * SCORED_ROWS
_MOST_VARIABLES = 200
_MOST_INCOMPLETE = 0.2  # leaving out more rows than this could itself make dependences
_POSSIBLE = 0.1  # a hidden cause above this probability is tested before its pair is made a sure edge


def _obstacle(table: Table) -> str:
    if len(table.variables) > _MOST_VARIABLES:
        return f"the table has over {_MOST_VARIABLES} variables"
    return "many rows have holes" if np.isnan(table.values).any(axis=0).mean() > _MOST_INCOMPLETE else ""


def _decided(probability: np.ndarray, if_apart: np.ndarray, constraints: Constraints, assumes_none: bool) -> Decision:
    probability, if_apart = under_knowledge(probability, if_apart, constraints, assumes_none)
    return decide(probability, constraints, hidden_if_apart=if_apart)


def _searched(
    table: Table, dag: np.ndarray, is_probable: np.ndarray, is_possible: np.ndarray, constraints: Constraints
) -> Values:
    if any(len(column.numbers) > 2 for column in table.columns) and not table.levels.all():
        table = with_quantities(table, also_codes=False)
    edges = search_all_rows(table, dag, constraints)
    return edges._asdict() | {"is_confounded": borne_out(table, edges, dag, is_probable, is_possible)}


def _abstaining(poll: Poll, why: str) -> Poll:
    message = f"edges too faint to show in {SCORED_ROWS:,} rows are not sought, since {why}"
    return replace(poll, record=poll.record.noting(Notice(Topic.FAINT_EDGES, Severity.NOTE, message)))


def with_all_rows(poll: Poll, competence: Competence, run: Runner) -> tuple[Poll, Competence]:
    """The other estimators and rules are kept as their papers have them. Rows that belong together count for less."""
    options, table, constraints = poll.terms.options, poll.table, poll.terms.constraints
    if options.estimator != "learned" or options.rule != "bayes" or options.across_profiles:
        return poll, competence
    if table is None:
        return poll, replace(competence, rows_vote=poll.earlier.competence.rows_vote if poll.earlier else None)
    if table.rows < FEWEST_ROWS or table.structure.units is not None:
        return poll, competence
    poll = replace(poll, record=poll.record.without(Topic.FAINT_EDGES))
    if why := _obstacle(table):
        return _abstaining(poll, why), competence

    ballot = competence.ballot(tally_of(poll.votes, options.within_experts))
    voted = partial(_decided, edge_matrix(ballot.states()), hidden_if_apart(poll.votes, competence), constraints)
    hidden = voted(assumes_none=options.no_hidden_causes).hidden
    is_probable, is_possible = hidden > PROBABLE, hidden > _POSSIBLE
    start = voted(assumes_none=True).dag  # the search knows no hidden causes
    inputs = [table.fingerprint, constraints.fingerprint, *map(digest_of, (start, is_probable, is_possible))]
    search = partial(_searched, table, start, is_probable, is_possible, constraints)
    found = run.stage(Stage("search all rows", inputs, search))
    edges = Edges(*(found[field] for field in Edges._fields))
    if is_leaky(edges):
        why = "most paths here have a faint shortcut, as noisy measurement or hidden causes would give them"
        return _abstaining(poll, why), competence
    is_compelled = edges.is_compelled | edges.is_compelled.T
    shares = pair_states(np.where(is_compelled, edges.is_compelled, (edges.z + edges.z.T > 0) / 2))
    is_confounded = with_asserted(found["is_confounded"], constraints) > 0
    vote = RowsVote(shares, terms_of(edges, ballot.edge, is_confounded))
    return poll, replace(competence, rows_vote=vote)
