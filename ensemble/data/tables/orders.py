"""The order of an ordinal column's labels."""

import re
import shlex
from collections.abc import Sequence

from ...errors import InputError, require_known
from ...text import in_name_order, listed

# Scales whose order is plain from their words. Words that share a step are joined by a slash.
_SCALES = (
    "none, very low, low/lo, medium/med/mid/middle/moderate, high/hi, very high",
    "very small, small, medium, large, very large",
    "xs, s, m, l, xl, xxl",
    "none, mild, moderate, severe",
    "never, rarely/seldom, occasionally, sometimes, often, very often, usually, always",
    "very poor/very bad, poor/bad, fair/average, good, very good, excellent",
    "strongly disagree, disagree, somewhat disagree/slightly disagree, neutral/neither agree nor disagree, "
    "somewhat agree/slightly agree, agree, strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
    "no/false, yes/true",
)
_END_OF_A_RATING = re.compile(
    r"(?i)(very|strongly|extremely|completely|not at all|not too|a lot|a great deal|always|excellent|poor|low(est)?"
    r"|high(est)?|(much )?(less|more) than|.* or more)\b"
)
_LEADING_NUMBER = re.compile(r"([<>]?)\D{0,3}?(-?\d+(?:\.\d+)?)(?![.,]?\d)")


def by_words(labels: Sequence[str], scales: Sequence[str] = _SCALES) -> list[float]:
    """Each label's place in the first of the scales that has them all. Empty if none has."""
    words = [re.sub(r"[\s_.]+|(?<=[a-z])(?=[A-Z])", " ", label).casefold() for label in labels]
    for scale in scales:
        steps = {word: float(place) for place, step in enumerate(scale.split(", ")) for word in step.split("/")}
        if steps.keys() >= set(words):
            return [steps[word] for word in words]
    return []


def _by_leading_numbers(labels: Sequence[str]) -> list[float]:
    """As in "2 - fair", or in "<18", "18-24" and "65+"."""
    found = [match for label in labels if (match := _LEADING_NUMBER.match(label))]
    nudges = {"<": -1e-6, "": 0.0, ">": 1e-6}
    return [float(match[2]) + nudges[match[1]] for match in found] if len(found) == len(labels) else []


def in_natural_order(labels: Sequence[str]) -> list[str]:
    """By their words or leading numbers, as in low, medium, high. Otherwise by name."""
    keys = by_words(labels) or _by_leading_numbers(labels)
    return sorted(in_name_order(labels), key=dict(zip(labels, keys or [0.0] * len(labels))).__getitem__)


def steps_of(name: str, labels: Sequence[str], declared: Sequence[str]) -> tuple[float, ...]:
    """Each label's place on the scale, counted from 0."""
    if declared:
        require_known("level", labels, declared, f"the order given for {name!r} does not fit it: ")
        return tuple(float(declared.index(label)) for label in labels)
    keys = by_words(labels) or _by_leading_numbers(labels)
    if len(set(keys)) < len(labels):
        raise InputError(
            f"the order of the levels of {name!r} is unknown. List them from lowest to highest, as in "
            f"--ordinal {shlex.quote(name + '=LOWEST,NEXT,HIGHEST')}. They are {listed(labels, 12)}"
        )
    return tuple(float(sorted(keys).index(key)) for key in keys)


def is_scale(labels: Sequence[str]) -> bool:
    """Whether labels, in the order of their codes, form a scale: by known words, numbers, or the end of a rating."""
    keys = by_words(labels) or _by_leading_numbers(labels)
    return len(set(keys)) == len(labels) or any(_END_OF_A_RATING.match(label) for label in (*labels[:1], *labels[-1:]))
