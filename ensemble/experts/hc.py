"""Hill climbing."""

import numpy as np

from ..data.samples.sample import Sample
from ..graphs.orientation import cpdag
from ..stats.kernels.hill_climbing import climb
from .expert import SCORE_OPTIONS, Expert
from .ges import with_known_directions


def fit(sample: Sample, *, penalty: float, sparsity: float) -> np.ndarray:
    dag = sample.constraints.required.astype(np.int8)
    climb(sample.score(penalty=penalty, sparsity=sparsity), dag)
    return with_known_directions(cpdag(dag), sample)


HC = Expert("hc", fit, options=SCORE_OPTIONS)
