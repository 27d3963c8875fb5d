"""Starting a model from one that reads fewer inputs. Weights are matched by name, and new inputs begin with no say."""

from collections.abc import Sequence

import numpy as np
import torch

from ..competence.worth_model import WorthModel

_NEW_BIAS = -1.0  # keeps a new voter's worth, and a new unit's output, small at first


def _shared(new: Sequence[object], old: Sequence[object]) -> tuple[list[int], list[int]]:
    """The places of the names that both have: in the new axis, and in the old one."""
    old_place = {name: place for place, name in enumerate(old)}
    places = [place for place, name in enumerate(new) if name in old_place]
    return places, [old_place[new[place]] for place in places]


def start_from(model: WorthModel, old: WorthModel) -> None:
    old_tensors = old.state_dict()
    with torch.no_grad():
        for name, tensor in model.state_dict().items():
            before = old_tensors[name].to(tensor)
            shared = [_shared(*axes) for axes in zip(model.axis_names(name), old.axis_names(name))]
            new_places, old_places = zip(*shared)
            if tensor.ndim == 1:
                tensor.fill_(_NEW_BIAS)
            else:
                tensor[new_places[0]] = 0  # new rows keep their random start, so that they can learn
            tensor[np.ix_(*new_places)] = before[np.ix_(*old_places)]
