"""A competence as plain arrays, for `posterior.npz` and the cache."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..ballot import BELIEFS, NAMES, Competence, LinkVote, RowsVote
from ..states import STATES
from .matrices import AnchoredCompetence, PaperCompetence
from .worth import LearnedCompetence, Worth

# The name of each field of `Worth` in a file.
_WORTH_KEYS = {
    "names": "worth_names",
    "views": "worth_views",
    "column": "worth_column",
    "values": "worth_values",
    "table_votes": "worth_searches",
}
_OF_PAIRS = ("hidden_if_apart", "by_names", f"leaning_{NAMES}", f"leaning_{BELIEFS}", "worth_column")


def to_arrays(competence: Competence) -> dict[str, np.ndarray]:
    arrays = {
        "estimator": np.array(competence.estimator),
        "saw_table": np.array(competence.saw_table),
        "prior": competence.prior,
        "matrices": competence.matrices,
        "exponents": competence.say,
    }
    if competence.hidden_if_apart is not None:
        arrays["hidden_if_apart"] = competence.hidden_if_apart
    if competence.by_names is not None:
        arrays["by_names"] = competence.by_names
    arrays |= {f"leaning_{name}": direction for name, direction in competence.leanings.items()}
    if competence.link_vote is not None:
        arrays |= {f"link_{field}": values for field, values in competence.link_vote._asdict().items()}
    if competence.rows_vote is not None:
        arrays |= {f"rows_{field}": values for field, values in competence.rows_vote._asdict().items()}
    if isinstance(competence, LearnedCompetence):
        arrays |= {key: getattr(competence.worth, field) for field, key in _WORTH_KEYS.items()}
    return arrays


def from_arrays(arrays: Mapping[str, np.ndarray]) -> Competence:
    common: dict[str, Any] = {
        "prior": arrays["prior"],
        "matrices": arrays["matrices"],
        "saw_table": bool(arrays["saw_table"]),
        "hidden_if_apart": arrays.get("hidden_if_apart"),
        "by_names": arrays.get("by_names"),
        "leanings": {name: arrays[f"leaning_{name}"] for name in (NAMES, BELIEFS) if f"leaning_{name}" in arrays},
    }
    if "link_terms" in arrays:
        common["link_vote"] = LinkVote(*(arrays[f"link_{field}"] for field in LinkVote._fields))
    if "rows_terms" in arrays:
        common["rows_vote"] = RowsVote(arrays["rows_shares"], arrays["rows_terms"])
    match str(arrays["estimator"]):
        case LearnedCompetence.estimator:
            worth = Worth(**{field: arrays[key] for field, key in _WORTH_KEYS.items()})
            return LearnedCompetence(**common, worth=worth, mean_terms=arrays["exponents"])
        case AnchoredCompetence.estimator:
            return AnchoredCompetence(**common, exponents=arrays["exponents"])
        case PaperCompetence.estimator:
            return PaperCompetence(**common)
    raise ValueError(f"unknown estimator {arrays['estimator']}")


def misshapen(arrays: Mapping[str, np.ndarray], size: int) -> list[str]:
    """The names of those arrays that do not fit `size` variables, or each other, or do not hold numbers."""
    pairs = size * (size - 1) // 2
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(_OF_PAIRS, (pairs,))
    shapes |= {"prior": (pairs, STATES), "link_shares": (pairs, STATES), "link_terms": (pairs, 2)}
    shapes |= {"rows_shares": (pairs, STATES), "rows_terms": (pairs, 2)}
    shapes |= {"matrices": (*arrays["matrices"].shape[:2], STATES, STATES)}
    shapes |= {"exponents": (len(arrays["matrices"]), 2)}
    if "worth_values" in arrays:
        (voters,), (_, columns, _) = arrays["worth_names"].shape, arrays["worth_values"].shape
        shapes |= {
            "worth_values": (voters, columns, 2),
            "worth_searches": (len(arrays["worth_searches"]), columns, STATES),
        }
        are_named = arrays["worth_views"].shape == (voters,) and arrays["worth_names"].dtype.kind == "U"
        if not (are_named and np.isin(arrays["worth_column"], range(columns)).all()):
            return ["worth_names, worth_views or worth_column"]
    present = {name: arrays[name] for name in shapes if name in arrays}
    return [name for name, array in present.items() if array.shape != shapes[name] or array.dtype.kind not in "fiub"]
