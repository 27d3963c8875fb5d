"""An estimate, with the doubt about the graph."""

from dataclasses import replace

from ..text import in_a_row
from .adjustment_groups import PLAUSIBLE, AdjustmentGroup, crux
from .answer import Alternative, Effect
from .question import Graphs

_SUSPECTED = 0.25  # the probability of a hidden cause that is worth a warning


def with_alternatives(effect: Effect, graphs: Graphs, readings: list[AdjustmentGroup]) -> Effect:
    """The estimate is the likelier reading's, and the interval spans them all."""
    names = graphs.table.variables
    low, high = effect.interval
    ends = [low, high]
    rivals = []
    for reading in readings:
        if reading.adjustment is None:
            rivals.append(
                Alternative(reading.probability, 0.0, f"{effect.outcome} is among the causes of {effect.cause}")
            )
            ends.append(0.0)
            continue
        value = effect.estimate + reading.shift
        reach = (high - low) / 2 * reading.error_ratio
        ends += [value - reach, value + reach]
        held = in_a_row(sorted(names[place] for place in reading.adjustment)) or "nothing"
        rivals.append(Alternative(reading.probability, value, f"adjusting for {held}"))
    effect = replace(effect, interval=(min(ends), max(ends)))
    if len(rivals) > 1:
        rivals.sort(key=lambda rival: -rival.probability)
        is_open = rivals[1].probability >= PLAUSIBLE
        effect = replace(effect, rivals=rivals, crux=crux(readings, names) if is_open else None)
    if graphs.share(lambda plan: plan.is_reversed) > 0.5:
        remarks = [f"The subgroups' estimates take {effect.cause} to come first."] if effect.groups else []
        return replace(effect, estimate=0.0, risks=None, sensitivity=None, remarks=[*effect.remarks, *remarks])
    return effect


def with_hidden_cause(effect: Effect, graphs: Graphs) -> Effect:
    instead = graphs.share(lambda plan: plan.is_confounded and not plan.on_the_way)
    if instead > 0.5:
        warning = (
            f"The two probably go together because of a hidden cause (probability {instead:.2f}). The estimate "
            "assumes that there is none, so the interval reaches 0."
        )
        interval = (min(effect.interval[0], 0.0), max(effect.interval[1], 0.0))
        return replace(effect, interval=interval, warnings=[warning, *effect.warnings])
    if effect.p_unanswerable > _SUSPECTED:
        warning = f"The estimate assumes no hidden cause, and the vote gives one {effect.p_unanswerable:.2f}."
        return replace(effect, warnings=[*effect.warnings, warning])
    return effect
