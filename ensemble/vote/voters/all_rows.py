"""The voter that searches all rows of a long table, for edges too weak to detect in a resample."""

from functools import partial

import numpy as np

from ...data.knowledge.constraints import Constraints
from ...data.samples.views import with_numeric_columns
from ...data.tables.stand_ins import for_experts
from ...data.tables.table import Table
from ...notices import Notice, Severity, Topic
from ...stage import Stage, Values, digest_of
from ..all_rows.hidden import confirmed
from ..all_rows.search import Edges, search_all_rows
from ..all_rows.vote import has_many_shortcuts, terms_of
from ..anchor.search import SCORED_ROWS
from ..ballot import Row
from ..decision import Decision, decide
from ..hidden import PROBABLE, hidden_if_apart, under_knowledge, with_asserted
from ..states import edge_matrix, pair_states
from .voter import Count, Voter

FEWEST_ROWS = 5 * SCORED_ROWS
_MOST_VARIABLES = 200
_MOST_INCOMPLETE = 0.2  # leaving out more rows than this could itself create dependences
_POSSIBLE = 0.1  # a hidden cause above this probability is tested before its pair is made a sure edge


def _obstacle(table: Table) -> str:
    if len(table.variables) > _MOST_VARIABLES:
        return f"the table has over {_MOST_VARIABLES} variables"
    incomplete = np.isnan(table.values).any(axis=0).mean()
    return f"over {_MOST_INCOMPLETE:.0%} of the rows have missing values" if incomplete > _MOST_INCOMPLETE else ""


def _abstention(why: str) -> Notice:
    message = f"edges too weak to detect in {SCORED_ROWS:,} rows were not searched for, since {why}"
    return Notice(Topic.WEAK_EDGES, Severity.NOTE, message)


def _decided_so_far(count: Count, assumes_none: bool) -> Decision:
    probability, if_apart = edge_matrix(count.ballot.states()), hidden_if_apart(count.votes, count.competence)
    probability, if_apart = under_knowledge(probability, if_apart, count.constraints, assumes_none)
    return decide(probability, count.constraints, hidden_if_apart=if_apart)


def _searched(
    table: Table, dag: np.ndarray, is_probable: np.ndarray, is_possible: np.ndarray, constraints: Constraints
) -> Values:
    if any(len(column.numbers) > 2 for column in table.columns) and not table.levels.all():
        table = with_numeric_columns(table, also_codes=False)
    edges = search_all_rows(table, dag, constraints)
    return edges._asdict() | {"is_confounded": confirmed(table, edges, dag, is_probable, is_possible)}


def _search(count: Count, table: Table) -> Stage:
    hidden = _decided_so_far(count, count.options.no_hidden_causes).hidden
    is_probable, is_possible = hidden > PROBABLE, hidden > _POSSIBLE
    start = _decided_so_far(count, assumes_none=True).dag  # the search assumes no hidden causes
    inputs = [table.fingerprint, count.constraints.fingerprint, *map(digest_of, (start, is_probable, is_possible))]
    search = partial(_searched, table, start, is_probable, is_possible, count.constraints)
    return Stage("search all rows", inputs, search)


class AllRows(Voter):
    name = "all rows"
    about = "The row 'all rows' comes from one search of the whole table, for edges too weak to detect in a resample."

    def vote(self, count: Count) -> Row | None:
        table = count.table
        if table is None:
            return count.earlier.get(self.name)
        if table.rows < FEWEST_ROWS or table.structure.clusters is not None:  # rows of one unit are dependent
            return None
        if why := _obstacle(table):
            count.notices.append(_abstention(why))
            return None

        found = count.compute(_search(count, for_experts(table)))
        edges = Edges(*(found[field] for field in Edges._fields))
        if has_many_shortcuts(edges):
            why = (
                "most pairs that two strong edges connect stay weakly dependent given the variable between them, "
                "which suggests measurement error or hidden causes"
            )
            count.notices.append(_abstention(why))
            return None
        is_compelled = edges.is_compelled | edges.is_compelled.T
        shares = pair_states(np.where(is_compelled, edges.is_compelled, (edges.z + edges.z.T > 0) / 2))
        is_confounded = with_asserted(found["is_confounded"], count.constraints) > 0
        edge, direction = terms_of(edges, count.ballot.edge, is_confounded).T
        return Row(self.name, shares, edge, direction)
