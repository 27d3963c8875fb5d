"""One model of names in torch, and its training. `names/model.py` has the equation, and computes the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, pad

from ...vote.names.model import Place, marks_of_time, placed_words
from ..loop import Objective, fit
from ..schedule import Schedule
from .corpus import Study
from .vocabulary import Vocabulary

_NO_WORD = -1


@dataclass(frozen=True)
class Rates(Schedule):
    epochs: int = 8
    learning_rate: float = 3e-3
    warm_up: float = 0.3
    weight_decay: float = 0.1
    largest_gradient: float = 5.0
    models: int = 4
    width: int = 32  # of a word's vector
    pair_width: int = 8
    studies_per_step: int = 32
    word_dropout: float = 0.1
    dropout: float = 0.45
    real_weight: float = 3.0  # of a real table, beside an invented one
    same_tier_weight: float = 0.15  # of the pull towards one half, where the order is arguable


class Encoded(NamedTuple):
    """One study, or several end to end."""

    words: np.ndarray  # columns x most words: rows of the vocabulary
    places: np.ndarray
    pairs: np.ndarray  # pairs x 2: columns, of which the first is in no later tier
    marks: np.ndarray  # pairs x 2
    targets: np.ndarray
    weights: np.ndarray


def encode(studies: Sequence[Study], vocabulary: Vocabulary, rates: Rates) -> list[Encoded]:
    lexicon = vocabulary.lexicon
    row = {word: number for number, word in enumerate(vocabulary.words)}
    placed = [[placed_words(heading, lexicon) for heading in study.headings] for study in studies]
    most = max(len(column) for columns in placed for column in columns)
    encoded = []
    for study, columns in zip(studies, placed):
        cells = np.full((len(columns), most, 2), (_NO_WORD, Place.NAME))
        for number, column in enumerate(columns):
            cells[number, : len(column)] = np.reshape([(row[word], place) for word, place in column], (-1, 2))
        is_named = np.array([not heading.is_anonymous for heading in study.headings])
        a, b = np.nonzero(np.triu(np.outer(is_named, is_named), 1))
        is_ordered = study.tiers[a] < study.tiers[b]
        weights = np.where(is_ordered, 1, rates.same_tier_weight) / np.sqrt(max(len(a), 1))
        weights *= rates.real_weight if study.is_real else 1
        marks = marks_of_time(study.headings)[a, b]
        targets = np.where(is_ordered, 1, 0.5)
        encoded.append(Encoded(cells[..., 0], cells[..., 1], np.column_stack([a, b]), marks, targets, weights))
    return encoded


def joined(studies: Sequence[Encoded]) -> Encoded:
    firsts = np.cumsum([0, *(len(study.words) for study in studies)])
    shifted = [study._replace(pairs=study.pairs + first) for study, first in zip(studies, firsts)]
    return Encoded(*map(np.concatenate, zip(*shifted)))


class NameNetwork(nn.Module):
    def __init__(self, vectors: np.ndarray, rates: Rates) -> None:
        super().__init__()
        self._rates = rates
        self._pretrained = torch.tensor((vectors - vectors.mean(axis=0)) / vectors.std(), dtype=torch.float32)
        # A word's row is its weight in a name, and then its vector. Words in training also get a part of their own.
        self.from_encoder = nn.Sequential(
            nn.Dropout(rates.dropout),
            nn.Linear(vectors.shape[1], 256),
            nn.ReLU(),
            nn.Dropout(rates.dropout),
            nn.Linear(256, 1 + rates.width),
        )
        self.own = nn.Parameter(torch.zeros(len(vectors), 1 + rates.width))
        self.place = nn.Parameter(torch.zeros(len(Place)))
        self.hidden = nn.Linear(2 * rates.width, 2 * rates.width)
        self.out = nn.Linear(2 * rates.width, 1 + 2 * rates.pair_width, bias=False)
        self.time = nn.Parameter(torch.tensor([3.0, 1.5]))

    def _words(self, rows: Tensor) -> Tensor:
        return self.from_encoder(self._pretrained[rows]) + self.own[rows]

    def forward(self, batch: Encoded) -> Tensor:
        """The log-odds of each pair."""
        rows = torch.tensor(batch.words)
        is_word = rows != _NO_WORD
        if self.training:
            is_word &= torch.rand(rows.shape) > self._rates.word_dropout
        used, inverse = rows.clamp(min=0).unique(return_inverse=True)
        words = self._words(used)[inverse]
        weights = (words[..., 0] + self.place[batch.places]).masked_fill(~is_word, -1e4).softmax(dim=1)
        vectors = words[..., 1:]
        mean = (weights[..., None] * vectors).sum(dim=1)
        largest = vectors.masked_fill(~is_word[..., None], -1e4).amax(dim=1)
        pooled = torch.cat([mean, largest], dim=1) * is_word.any(dim=1, keepdim=True)
        outputs = self.out(dropout(self.hidden(pooled).relu(), 0.1, self.training))
        # With a constant 1 among what a column gives, lateness is part of the same product.
        gives = pad(outputs[:, 1 : 1 + self._rates.pair_width], (1, 0), value=1.0)
        takes = torch.cat([outputs[:, :1], outputs[:, 1 + self._rates.pair_width :]], dim=1)
        a, b = batch.pairs.T
        by_words = (gives[a] * takes[b] - gives[b] * takes[a]).sum(dim=1)
        return by_words + torch.tensor(batch.marks, dtype=torch.float32) @ self.time

    def tensors(self) -> dict[str, np.ndarray]:
        """The tensors that a run needs. They hold the words' final vectors, so a run needs no pretrained encoder."""
        with torch.no_grad():
            kept = {name: tensor for name, tensor in self.state_dict().items() if not name.startswith(("from", "own"))}
            kept["words"] = self.eval()._words(torch.arange(len(self._pretrained)))
        return {name: tensor.half().numpy() for name, tensor in kept.items()}


def fit_network(studies: Sequence[Encoded], vectors: np.ndarray, rates: Rates, seed: int) -> NameNetwork:
    def batches(rng: np.random.Generator) -> list[np.ndarray]:
        return np.array_split(rng.permutation(len(studies)), max(len(studies) // rates.studies_per_step, 1))

    def loss(network: NameNetwork, chosen: np.ndarray, _: np.random.Generator) -> Tensor:
        batch = joined([studies[number] for number in chosen])
        targets, weights = (torch.tensor(values, dtype=torch.float32) for values in (batch.targets, batch.weights))
        return binary_cross_entropy_with_logits(network(batch), targets, weights, reduction="sum") / len(chosen)

    return fit(Objective(lambda: NameNetwork(vectors, rates), batches, loss), rates, seed)
