"""An estimated total effect, and its printed form."""

import math
from dataclasses import astuple, dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from ..text import in_a_row, number, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Interval = tuple[float, float]

CLEARLY_REVERSED = 0.9  # from this probability of the reverse direction, the estimate is that there is no effect


@dataclass(frozen=True)
class Alternative:
    """The estimate under one group of graphs that agree with each other."""

    probability: float
    estimate: float  # NaN where they give none
    reason: str


@dataclass(frozen=True)
class Risks:
    """The probability of the outcome's level at each of the cause's two values. The effect is their difference."""

    before: float
    after: float
    ratio: float
    ratio_interval: Interval


@dataclass(frozen=True)
class Subgroup:
    estimate: float  # NaN where it has too few rows
    interval: Interval
    rows: int
    risks: Risks | None = None


@dataclass(frozen=True)
class Sensitivity:
    """A confounder's strength is the share of residual variance that it explains in both the cause and the outcome."""

    erasing_strength: float  # of a hidden cause that would bring the estimate to 0
    strongest: str | None  # of the covariates
    strongest_strength: float


@dataclass(frozen=True)
class Overlap:
    """Histograms of the propensity score, in the reference rows and in the treated rows."""

    edges: list[float]  # of the bins
    reference: list[int]
    treated: list[int]


def _with_interval(estimate: float, interval: Interval) -> str:
    if math.isnan(estimate):
        return "too few rows"
    if math.isinf(interval[1]):
        return f"{estimate:+.3g} (95%: unbounded)"
    low, high = interval
    # A narrow interval needs more digits, or its ends would read alike.
    digits = 3 + int(math.log10(max(abs(estimate) / (10 * (high - low)), 0.1)) + 1) if high > low else 3
    return f"{number(estimate, '+', digits)} (95%: {number(low, '', digits)} to {number(high, '', digits)})"


@dataclass(frozen=True)
class Effect:
    """A total effect. If it cannot be estimated, `estimate` and `interval` are NaN and the first warning says why."""

    cause: str
    outcome: str
    estimate: float
    interval: Interval  # 95%; it also covers the alternative estimates in `rivals`
    p_cause: float  # of any causal path
    adjustment: list[str]
    do_not_adjust: list[str]  # the descendants of the cause or the outcome
    p_unanswerable: float  # that a hidden cause leaves a back-door path open; 1 where there is no estimate
    rivals: list[Alternative]  # alternative estimates; empty where plausible graphs agree
    crux: str | None  # the uncertain edge that best separates the alternative estimates
    change: str
    measure: str
    remarks: list[str]
    reference: str | None = None  # the value of the cause that the change starts from
    rows: int = 0
    rows_lost: dict[str, int] = field(default_factory=dict)  # by reason
    rows_with_holes: int = 0  # the rows used that had missing values
    method: str = ""
    warnings: list[str] = field(default_factory=list)
    sensitivity: Sensitivity | None = None
    risks: Risks | None = None
    by: str | None = None
    groups: dict[str, Subgroup] = field(default_factory=dict)
    overlap: Overlap | None = None

    def plot(self) -> "Figure":
        """A forest plot of the estimate, subgroups and alternative estimates. A categorical cause adds its overlap."""
        from .figure import Bar, forest_figure  # Matplotlib takes a while to import

        bars = [Bar(f"all {self.rows:,} rows", self.estimate, *self.interval)]
        bars += [Bar(f"{self.by}: {label}", part.estimate, *part.interval) for label, part in self.groups.items()]
        if len(self.rivals) > 1:
            bars += [Bar(f"{rival.probability:.0%}: {rival.reason}", rival.estimate) for rival in self.rivals]
        counts = astuple(self.overlap) if self.overlap else None
        return forest_figure(self.change, self.measure, bars, counts, (self.cause, self.reference))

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
        if self.interval == (0, 0):
            denial = f"{self.change} does not change {self.measure}: {self.method}."
            return printable("\n".join([denial, *warnings]))
        if self.p_cause < 0.5 and self.estimate:
            chance += " The graph can miss weak effects, so the effect is estimated regardless."
        lines = [*self._findings(), *warnings, *self._doubts(), *self._basis(), chance, *self.remarks]
        return printable("\n".join(lines))

    def _headline(self) -> str:
        low, high = self.interval
        size = size_of(self)
        reverse = p_reversed(self)
        if not self.estimate and reverse >= CLEARLY_REVERSED:
            return f"{self.change} probably does not change {self.measure}: {size}."
        if reverse and 0 in self.interval:
            return (
                f"{self.change} changes {self.measure} by {size}, unless {self.outcome} causes {self.cause} "
                f"(probability {reverse:.2f}). The interval covers both cases."
            )
        if low <= 0 <= high:
            return f"{self.change} may or may not change {self.measure}. The estimate is {size}."
        return f"{self.change} changes {self.measure} by {size}."

    def _findings(self) -> list[str]:
        lines = [self._headline()]
        if risks := self.risks:
            ratio = ", a risk ratio of {:.2f} (95%: {:.2f} to {:.2f})".format(risks.ratio, *risks.ratio_interval)
            change = f"The probability goes from {risks.before:.1%} to {risks.after:.1%}"
            lines.append(f"{change}." if math.isnan(risks.ratio) else f"{change}{ratio}.")
        for label, group in self.groups.items():
            lines.append(f"  {self.by} {label}: {_with_interval(group.estimate, group.interval)}, {group.rows:,} rows")
        return lines

    def _doubts(self) -> list[str]:
        if len(self.rivals) < 2:
            return []
        lines = ["Plausible graphs give different estimates, and the interval covers all of them:"]
        for rival in self.rivals:
            answer = number(rival.estimate, "+") if rival.estimate else "no effect"
            lines.append(f"  {rival.probability:4.0%}  {answer}: {rival.reason}")
        if self.crux:
            lines.append(f"The choice among them depends most on {self.crux}.")
        return lines

    def _basis(self) -> list[str]:
        lines = [f"Adjusted for {in_a_row(self.adjustment)}." if self.adjustment else "No covariate is adjusted for."]
        if self.do_not_adjust:
            lines.append(
                f"Do not adjust for {in_a_row(self.do_not_adjust)}, which {self.cause} or {self.outcome} may affect."
            )
        imputed = f", of which {self.rows_with_holes:,} had missing values imputed" if self.rows_with_holes else ""
        lost = "; ".join(f"{count:,} {reason}" for reason, count in self.rows_lost.items())
        lines.append(f"Method: {self.method}. Rows used: {self.rows:,}{imputed}. Rows excluded: {lost or 'none'}.")
        if sensitivity := self.sensitivity:
            lines.append(
                "A hidden cause (unmeasured confounder) could bring the estimate to 0 if it explained "
                f"{sensitivity.erasing_strength:.1%} of the residual variance of both {self.cause} and {self.outcome}."
            )
            name, strength = sensitivity.strongest, sensitivity.strongest_strength
            if name:
                lines[-1] += f" On that scale, the strongest covariate, {name}, has a strength of {strength:.1%}."
        return lines


def p_reversed(effect: Effect) -> float:
    """The probability of the graphs in which the outcome causes the cause, so that the effect is 0."""
    return sum(rival.probability for rival in effect.rivals if not rival.estimate)


def size_of(effect: Effect) -> str:
    """The estimate with its interval, in words."""
    return "unknown" if math.isnan(effect.estimate) else _with_interval(effect.estimate, effect.interval)
