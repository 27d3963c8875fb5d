"""An edge's slope in words, with the categories that it is about."""

from typing import NamedTuple

from ...runs.evaluation.effects import Slope
from ...runs.results.record import Record
from ...text import number


class Levels(NamedTuple):
    """The category of each end that is coded 1. Empty for a numeric variable."""

    source: str = ""
    target: str = ""


def _counted(run: Record, name: str, reference: str | None) -> str:
    if reference is None:
        return ""
    column = run.columns.used.get(name)
    others = [level for level in column.levels if level != reference] if column else []
    return others[0] if len(others) == 1 else f"not {reference}"


def levels_of(run: Record, slope: Slope) -> Levels:
    return Levels(
        _counted(run, slope.source, slope.source_reference), _counted(run, slope.target, slope.target_reference)
    )


def slope_in_figures(run: Record, slope: Slope) -> str:
    """Such as "+0.12 (0.08 to 0.16) in the chance of yes, for male against female"."""
    if slope.effect is None:
        return ""
    levels = levels_of(run, slope)
    text = number(slope.effect, "+")
    if slope.low is not None and slope.high is not None:
        text += f" ({number(slope.low)} to {number(slope.high)})"
    if levels.target:
        text += f" in the chance of {levels.target}"
    return text + (f", for {levels.source} against {slope.source_reference}" if levels.source else "")


def slope_in_a_sentence(run: Record, slope: Slope) -> str:
    assert slope.effect is not None
    levels = levels_of(run, slope)
    cause = run.design.origin(slope.source)[0]
    transform = run.settings.get("transform", "auto")
    scale = "" if transform in ("auto", "none") else f" on the {transform} scale"
    change = f"For each extra unit of {cause}{scale}"
    if levels.source:
        change = f"Where {cause} is {levels.source} and not {slope.source_reference}"
    factor = 100 if levels.target else 1
    digits = 2 if factor * abs(slope.effect) < 10 else 3
    size = number(factor * abs(slope.effect), digits=digits)
    if slope.low is not None and slope.high is not None and slope.low * slope.high > 0:
        least, most = sorted(factor * abs(end) for end in (slope.low, slope.high))
        size += f" ({number(least, digits=digits)} to {number(most, digits=digits)})"
    way = "higher" if slope.effect > 0 else "lower"
    if levels.target:
        return f"{change}, the chance that {slope.target} is {levels.target} is about {size} percentage points {way}."
    return f"{change}, {slope.target} is about {size} {way}{scale}."
