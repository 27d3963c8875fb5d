"""A fixed-size cache of scores and p-values, keyed on sets of variables."""

from typing import NamedTuple

import numpy as np

from .compiling import inner_kernel


class Memo(NamedTuple):
    tags: np.ndarray  # a random 63-bit word for each role and variable; a key is their XOR
    keys: np.ndarray
    values: np.ndarray


MEMBER, SUBJECT, SHAPE = range(3)
_SLOTS = 1 << 17


def new_memo(variables: int) -> Memo:
    tags = np.random.default_rng(0).integers(1, 2**63 - 1, (3, variables))
    return Memo(tags, np.zeros(_SLOTS, np.int64), np.empty(_SLOTS))


@inner_kernel
def locate(memo: Memo, key: int, members: np.ndarray, size: int) -> tuple[int, int]:
    """The full key and its slot. A newer entry replaces an older one in the same slot."""
    for i in range(size):
        key ^= memo.tags[MEMBER, members[i]]
    return key, key & (len(memo.keys) - 1)
