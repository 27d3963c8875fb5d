"""How long and how fast a network is trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """For AdamW (Loshchilov and Hutter 2019)."""

    epochs: int
    learning_rate: float  # at its peak
    warm_up: float  # the share of steps before the peak
    weight_decay: float
    largest_gradient: float  # a longer one is scaled down to this norm
