"""Run format 2 stored its evidence by place, and not which estimator had made its posterior."""

from collections.abc import Mapping

import numpy as np

from ...vote.evidence import ANCHOR, without_hidden_causes
from .contents import Contents

# The names of the places, which never change.
_SIZES = ("marginal", "partial", "beyond the factor", "least given one", "most given one")
PAIR_STATISTICS = (
    *_SIZES,
    *(f"z of {size}" for size in _SIZES),
    *("observed z", "rows together", "share left given one", "allowed"),
    *("gain", "gain in the mean", "gain per row", "bends", "lead", "lead per row", "lone lead", "lone lead per row"),
    *("marginal against the strongest", "partial against the strongest"),
    *("dependence of the residual", "dependence of its shape", "size of that dependence"),
    *("reach past the source", "reach at all", "lead of a hidden cause", "hidden by FCI", "surely hidden by FCI"),
)
COLUMN_STATISTICS = (
    *("continuous", "zero-inflated", "count", "ordinal", "categorical", "levels", "is given"),
    *("skew", "kurtosis", "ties", "holes", "serial correlation", "unexplained by all", "loading"),
    *("strongest association", "explained by parents", "shape alone", "shape of noise", "bends"),
)
TABLE_STATISTICS = (
    *("rows", "variables", "first eigenvalue", "lead of the first eigenvalue"),
    *("associated pairs", "median association", "holes", "categories"),
)
_VOTERS = {"anchor": ANCHOR, "tree": "tree", "strong": "strong edges", "fci": "FCI on all rows"}
TABLE_VOTERS = (*_VOTERS.values(), "mixed graphs")


def with_names(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """One view's arrays, as later formats store them."""
    voters = {name: without_hidden_causes(arrays[key]) for key, name in _VOTERS.items()}
    voters["mixed graphs"] = arrays.get("mixed", voters["anchor"])  # the earliest runs of this format lack it
    return {
        **arrays,
        "pairs_names": np.array(PAIR_STATISTICS),
        "columns_names": np.array(COLUMN_STATISTICS),
        "table_names": np.array(TABLE_STATISTICS),
        "table_voters": np.stack(list(voters.values()), axis=-1),
        "table_voters_names": np.array(list(voters)),
    }


def upgraded(stored: Contents) -> Contents:
    """Its evidence gets its names from `with_names`, since a file of votes may also come alone."""
    estimator = stored.record["settings"]["estimator"]
    sign_of_table = {"learned": "given_places", "anchored": "anchor_edges"}.get(estimator)
    implied = {"estimator": np.array(estimator), "saw_table": np.array(sign_of_table in stored.votes)}
    return stored._replace(posterior=implied | stored.posterior)
