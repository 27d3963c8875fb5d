"""An estimated effect, and its printed form."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import pandas as pd

from ..text import in_a_row, number, printable
from .details import (
    Alternative,
    Check,
    Curves,
    Interval,
    Overlap,
    Response,
    RestrictedMean,
    Risks,
    Sensitivity,
    Shape,
    Subgroup,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CONTRAST_COLUMNS = ["level", "reference", "estimate", "low", "high", "rows"]
_UNKNOWN = (math.nan, math.nan)
LIKELY_REVERSED, POSSIBLY_REVERSED = 0.5, 0.05


def digits_for(estimate: float, interval: Interval) -> int:
    """A narrow interval needs more digits, or its ends would read alike."""
    low, high = interval
    return min(3 + int(math.log10(max(abs(estimate) / (10 * (high - low)), 0.1)) + 1), 6) if high > low else 3


def with_interval(estimate: float, interval: Interval) -> str:
    if math.isnan(estimate):
        return "too few rows"
    if math.isinf(interval[1]):
        return f"{estimate:+.3g} (95%: unbounded)"
    low, high = interval
    digits = digits_for(estimate, interval)
    return f"{number(estimate, '+', digits)} (95%: {number(low, '', digits)} to {number(high, '', digits)})"


def holds_zero(interval: Interval) -> bool:
    return interval[0] <= 0 <= interval[1]


@dataclass(frozen=True, kw_only=True)
class Effect:
    """A total effect. If it cannot be estimated, `estimate` and `interval` are NaN and the first warning says why."""

    cause: str
    outcome: str
    change: str
    measure: str
    is_probability: bool = False  # whether the measure is one
    spread: float | None = None  # the standard deviation of a cause that is raised by 1
    reference: str | None = None  # the value of the cause that the change starts from
    assumption: str = ""  # of `estimate` and `interval_as_asked`
    estimate: float = math.nan
    interval_as_asked: Interval = _UNKNOWN  # 95%
    interval: Interval = _UNKNOWN  # it also covers the reverse order, a likely hidden cause, and all of `rivals`
    p_reverse: float = 0.0  # that the outcome causes the cause
    p_cause: float  # of any causal path
    p_unanswerable: float = 0.0  # that a hidden cause leaves a back-door path open; 1 where there is no estimate
    rivals: list[Alternative] = field(default_factory=list)  # alternative estimates; empty where plausible graphs agree
    crux: str | None = None  # the uncertain edge that best separates the alternative estimates
    adjustment: list[str] = field(default_factory=list)
    do_not_adjust: list[str] = field(default_factory=list)  # the descendants of the cause or the outcome
    method: str = ""
    estimator: str = ""  # the name of its class
    rows: int = 0
    rows_lost: dict[str, int] = field(default_factory=dict)  # by reason
    rows_with_holes: int = 0  # the rows used that had missing values
    checks: list[Check] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    sensitivity: Sensitivity | None = None
    overlap: Overlap | None = None
    risks: Risks | None = None
    contrasts: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CONTRAST_COLUMNS), compare=False)
    by: str | None = None
    groups: dict[str, Subgroup] = field(default_factory=dict)
    horizon: float | None = None  # of a survival outcome
    restricted_mean: RestrictedMean | None = None
    curves: Curves | None = None
    shape: Shape | None = None  # of a nonlinear effect
    response: Response | None = None  # in a series
    through: list[str] = field(default_factory=list)
    direct: float | None = None
    direct_interval: Interval | None = None
    indirect: float | None = None
    indirect_interval: Interval | None = None

    def allowing_for(self, shift: float) -> "Effect":
        """With an `interval` that also covers a reading in which the effect differs by so much."""
        low, high = self.interval
        return replace(self, interval=(min(low, low + shift), max(high, high + shift)))

    def plot(self) -> "Figure":
        """A forest plot of all estimates, beside the design's usual picture or else the overlap of two arms."""
        from .figure import Bar, effect_figure  # Matplotlib takes a while to import

        bars = [Bar(f"all {self.rows:,} rows", self.estimate, *self.interval_as_asked)]
        if self.has_several_arms:
            bars = []  # the first contrast is the same
        if self.interval != self.interval_as_asked and not math.isnan(self.estimate):
            bars.append(Bar("with all doubts", self.estimate, *self.interval))
        bars += [Bar(label, estimate, *interval) for label, estimate, interval in self.parts()]
        if len(self.rivals) > 1:
            bars += [Bar(f"{rival.probability:.0%}: {rival.reason}", rival.estimate) for rival in self.rivals]
        arms = [f"{self.cause} = {label}" for label in (self.reference, *self.contrasts.level[:1])]
        return effect_figure(self.change, self.measure, bars, self.picture or self.overlap, arms)

    @property
    def has_several_arms(self) -> bool:
        """Then the first of the `contrasts` is the estimate itself."""
        return len(self.contrasts) > 1 and self.reference is not None

    @property
    def picture(self) -> Curves | None:
        """The design's usual picture, or else the dose-response curve."""
        if self.curves or not self.shape:
            return self.curves
        start = number(self.shape.curve.x[0], digits=6)
        title = f"Changing {self.cause} from {start} to other values"
        return Curves(title, self.cause, f"change in {self.measure}", [self.shape.curve])

    def to_frame(self) -> pd.DataFrame:
        """One row for the whole sample, and one for each subgroup."""
        records = []
        for label, part in [("all", self), *self.groups.items()]:
            assert isinstance(part, Effect | Subgroup)
            record = {"group": label, "estimate": part.estimate, "low": part.interval[0], "high": part.interval[1]}
            record["rows"] = part.rows
            if risks := part.risks:
                record |= {"risk_before": risks.before, "risk_after": risks.after, "risk_ratio": risks.ratio}
                record |= dict(zip(("risk_ratio_low", "risk_ratio_high"), risks.ratio_interval))
            records.append(record)
        return pd.DataFrame(records)

    def __str__(self) -> str:
        chance = f"In the graph, the probability that {self.cause} affects {self.outcome} is {self.p_cause:.2f}."
        if math.isnan(self.estimate):
            refusal = f"The effect of {self.cause} on {self.measure} cannot be estimated. {self.warnings[0]}"
            return printable("\n".join([refusal, chance, *self.remarks]))
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        if not self.rows:
            denial = f"{self.change} does not change {self.measure}: {self.method}."
            return printable("\n".join([denial, *warnings]))
        if self.p_cause < 0.5 and self.p_reverse < LIKELY_REVERSED:
            chance += " The graph can miss effects, so this one is estimated regardless."
        lines = [self.headline, *self._findings(), *warnings, *self.doubts(), *self.basis()]
        return printable("\n".join([*lines, chance, *self.remarks]))

    @property
    def headline(self) -> str:
        """The estimate as asked, and the doubt about its order, which leads where it is high."""
        change = self.change[0].lower() + self.change[1:]
        size = size_of(self)
        if self.shape and self.shape.turns:
            answer = f"{self.assumption}, {self.measure} {self.shape.in_words} as {self.cause} grows."
            answer += f" The average slope is {size}."
        elif holds_zero(self.interval_as_asked):
            answer = f"{self.assumption}, {change} may or may not change {self.measure}. The estimate is {size}."
        else:
            answer = f"{self.assumption}, {change} changes {self.measure} by {size}."
        return self.with_reverse_doubt(answer, f"{self.p_reverse:.2f}")

    def with_reverse_doubt(self, answer: str, probability: str) -> str:
        """`probability` is `p_reverse`, as it is to be written."""
        reverse = f"{self.outcome} causes {self.cause} instead (probability {probability})"
        if self.p_reverse > LIKELY_REVERSED:
            return f"The graph suggests that {reverse}, and then there is no effect. {answer}"
        if self.p_reverse >= POSSIBLY_REVERSED:
            return f"{answer} There is no effect if {reverse}."
        return answer

    def parts(self) -> Iterator[tuple[str, float, Interval]]:
        """The arms, the direct and indirect effects, and the subgroups."""
        if len(self.contrasts) > 1 or (len(self.contrasts) and self.reference is None):
            for level, reference, estimate, low, high, _ in self.contrasts.itertuples(index=False):
                yield f"{level} against {reference}", estimate, (low, high)
        if self.indirect_interval and self.direct_interval:
            assert self.indirect is not None and self.direct is not None
            yield f"indirect, through {in_a_row(self.through)}", self.indirect, self.indirect_interval
            yield "direct, by all other paths", self.direct, self.direct_interval
        for label, group in self.groups.items():
            yield f"{self.by} {label} ({group.rows:,} rows)", group.estimate, group.interval

    def _findings(self) -> Iterator[str]:
        if risks := self.risks:
            ratio = ", a risk ratio of {:.2f} (95%: {:.2f} to {:.2f})".format(risks.ratio, *risks.ratio_interval)
            change = f"T{risks.measure[1:]} goes from {risks.before:.1%} to {risks.after:.1%}"
            yield f"{change}." if math.isnan(risks.ratio) else f"{change}{ratio}."
        if (mean := self.restricted_mean) and mean.measure != self.measure:
            yield f"It changes {mean.measure}, by {with_interval(mean.estimate, mean.interval)}."
        for label, estimate, interval in self.parts():
            yield f"  {label}: {with_interval(estimate, interval)}"
        for part in self.shape.stretches if self.shape else ():
            yield f"  {self.cause} from {part.span}: {number(part.estimate, '+')}"
        for lag in self.response.others if self.response else ():
            yield f"  after {lag.delay}: {with_interval(lag.estimate, lag.interval)}"
        if self.response and (total := self.response.total):
            yield f"  in all, up to {total.delay} later: {with_interval(total.estimate, total.interval)}"

    def doubts(self) -> Iterator[str]:
        if len(self.rivals) > 1:
            yield "Plausible graphs give different estimates:"
            for rival in self.rivals:
                answer = number(rival.estimate, "+") if rival.estimate else "no effect"
                yield f"  {rival.probability:4.0%}  {answer}: {rival.reason}"
        forward = [rival for rival in self.rivals if rival.estimate]
        if len(forward) > 1 and forward[0].estimate != self.estimate:
            yield "The answer takes the fuller adjustment, since leaving out a confounder is the worse error."
        if self.crux:
            yield f"The choice among them depends most on {self.crux}."
        if self.interval != self.interval_as_asked:
            yield "Allowing also for these doubts, the 95% interval is {} to {}.".format(*map(number, self.interval))

    def basis(self) -> Iterator[str]:
        yield from (f"Checked: {check.text}" for check in self.checks if check.passed)
        yield f"Adjusted for {in_a_row(self.adjustment)}." if self.adjustment else "No covariate is adjusted for."
        if self.do_not_adjust:
            yield f"Do not adjust for {in_a_row(self.do_not_adjust)}, which {self.cause} or {self.outcome} may affect."
        imputed = f", of which {self.rows_with_holes:,} had missing values imputed" if self.rows_with_holes else ""
        lost = "; ".join(f"{count:,} {reason}" for reason, count in self.rows_lost.items())
        yield f"Method: {self.method}. Rows used: {self.rows:,}{imputed}. Rows excluded: {lost or 'none'}."
        if self.sensitivity:
            yield self._sensitivity(self.sensitivity)

    def _sensitivity(self, sensitivity: Sensitivity) -> str:
        text = (
            "A hidden cause (unmeasured confounder) could bring the estimate to 0 if it explained "
            f"{sensitivity.erasing_strength:.1%} of the residual variance of both {self.cause} and {self.outcome}."
        )
        if sensitivity.strongest is None:
            return text
        share = sensitivity.erased_share
        verdict = "erase it" if share >= 1 else "erase nearly all of it" if share > 0.8 else f"remove {share:.0%} of it"
        return f"{text} One as strong as {sensitivity.strongest}, the strongest covariate, could {verdict}."


def size_of(effect: Effect) -> str:
    """The estimate as asked, with its interval, in words."""
    return "unknown" if math.isnan(effect.estimate) else with_interval(effect.estimate, effect.interval_as_asked)
