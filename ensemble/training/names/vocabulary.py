"""Which words the model knows. A pretrained encoder adds English words that are similar to those in training."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...vote.names.words import Lexicon, glossary, is_wordlike, tokens_of
from .corpus import Study

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_COMMON = 3  # studies
_SHORTEST_RARE = 4  # letters; a shorter word that training seldom showed is more likely someone's own code
_ALIKE = 0.55  # the cosine with the nearest word in training


class Teacher(NamedTuple):
    english: Sequence[str]
    encode: Callable[[list[str]], np.ndarray]  # words x features, each of length 1


class Vocabulary(NamedTuple):
    words: list[str]
    common: int  # the number of common words, which come first
    vectors: np.ndarray  # words x the encoder's features

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(set(self.words), self.words[: self.common])


def pretrained_encoder() -> Teacher:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError("training the names needs the extra 'names': pip install '.[train,names]'") from None
    model = SentenceTransformer(ENCODER, device="cpu")
    english = sorted(word for word in model.tokenizer.vocab if word.isascii() and word.isalpha())
    return Teacher(english, lambda words: model.encode(words, batch_size=512, normalize_embeddings=True))


def _counts(studies: Sequence[Study]) -> Counter[str]:
    """In how many studies each word occurs, once abbreviations are spelled out."""
    counts: Counter[str] = Counter()
    for study in studies:
        tokens = {token for heading in study.headings for token in tokens_of(heading.name)}
        counts.update({word for token in tokens for word in glossary().get(token, [token]) if is_wordlike(word)})
    return counts


def vocabulary_of(studies: Sequence[Study], encoder: Teacher) -> Vocabulary:
    counts = _counts(studies)
    by_count = sorted(counts, key=lambda word: (-counts[word], word))
    common = [word for word in by_count if counts[word] >= _COMMON and len(word) > 2]
    english = {word for word in encoder.english if len(word) >= _SHORTEST_RARE}
    # A rare word that falls into known pieces is better read as those.
    known = Lexicon(english | set(common), common)
    rare = {word for word in counts if len(word) >= _SHORTEST_RARE and (word in english or not known.words(word))}
    meanings = {word for words in glossary().values() for word in words if is_wordlike(word)}
    seen = [*common, *sorted((rare | meanings) - set(common))]
    unseen = sorted(english - set(seen))
    of_seen, of_unseen = np.split(encoder.encode(seen + unseen), [len(seen)])
    nearest = np.concatenate([(part @ of_seen.T).max(axis=1) for part in np.array_split(of_unseen, 20)])
    is_alike = nearest >= _ALIKE
    words = [*seen, *(word for word, is_kept in zip(unseen, is_alike) if is_kept)]
    return Vocabulary(words, len(common), np.vstack([of_seen, of_unseen[is_alike]]))
