"""An answer as the pages and the assistant show it."""

import re
from dataclasses import dataclass, field

from ..pictures.chart import Chart


def quoting(sentence: str, *names: str) -> str:
    """A name that is a phrase, as a survey's question is, gets quotation marks."""
    phrases = sorted((name for name in names if " " in name), key=len, reverse=True)
    return re.sub("|".join(map(re.escape, phrases)), r"“\g<0>”", sentence) if phrases else sentence


@dataclass(frozen=True, kw_only=True)
class Answer:
    title: str
    lead: str  # the answer itself
    cause: str = ""
    outcome: str = ""
    is_finer: bool = False  # than the plain question about the two
    is_clear: bool = False  # whether an effect differs from none
    sentences: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    parts: list["Answer"] = field(default_factory=list)  # of drivers: the effect of each
    basis: list[str] = field(default_factory=list)  # how it was estimated, for a statistician
    methods: list[str] = field(default_factory=list)  # for the methods paragraph: keys of `references.OF_METHODS`
    method: str = ""  # the estimator in words
    figures: dict[str, float] = field(default_factory=dict)  # `estimate`, `low` and `high`, unrounded
