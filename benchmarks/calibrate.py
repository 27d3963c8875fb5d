"""Fit the anchored estimator's constants on the tuning tables, and write calibration.json."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
from cases import Case, in_parallel, simulated
from sklearn.linear_model import LogisticRegression
from tables import tuning_tables

from causal_ensemble.data.samples.views import GIVEN
from causal_ensemble.vote.competence.anchored import Calibration, estimate_anchored
from causal_ensemble.vote.phases import tally_of
from causal_ensemble.vote.states import FORWARD, NONE, pair_states

TARGET = Path(__file__).parents[1] / "ensemble/vote/competence/calibration.json"


def terms(case: Case) -> np.ndarray:
    """With and without the table, for each pair: the prior's and the experts' log-odds, then the truth."""
    table = case.voted(estimator="anchored")
    shares = table.votes.shares
    truth = pair_states(table.true_edges)
    both = []
    for anchor in (table.evidence[GIVEN].as_anchor(), None):
        competence = estimate_anchored(shares, anchor, calibration=Calibration())
        prior, experts, _ = competence.ballot(tally_of(table.votes))
        odds = [prior.edge, sum(row.edge for row in experts), prior.direction, sum(row.direction for row in experts)]
        both.append(np.column_stack([*odds, truth[:, NONE] == 0, truth[:, FORWARD]]))
    return np.array(both)


def fit(rows: np.ndarray) -> dict[str, float]:
    adjacent = rows[:, 4] > 0
    edge = LogisticRegression(C=100).fit(rows[:, :2], adjacent)
    direction = LogisticRegression(C=100, fit_intercept=False).fit(rows[adjacent, 2:4], rows[adjacent, 5])
    constants = Calibration(edge.intercept_[0], *edge.coef_[0], *direction.coef_[0])
    return {name: round(float(value), 3) for name, value in asdict(constants).items()}


if __name__ == "__main__":
    # Messy tables are left out: a probability can only be right under the assumptions that it states.
    cases = [case for case in simulated(tuning_tables()) if not case.name.startswith("messy")]
    with_table, votes_only = np.concatenate(in_parallel(terms, cases), axis=1)
    TARGET.write_text(json.dumps({"with_table": fit(with_table), "votes_only": fit(votes_only)}, indent=2) + "\n")
    print(TARGET.read_text())
