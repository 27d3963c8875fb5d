"""The walk over graphs with hidden causes, and its score."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from causal_ensemble.data.samples.sample import Sample
from causal_ensemble.data.tables.reading import read_table
from causal_ensemble.stats.kernels.district import Linear, district_score
from causal_ensemble.stats.kernels.entropy import new_histogram
from causal_ensemble.vote.anchor.mixed_graphs import mixed_shares
from causal_ensemble.vote.states import BACKWARD, FORWARD, HIDDEN

ROWS = 3000
X_Y = 5  # its place among the pairs of a, b, x and y


def drawn(is_hidden):
    """a -> x and b -> y, with either x -> y or a hidden cause of x and y."""
    a, b, hidden, x, y = np.random.default_rng(3).normal(size=(5, ROWS))
    x = x + 0.8 * a + hidden * is_hidden
    return pd.DataFrame({"a": a, "b": b, "x": x, "y": y + 0.8 * b + (hidden if is_hidden else 0.7 * x)})


def walked(frame, with_shapes, forbidden=None):
    """From an anchor that has an edge on each pair that is correlated."""
    sample = Sample.in_order(read_table(frame), ROWS, np.random.default_rng(0))
    if forbidden:
        allowed = sample.constraints.allowed.copy()
        allowed[forbidden] = False
        sample = replace(sample, constraints=replace(sample.constraints, allowed=allowed))
    is_linked = frame.corr().abs().to_numpy()[np.triu_indices(sample.size, 1)] > 0.1
    anchor = np.column_stack([is_linked, np.zeros(len(is_linked))])
    return mixed_shares(sample, np.arange(len(anchor)), anchor, with_shapes, np.random.default_rng(0))


def test_the_gaussian_score_is_the_likelihood_that_an_optimiser_reaches():
    gram, no_rows = drawn(True).corr().to_numpy().copy(), np.empty((4, 0), np.float32)

    def loss(slopes):
        noises = np.array([[-slopes[0], 0, 1, 0], [0, -slopes[1], 0, 1]])
        return ROWS / 2 * np.linalg.slogdet(noises @ gram @ noises.T)[1]

    model = Linear(gram, float(ROWS), no_rows, no_rows, new_histogram(0))
    is_parent = np.array([[0, 0, 1, 0], [0, 0, 0, 1]], bool)
    score = district_score(model, np.array([2, 3, 0, 1]), is_parent, False)
    assert score == pytest.approx(-minimize(loss, [0, 0]).fun, abs=0.01)


@pytest.mark.parametrize("is_hidden", [True, False])
def test_causes_of_both_ends_tell_an_edge_from_a_hidden_cause(is_hidden):
    shares = walked(drawn(is_hidden), with_shapes=False)
    assert shares[X_Y, HIDDEN if is_hidden else FORWARD] > 0.8
    np.testing.assert_allclose(shares.sum(axis=1), 1)


@pytest.mark.parametrize("is_hidden", [True, False])
def test_skewed_noise_tells_them_apart_without_other_columns(is_hidden):
    cause, hidden, noise = np.random.default_rng(1).exponential(size=(3, ROWS))
    frame = pd.DataFrame({"x": cause + hidden * is_hidden, "y": noise + (hidden if is_hidden else cause)})
    # Between two columns a hidden cause can mimic any edge, so only its penalty counts against it.
    assert walked(frame, with_shapes=True)[0, HIDDEN if is_hidden else FORWARD] > 0.7


def test_a_forbidden_edge_gets_no_share():
    assert walked(drawn(False), False, forbidden=(3, 2))[X_Y, FORWARD] > 0.8
    assert walked(drawn(False), False, forbidden=(3, 2))[X_Y, BACKWARD] == 0
    assert walked(drawn(False), False, forbidden=(2, 3))[X_Y, FORWARD] == 0
