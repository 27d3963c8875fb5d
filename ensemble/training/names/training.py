"""From studies to the file of the model of names, and such a model's accuracy."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from ...devices import one_torch_thread
from ...progress import say
from ...vote.model_file import model_bytes
from ...vote.names.model import NameModel
from ..everyday import labelled_tables
from .corpus import Study, real_study, training_studies
from .network import Rates, encode, fit_network
from .vocabulary import ENCODER, Teacher, pretrained_encoder, vocabulary_of

_SURE = np.log(9)  # log-odds


def train_names(studies: Sequence[Study], encoder: Teacher, rates: Rates) -> bytes:
    """The content of the file that `NameModel` takes."""
    vocabulary = vocabulary_of(studies, encoder)
    encoded = encode(studies, vocabulary, rates)
    with one_torch_thread():
        models = [fit_network(encoded, vocabulary.vectors, rates, seed).tensors() for seed in range(rates.models)]
    card = {
        "teacher": ENCODER,
        "studies": len(studies),
        "rates": asdict(rates),
        "common": vocabulary.common,
        "vocabulary": " ".join(vocabulary.words),
    }
    return model_bytes(card, models)


def train_on_all_studies() -> bytes:
    content = train_names(training_studies(), pretrained_encoder(), Rates())
    held_out = [real_study(table) for table in labelled_tables(held_out=True)]
    say(f"names, on held-out tables: {direction_figures(between_tiers(NameModel(content), held_out))}")
    return content


def between_tiers(model: NameModel, studies: Sequence[Study]) -> np.ndarray:
    """The log-odds of the right direction, for all pairs in different tiers."""
    return np.concatenate([model.log_odds(study.headings)[study.tiers[:, None] < study.tiers] for study in studies])


def direction_figures(log_odds: np.ndarray) -> dict[str, float]:
    """From the log-odds of right directions. An abstention counts as half right."""
    is_sure = np.abs(log_odds) > _SURE
    figures = {
        "pairs": len(log_odds),
        "forward": np.mean((np.sign(log_odds) + 1) / 2),
        "log loss": np.logaddexp(0, -log_odds).mean(),
        "above 0.9": is_sure.mean(),
        "right among those": (log_odds > _SURE).sum() / max(is_sure.sum(), 1),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}
