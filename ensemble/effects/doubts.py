"""Adds the uncertainty about the graph to an estimate."""

from dataclasses import replace

from ..text import in_a_row
from .adjustment_groups import PLAUSIBLE, AdjustmentGroup, decisive_edge
from .answer import CLEARLY_REVERSED, Alternative, Effect
from .question import Graphs

_SUSPECTED = 0.25  # the probability of a hidden cause that is worth a warning


def with_alternatives(effect: Effect, graphs: Graphs, groups: list[AdjustmentGroup]) -> Effect:
    """The estimate is for the direction asked, unless the reverse is clear. The interval covers those of all groups."""
    names = graphs.table.variables
    low, high = effect.interval
    ends = [low, high]
    rivals = []
    for group in groups:
        if group.adjustment is None:
            rivals.append(Alternative(group.probability, 0.0, f"{effect.outcome} causes {effect.cause}"))
            ends.append(0.0)
            continue
        value = effect.estimate + group.shift
        margin = (high - low) / 2 * group.error_ratio
        ends += [value - margin, value + margin]
        # The first group was fitted, and its fit may have dropped weak covariates, or lags in a panel.
        adjusted = effect.adjustment if group is groups[0] else sorted(names[place] for place in group.adjustment)
        covariates = in_a_row(adjusted)
        reason = f"adjusted for {covariates}" if covariates else "unadjusted"
        rivals.append(Alternative(group.probability, value, reason))
    effect = replace(effect, interval=(min(ends), max(ends)))
    if len(rivals) > 1:
        rivals.sort(key=lambda rival: -rival.probability)
        is_open = rivals[1].probability >= PLAUSIBLE
        effect = replace(effect, rivals=rivals, crux=decisive_edge(groups, names) if is_open else None)
    if graphs.share(lambda plan: plan.is_reversed) >= CLEARLY_REVERSED:
        remarks = [f"The subgroup estimates assume that {effect.cause} precedes the outcome."] if effect.groups else []
        return replace(effect, estimate=0.0, risks=None, sensitivity=None, remarks=[*effect.remarks, *remarks])
    return effect


def with_hidden_cause(effect: Effect, graphs: Graphs) -> Effect:
    instead = graphs.share(lambda plan: plan.is_confounded and not plan.on_path)
    if instead > 0.5:
        warning = (
            f"The association is probably due to a hidden cause (an unmeasured confounder; probability {instead:.2f}). "
            "The estimate assumes that there is none, so the interval is extended to 0."
        )
        interval = (min(effect.interval[0], 0.0), max(effect.interval[1], 0.0))
        return replace(effect, interval=interval, warnings=[warning, *effect.warnings])
    if (chance := effect.p_unanswerable) > _SUSPECTED:
        warning = f"The estimate assumes no hidden cause (unmeasured confounder), but one has probability {chance:.2f}."
        return replace(effect, warnings=[*effect.warnings, warning])
    return effect
