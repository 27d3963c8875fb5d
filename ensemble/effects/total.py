"""A total effect. The graphs choose the adjustment set, and the data give the size (as in Maathuis et al. 2009)."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..data.series.plan import SeriesPlan
from ..data.tables.table import Source
from ..text import in_a_row
from . import cautions
from .answer import Effect, size_of
from .details import Alternative
from .doubts import with_alternatives, with_hidden_cause, with_other_question, with_reverse_order
from .estimands import AverageEffect, EffectAfterBaseline, EffectAtCutoff, Estimand
from .estimators.adjustment import Adjustment
from .fitting import contrasts_of, with_fit
from .identification import front_door_of
from .inquiry import Inquiry
from .later import with_response
from .obstacles import NotEstimable
from .question import Question

_SURE = 0.8  # a share of the graphs
_RULED_OUT = "your knowledge, the design or the time order rules out any causal path"
_CONFOUNDED = "You declared an unmeasured confounder, so adjustment cannot identify this effect. Try --instrument"


def _remarking(effect: Effect, *remarks: str) -> Effect:
    return replace(effect, remarks=[*effect.remarks, *remarks])


def _refused(effect: Effect, why: str) -> Effect:
    rivals = [Alternative(1.0, math.nan, why)]
    return replace(effect, p_unanswerable=1.0, rivals=rivals, warnings=[f"{why}.", *effect.warnings], method="none")


def _without_estimate(inquiry: Inquiry) -> Effect:
    graphs, contrast = inquiry.graphs, inquiry.contrast
    after = set(graphs.usual(lambda plan: plan.descendants, _SURE)) - {graphs.outcome}
    return Effect(
        cause=inquiry.cause,
        outcome=inquiry.outcome,
        change=contrast.change,
        measure=contrast.measure,
        is_probability=contrast.is_probability,
        spread=None if contrast.ends else contrast.table.columns[contrast.cause].scale.unit,
        reference=contrast.reference,
        p_cause=graphs.p_cause,
        do_not_adjust=sorted([*graphs.names(after), *graphs.in_between]),
        warnings=cautions.objections(graphs, inquiry.question),
        by=inquiry.question.by,
        horizon=contrast.follow_up.horizon if contrast.follow_up else None,
    )


def _with_doubts(effect: Effect, inquiry: Inquiry) -> Effect:
    """About the graph, on which adjustment relies."""
    graphs = inquiry.graphs
    if inquiry.question.adjust is None:
        effect = with_alternatives(effect, graphs, inquiry.groups)
        adjusted = inquiry.groups[0].adjustment or frozenset()
        others = graphs.ingredients or [place for place in graphs.mediators if place not in adjusted]
        if others and inquiry.has_the_graphs_rows and not inquiry.question.through:
            effect = with_other_question(effect, inquiry.screen, adjusted, others, in_a_row(graphs.names(others)))
    return with_hidden_cause(with_reverse_order(effect, graphs), graphs)


def estimated(inquiry: Inquiry) -> Effect:
    """The estimate with its doubts."""
    blank, question = _without_estimate(inquiry), inquiry.question
    if inquiry.is_ruled_out:
        nothing = replace(blank, estimate=0.0, interval=(0.0, 0.0), interval_as_asked=(0.0, 0.0), method=_RULED_OUT)
        return with_reverse_order(nothing, inquiry.graphs)
    try:
        effect = with_fit(blank, inquiry.estimator, question.by, is_arm_chosen=inquiry.is_arm_chosen)
    except NotEstimable as obstacle:
        return _refused(blank, str(obstacle))
    if not isinstance(inquiry.estimand, AverageEffect):
        return effect
    if question.adjust is None and front_door_of(inquiry.found, inquiry.graphs) is not None:
        remark = f"Ignoring that confounder, the estimate would be {size_of(effect)}."
        return _refused(_remarking(blank, remark), _CONFOUNDED)
    return _with_doubts(effect, inquiry)


def _size_under(estimand: Estimand, inquiry: Inquiry, effect: Effect) -> str:
    """Raises `NotEstimable`."""
    return size_of(with_fit(effect, inquiry.fit(estimand), None, is_arm_chosen=False))


def _is_permanent(inquiry: Inquiry) -> bool:
    differenced = (inquiry.found.run.series or SeriesPlan()).detrending.differenced
    return inquiry.is_step_change or inquiry.found.variables[inquiry.graphs.cause] in differenced


def _change_in(source: Source, inquiry: Inquiry) -> str:
    if source.periods is not None:
        return "a lasting change, with unit and period fixed effects"
    if source.omits_own_past:
        return "a lasting change, since the cause moves too slowly to show a brief one well"
    if _is_permanent(inquiry):
        return "a permanent change, at first, adjusting for the past"
    return "a change that lasts one step, adjusting for the past"


def _remarks_on_time(inquiry: Inquiry, effect: Effect) -> Iterator[str]:
    """Which change is meant and, where there are two kinds, what the other gives."""
    graphs, question = inquiry.graphs, inquiry.question
    if isinstance(inquiry.estimand, EffectAfterBaseline):
        yield "This is an average over all periods after the first."
        return
    if any(graphs.table.columns[place].is_untimed for place in (graphs.cause, graphs.outcome)):
        yield "This is an average over all periods, including any before the cause could act, such as a baseline."
        return
    first, *others = inquiry.sources
    remark = f"This is the effect of {_change_in(first, inquiry)}."
    if lag := graphs.table.columns[graphs.cause].lag:
        delay = (inquiry.found.run.series or SeriesPlan()).pace.in_words(lag)
        remark += f" {inquiry.outcome} is measured {delay} later; --horizon gives the response over time."
    yield remark
    if others and question == Question(question.cause, question.outcome):
        with suppress(NotEstimable):
            size = _size_under(inquiry.estimand_in(others[0]), inquiry, effect)
            yield f"For {_change_in(others[0], inquiry)}, the estimate is {size}."


def _remarks(inquiry: Inquiry, effect: Effect) -> Iterator[str]:
    estimand, graphs, design = inquiry.estimand, inquiry.graphs, inquiry.found.run.design
    if inquiry.is_arm_chosen:
        yield "The answer is for the arm that differs most clearly, and the intervals allow for that choice."
    is_a_bare_trial = isinstance(estimand, AverageEffect) and estimand.is_randomised and not effect.adjustment
    if is_a_bare_trial and graphs.timing.never and inquiry.question.adjust is None:
        yield "Adjusting for baseline covariates would narrow the interval. Put them in a tier before the cause."
    # A flag at whose threshold nothing jumps may be only a label, such as obese, whose classes are of interest.
    if isinstance(estimand, EffectAtCutoff) and inquiry.cause in design.derived:
        covariates = graphs.names(inquiry.groups[0].adjustment or ())
        classes = AverageEffect(
            source=estimand.source, cause=effect.cause, outcome=effect.outcome, adjustment=covariates
        )
        with suppress(NotEstimable):
            size = _size_under(classes, inquiry, effect)
            yield f"If {effect.cause} is only a label, the adjusted difference of its two classes is {size}."
    if design.past and not inquiry.designed:
        yield from _remarks_on_time(inquiry, effect)


def total_effect(inquiry: Inquiry) -> Effect:
    """With remarks, and with the answers to the questions that the user may have meant instead."""
    effect, question = estimated(inquiry), inquiry.question
    if not effect.rows:
        return effect
    pair = inquiry.contrast.lowest_levels
    if pair and question.between is None and isinstance(inquiry.estimand, AverageEffect):
        with suppress(NotEstimable):
            by_level = inquiry.fit(inquiry.estimand, replace(question, between=pair))
            effect = replace(effect, contrasts=contrasts_of(by_level, are_simultaneous=False))
    if effect.reference is not None and len(effect.contrasts):  # its first row is the question itself
        effect.contrasts.loc[0, ["low", "high"]] = effect.interval_as_asked
    if isinstance(inquiry.estimator, Adjustment) and effect.contrasts.empty:  # a few levels tell their own shape
        effect = replace(effect, shape=inquiry.estimator.shape())
    source = inquiry.sources[0]
    if inquiry.found.run.design.past and not (inquiry.designed or source.periods is not None or source.omits_own_past):
        effect = with_response(effect, inquiry, is_lasting=_is_permanent(inquiry))
    return _remarking(effect, *_remarks(inquiry, effect))
