"""An effect, told to someone who knows no statistics."""

import math
from collections.abc import Iterator

import pandas as pd

from ...effects.answer import LIKELY_REVERSED, POSSIBLY_REVERSED, Effect, digits_for, holds_zero
from ...effects.details import Curves, Interval
from ...effects.estimators.adjustment import NONLINEAR
from ...text import number, percent
from ..pictures.chart import Chart, Curve, rounded
from ..pictures.series import response_chart
from .answer import Answer, quoting

Row = tuple[str, float, Interval]  # a label, and an estimate with its interval
_MOST_LAGS = 12
_IN_POINTS = ", in percentage points"


def _factor(effect: Effect) -> int:
    return 100 if effect.is_probability else 1


def _unit(effect: Effect) -> str:
    return " percentage points" if effect.is_probability else ""


def _size(effect: Effect, estimate: float, interval: Interval, sign: int = 0) -> str:
    """With a `sign` of -1, it is the size of a fall. With 0, it is a change of either sign."""
    if math.isnan(estimate):
        return "unknown, as there are too few rows"
    factor, digits, plus = _factor(effect) * (sign or 1), digits_for(estimate, interval), "" if sign else "+"
    size = number(factor * estimate, plus, digits) + _unit(effect)
    if math.isinf(interval[1]):
        return f"{size} (but any size is plausible)"
    low, high = (number(end, plus, digits) for end in sorted(factor * end for end in interval))
    return f"{size} (plausibly {low} to {high})"


def _lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def _in_words(effect: Effect, text: str) -> str:
    """A lagged cause goes by its own name, since the delay is said in words."""
    return text.replace(effect.cause, effect.response.cause, 1) if effect.response else text


def _what_it_does(effect: Effect) -> str:
    cause, change, measure = _in_words(effect, effect.cause), _in_words(effect, effect.change), effect.measure
    estimate, interval = effect.estimate, effect.interval_as_asked
    if effect.response and cause != effect.cause:
        measure += f" {effect.response.delay} later"
    if effect.shape and effect.shape.turns:
        return f"As {cause} grows, {measure} {effect.shape.in_words}."
    if holds_zero(interval):
        unclear = f"It is unclear whether {_lowered(change)} raises or lowers {measure}, if at all."
        return f"{unclear} The estimate is {_size(effect, estimate, interval)}."
    verb, sign = ("raises", 1) if estimate > 0 else ("lowers", -1)
    average = " on average" * bool(effect.shape)
    return f"{change} {verb} {measure} by {_size(effect, estimate, interval, sign)}{average}."


def _is_in_doubt(effect: Effect) -> bool:
    """Then its assumption comes before its size."""
    return effect.p_reverse >= POSSIBLY_REVERSED or effect.p_unanswerable > 0.5


def _lead(effect: Effect) -> str:
    if math.isnan(effect.estimate):
        return f"This effect cannot be estimated. {effect.warnings[0]}"
    if not effect.rows:
        return f"{effect.change} does not change {effect.measure}: {effect.method}."
    if not _is_in_doubt(effect):
        for_whom = effect.assumption.partition(", then ")[2]
        answer = _what_it_does(effect)
        return f"{for_whom.capitalize()}, {_lowered(answer)}" if for_whom else answer
    answer = f"{_in_words(effect, effect.assumption)}, {_lowered(_what_it_does(effect))}"
    return effect.with_reverse_doubt(answer, percent(effect.p_reverse))


def _shape(effect: Effect) -> Iterator[str]:
    if not (shape := effect.shape):
        return
    cause = _in_words(effect, effect.cause)
    if not shape.turns:
        yield f"As {cause} grows, {effect.measure} {shape.in_words}."
    changes = [
        f"by {number(_factor(effect) * part.estimate, '+')}{_unit(effect)} as {cause} goes from {part.span}"
        for part in shape.stretches
    ]
    yield f"It changes {', and '.join(changes)}."


def _over_time(effect: Effect) -> Iterator[str]:
    if not (response := effect.response) or not response.others:
        return
    lags = response.others[:4]
    changes = [f"{_size(effect, lag.estimate, lag.interval)} after {lag.delay}" for lag in lags]
    more = f", and goes on up to {response.others[-1].delay}" * (len(lags) < len(response.others))
    yield f"The change is {', '.join(changes)}{more}."
    if total := response.total:
        yield f"In all, up to {total.delay} later, it is {_size(effect, total.estimate, total.interval)}."


def _in_a_usual_step(effect: Effect) -> Iterator[str]:
    """One unit can be far more, or far less, than the cause ever varies."""
    step = 10.0 ** math.floor(math.log10(effect.spread or 1))
    if not 0.1 <= step <= 10 and not (effect.shape and effect.shape.turns):
        size = number(_factor(effect) * effect.estimate * step, "+") + _unit(effect)
        yield f"That is {size} for {number(step)} more, which is a more usual difference."


def _sentences(effect: Effect) -> Iterator[str]:
    yield from _in_a_usual_step(effect)
    yield from _shape(effect)
    yield from _over_time(effect)
    if risks := effect.risks:
        yield f"T{risks.measure[1:]} goes from {risks.before:.1%} to {risks.after:.1%}."
    if (mean := effect.restricted_mean) and mean.measure != effect.measure:
        low, high = (number(end, "+") for end in mean.interval)
        yield f"It changes {mean.measure}, by {number(mean.estimate, '+')} (plausibly {low} to {high})."
    for label, estimate, interval in list(effect.parts())[effect.has_several_arms :]:  # the first arm is the lead
        is_a_part = label.startswith(("direct, ", "indirect, "))
        yield f"{'The part that is' if is_a_part else 'For'} {label}: {_size(effect, estimate, interval)}."
    if not _is_in_doubt(effect):
        yield f"This holds {_lowered(_in_words(effect, effect.assumption.partition(', then ')[0]))}."
    if effect.crux:
        yield f"The answer depends on {effect.crux}."
    if effect.p_cause < 0.5 and effect.p_reverse <= LIKELY_REVERSED and not holds_zero(effect.interval_as_asked):
        yield "The graph has no arrows for this, since its search for links is more cautious than this estimate."
    for remark in effect.remarks:
        if not (effect.shape and remark == NONLINEAR):
            yield remark.partition(f" {effect.outcome} is measured ")[0] if effect.response else remark


def forest(title: str, measure: str, rows: list[Row], is_probability: bool) -> Chart:
    factor, measure = (100, measure + _IN_POINTS) if is_probability else (1, measure)
    middle, low, high = zip(*((estimate, *interval) for _, estimate, interval in rows))
    curve = Curve("", *(rounded(factor * value for value in part) for part in (middle, low, high)))
    labels = [label for label, _, _ in rows]
    return Chart(
        title,
        "",
        f"change in {measure}",
        [curve],
        labels=labels,
        note="Bars give the plausible range.",
        shows_zero=True,
    )


def _chart_of(curves: Curves, factor: int) -> Chart:
    def scaled(values: list[float]) -> list[float | None]:
        return rounded(factor * value for value in values)

    lines = [
        Curve(line.label, scaled(line.y), scaled(line.low), scaled(line.high), xs=rounded(line.x), style=line.style)
        for line in curves.lines
    ]
    notes = ["Bars and bands give the plausible range."] * any(line.low for line in curves.lines)
    notes += ["The dashed line marks the change."] * (curves.change_at is not None)
    xs = rounded(sorted({x for line in curves.lines for x in line.x}))
    y_title = curves.y_label + _IN_POINTS * (factor != 1)
    return Chart(curves.title, curves.x_label, y_title, lines, xs, note=" ".join(notes), mark=curves.change_at)


def _charts(effect: Effect) -> Iterator[Chart]:
    title, rows = "The effect", list(effect.parts())
    if effect.has_several_arms:
        title += f", against {effect.reference}"
        rows = [(label.removesuffix(f" against {effect.reference}"), value, ends) for label, value, ends in rows]
    else:
        rows.insert(0, (f"all {effect.rows:,} rows", effect.estimate, effect.interval_as_asked))
    if len(rows) > 1 or not (effect.picture or effect.response):
        yield forest(title, effect.measure, rows, effect.is_probability)
    if effect.picture:
        yield _chart_of(effect.picture, 1 if effect.curves else _factor(effect))
    if response := effect.response:
        frame = response.frame.copy()  # at its own lag, the chart shows the estimate of the sentence
        frame.loc[frame.delay == response.delay, ["estimate", "low", "high"]] = (
            effect.estimate,
            *effect.interval_as_asked,
        )
        yield response_chart(frame, response.cause, effect.outcome)


def response_answer(effect: Effect, frame: pd.DataFrame, title: str, cause: str, outcome: str) -> Answer:
    """`frame` is the impulse response. `effect` adds its units and its warnings."""
    last = frame.iloc[-1]
    total = _size(effect, last.total, (last.total_low, last.total_high))
    clear = frame[frame.low * frame.high > 0][:_MOST_LAGS]
    changes = [
        f"{_size(effect, row.estimate, (row.low, row.high))} {f'after {row.delay}' if row.lag else 'at once'}"
        for row in clear.itertuples()
    ]
    return Answer(
        title=title,
        lead=f"Raising {cause} by 1 at one step changes {outcome} by {total} in all, up to {last.delay} later.",
        cause=cause,
        outcome=outcome,
        is_finer=True,
        sentences=[f"The change is {', '.join(changes)}." if changes else "At no single step is the change clear."],
        warnings=effect.warnings,
        charts=[response_chart(frame, cause, outcome)],
        methods=["response"],
        figures={"estimate": last.total, "low": last.total_low, "high": last.total_high},
    )


def effect_answer(effect: Effect, title: str, cause: str, outcome: str) -> Answer:
    """`cause` and `outcome` are the names as they were asked."""
    if not effect.rows:
        warnings = effect.warnings[1:] if math.isnan(effect.estimate) else effect.warnings
        return Answer(title=title, lead=_lead(effect), cause=cause, outcome=outcome, warnings=warnings)
    low, high = effect.interval_as_asked
    return Answer(
        title=title,
        lead=quoting(_lead(effect), cause, outcome),
        cause=cause,
        outcome=outcome,
        is_clear=not holds_zero(effect.interval_as_asked) or bool(effect.shape and effect.shape.turns),
        sentences=[quoting(sentence, cause, outcome) for sentence in _sentences(effect)],
        warnings=effect.warnings,
        charts=list(_charts(effect)),
        basis=[*effect.doubts(), *effect.basis()],
        methods=[
            effect.estimator,
            *["imputation"] * bool(effect.rows_with_holes),
            *["response"] * bool(effect.response),
        ],
        method=effect.method,
        figures={"estimate": effect.estimate, "low": low, "high": high},
    )


def segments_answer(title: str, whole: Answer, effect: Effect, rows: list[Row], finding: str) -> Answer:
    """`rows` are the segments, if the effect varies."""
    return Answer(
        title=title,
        lead=finding,
        sentences=[f"Where {rule}, the effect is {_size(effect, value, interval)}." for rule, value, interval in rows],
        charts=[forest(effect.change, effect.measure, rows, effect.is_probability)] if rows else [],
        parts=[whole],
        methods=["segments"],
    )
