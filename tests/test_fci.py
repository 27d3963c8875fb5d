"""Our FCI against causal-learn's, both with an oracle of independence."""

import networkx as nx
import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.FCI import fci

from causal_ensemble.data.samples.sample import Sample
from causal_ensemble.data.tables.reading import read_table
from causal_ensemble.experts.fci import pag_from
from causal_ensemble.graphs.endpoints import ARROW, CIRCLE, TAIL

SEEN, HIDDEN, ROWS = 7, 3, 4000


def world(seed):
    rng = np.random.default_rng(seed)
    dag = np.zeros((SEEN + HIDDEN,) * 2, bool)
    dag[:SEEN, :SEEN] = np.triu(rng.random((SEEN, SEEN)) < 0.3, 1)
    for latent in range(SEEN, SEEN + HIDDEN):
        dag[latent, rng.choice(SEEN, 2, replace=False)] = True
    return dag, rng


def exact_sample(dag, rng):
    """Its covariance is the model's, so a test is an oracle."""
    noise = rng.normal(size=(ROWS, len(dag)))
    noise = np.linalg.qr(noise - noise.mean(axis=0))[0]
    values = noise @ np.linalg.inv(np.eye(len(dag)) - dag * rng.uniform(0.5, 1, dag.shape))
    return Sample.in_order(read_table(pd.DataFrame(values[:, :SEEN]).add_prefix("x"), screen=False), ROWS, rng)


def smallest_dag(truth, order):
    """What an order search finds at best: the fewest edges for one order of the variables that are seen."""
    dag = np.zeros((SEEN, SEEN), np.int8)
    for place, later in enumerate(order):
        for earlier in order[:place]:
            dag[earlier, later] = not nx.is_d_separator(truth, earlier, later, set(order[:place]) - {earlier})
    return dag


def both_pags(seed):
    dag, rng = world(seed)
    truth = nx.from_numpy_array(dag, create_using=nx.DiGraph)
    ours = pag_from(exact_sample(dag, rng), smallest_dag(truth, rng.permutation(SEEN).tolist()), 0.999, SEEN, 1000)
    theirs = fci(np.zeros((10, SEEN)), "d_separation", true_dag=truth, show_progress=False)[0].graph
    return ours, theirs, truth


def test_the_pags_are_those_of_causal_learn():
    pags = [both_pags(seed) for seed in range(40)]
    assert sum(((ours == ARROW) & (ours.T == ARROW)).any() for ours, _, _ in pags) >= 5
    differences = [(a, b, *own) for own in pags for a, b in np.argwhere(own[0] != own[1])]
    assert len(differences) <= 2
    for a, b, ours, theirs, truth in differences:  # causal-learn now and then misses a tail that rule R9 gives
        assert (ours[a, b], theirs[a, b]) == (TAIL, CIRCLE) and nx.has_path(truth, a, b)
