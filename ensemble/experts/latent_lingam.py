"""The `lingam` package's algorithms for hidden causes. All are too slow for the default committee.

RCD is by Maeda and Shimizu (2020), ParceLiNGAM by Tashiro et al. (2014), and CAM-UV by Maeda and Shimizu (2021).
"""

import warnings
from functools import partial

import numpy as np

from ..data.samples.sample import Sample
from ..data.tables.table import CONTINUOUS
from ..graphs.endpoints import CAUSES, HIDDEN
from .expert import Expert

# By default RCD calls a pair confounded whenever one of the two passes a normality test, as sums of causes often do.
_SETTINGS = {"RCD": {"shapiro_alpha": 1.0}}


def _fit(algorithm: str, sample: Sample, *, rows: float) -> np.ndarray:
    import lingam

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = getattr(lingam, algorithm)(**_SETTINGS.get(algorithm, {}))
        model.fit(sample.standardised(max(int(rows), 2 * sample.size)))
    effects = model.adjacency_matrix_.T  # NaN marks a hidden cause
    return np.where(np.isnan(effects), HIDDEN, CAUSES * (effects != 0))


RCD, PARCE_LINGAM, CAM_UV = (
    Expert(
        name,
        partial(_fit, algorithm),
        (CONTINUOUS,),
        {"rows": 500},
        min_rows_per_variable=2,
        max_variables=20,
        sees_hidden=True,
        package="lingam",
    )
    for name, algorithm in (("rcd", "RCD"), ("parce-lingam", "BottomUpParceLiNGAM"), ("cam-uv", "CAMUV"))
)
