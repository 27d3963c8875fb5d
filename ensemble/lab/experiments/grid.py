"""The sizes over which the voting paper's simulation runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...errors import require_range
from ...options import Options, option


@dataclass(frozen=True)
class Grid(Options):
    variables: Sequence[int] = option((10, 20, 30, 40, 50), "numbers of variables", metavar="D", form=list[int])
    graphs: Sequence[int] = option((10, 30, 50), "numbers of graphs per expert", metavar="P", form=list[int])
    experts: Sequence[int] = option((3, 5, 7, 9), "numbers of experts", metavar="N", form=list[int])

    def __post_init__(self) -> None:
        for name, low, high in (("variables", 2, 200), ("graphs", 1, 1000), ("experts", 1, 100)):
            for value in getattr(self, name) or [None]:
                require_range(name, value, low, high, whole=True)


@dataclass(frozen=True)
class TableOneSize(Options):
    resamples: int = option(50, "fits of each of the paper's experts", bounds=(1, 10_000))
