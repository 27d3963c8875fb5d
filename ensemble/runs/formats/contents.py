"""A run folder before it is understood."""

from typing import Any, NamedTuple

import numpy as np


class Contents(NamedTuple):
    record: dict[str, Any]  # run.json
    votes: dict[str, np.ndarray]  # votes.npz
    posterior: dict[str, np.ndarray]  # posterior.npz
