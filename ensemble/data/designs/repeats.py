"""Several rows at one time. Other columns may tell them apart, as an hour or a department does."""

import numpy as np
import pandas as pd

_MOST_COLUMNS = 3
_FEW_REPEATS = 0.02  # of the rows; so few are slips of a logger, and are averaged
_SPARSEST = 2.0  # labels for each row of the fullest time; a measurement has many more, and tells rows apart by chance
_RECURRING = 0.8  # the least share of rows whose labels are found at another time too
_TESTED_ROWS = 50_000


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One number from 0 for each combination of two columns' values, in their sorted order."""
    return pd.DataFrame({"first": first, "second": second}).groupby(["first", "second"], dropna=False).ngroup().values


def _repeated_share(labels: np.ndarray) -> float:
    return 1 - len(np.unique(labels)) / len(labels)


def completing_columns(frame: pd.DataFrame, units: np.ndarray, times: np.ndarray) -> list[str]:
    """The columns that give each row its own place, together with the unit and the time. Empty if there are none."""
    rows = np.argsort(times, kind="stable")[:_TESTED_ROWS]
    units = units[rows]
    places = crossed(units, times[rows])
    if _repeated_share(places) <= _FEW_REPEATS:
        return []
    most = _SPARSEST * np.unique(times[rows], return_counts=True)[1].max()
    codes = {name: pd.factorize(cells.iloc[rows])[0] for name, cells in frame.items() if cells.notna().all()}
    chosen: list[str] = []
    while len(chosen) < _MOST_COLUMNS and _repeated_share(places) > _FEW_REPEATS:
        candidates = [name for name in codes if name not in chosen and crossed(units, codes[name]).max() < most]
        if not candidates:
            return []
        best = min(candidates, key=lambda name: (_repeated_share(crossed(places, codes[name])), codes[name].max()))
        chosen.append(str(best))
        places, units = crossed(places, codes[best]), crossed(units, codes[best])
    does_recur = np.mean(np.bincount(units)[units] > 1) > _RECURRING
    return chosen if _repeated_share(places) <= _FEW_REPEATS and does_recur else []
