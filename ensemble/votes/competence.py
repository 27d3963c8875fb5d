"""What an estimator hands to the vote."""

from dataclasses import dataclass, replace

import numpy as np

from .states import BACKWARD, FORWARD


def stances(shares: np.ndarray) -> np.ndarray:
    """What shares (..., states) say, from -1 to 1: for an edge against none, and for forward against backward."""
    forward, backward = shares[..., FORWARD], shares[..., BACKWARD]
    return np.stack([2 * (forward + backward) - 1, forward - backward], axis=-1)


@dataclass(frozen=True, eq=False)
class Worth:
    """The log-odds that each voter's word is worth, for an edge and for its direction.

    A voter is an expert, or one of the table's own searches, in one view. The experts come first.
    """

    names: np.ndarray
    views: np.ndarray
    column: np.ndarray  # for each pair, its place on the next arrays; all that nobody proposed share the last
    values: np.ndarray  # voters x columns x 2
    searches: np.ndarray  # the shares of the voters that are no experts: voters x columns x states

    @property
    def of_experts(self) -> list[tuple[str, str]]:
        return list(zip(self.names.tolist(), self.views.tolist()))[: len(self.names) - len(self.searches)]

    @property
    def rows(self) -> np.ndarray:
        """Each voter's row on a ballot, where the views of one expert or search stand together."""
        owners = [(name, place < len(self.of_experts)) for place, name in enumerate(self.names.tolist())]
        return np.array([list(dict.fromkeys(owners)).index(owner) for owner in owners])


@dataclass(frozen=True, eq=False)
class Competence:
    prior: np.ndarray  # pairs x states
    matrices: np.ndarray  # experts x (pairs or 1) x true state x vote
    # Experts x 2: the exponent of each expert's likelihood, for adjacency and for direction.
    # All ones is the paper's equation 4.
    exponents: np.ndarray
    # With this, the two arrays above only describe the experts, and the Bayes vote does not use them.
    worth: Worth | None = None
    # For each pair, the probability of a hidden common cause if there is no edge. None where nothing judged it.
    hidden_if_apart: np.ndarray | None = None

    @property
    def is_tempered(self) -> bool:
        return not (self.exponents == 1).all()

    @property
    def weights(self) -> np.ndarray:
        """Each expert's share of the experts' say."""
        return (self.exponents / self.exponents.sum(axis=0)).mean(axis=1)

    def at(self, places: np.ndarray) -> "Competence":
        """For some pairs only."""
        matrices = self.matrices if self.matrices.shape[1] == 1 else self.matrices[:, places]
        worth = self.worth and replace(self.worth, column=self.worth.column[places])
        hidden = None if self.hidden_if_apart is None else self.hidden_if_apart[places]
        return Competence(self.prior[places], matrices, self.exponents, worth, hidden)

    def to_arrays(self) -> dict[str, np.ndarray]:
        learned = {f"worth_{name}": array for name, array in vars(self.worth).items()} if self.worth else {}
        learned |= {} if self.hidden_if_apart is None else {"hidden_if_apart": self.hidden_if_apart}
        return {"prior": self.prior, "matrices": self.matrices, "exponents": self.exponents, **learned}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Competence":
        learned = {name.removeprefix("worth_"): array for name, array in arrays.items() if name.startswith("worth_")}
        worth = Worth(**learned) if learned else None
        return cls(arrays["prior"], arrays["matrices"], arrays["exponents"], worth, arrays.get("hidden_if_apart"))
