"""A total effect, and how it reads."""

import math
from dataclasses import dataclass

from ..text import printable

NO_PATH, NO_ANSWER = "no effect", "no answer"


@dataclass(frozen=True)
class Rival:
    """The graphs that agree on one answer."""

    probability: float
    estimate: float  # NaN where they give none
    reason: str


@dataclass(frozen=True)
class Effect:
    """`estimate` and `interval` are NaN where most plausible graphs allow no answer."""

    cause: str
    outcome: str
    estimate: float
    interval: tuple[float, float]  # 95%, with the doubt about the graph
    p_cause: float  # of any causal path
    adjustment: list[str]  # in the most probable graphs that have such a path
    do_not_adjust: list[str]  # the cause's other effects in those graphs
    p_unanswerable: float
    rivals: list[Rival]  # empty where plausible graphs agree
    crux: str | None  # the open question that divides the rivals most
    change: str
    measure: str
    remarks: list[str]

    def __str__(self) -> str:
        return printable("\n".join([self._headline(), *self._advice(), *self._doubts(), *self.remarks]))

    def _headline(self) -> str:
        chance = f"The probability that {self.cause} affects {self.outcome} at all is {self.p_cause:.2f}."
        if math.isnan(self.estimate):
            why = next(rival.reason for rival in self.rivals if math.isnan(rival.estimate))
            return f"The table cannot tell how much {self.cause} changes {self.measure}: {why}.\n{chance}"
        low, high = self.interval
        if self.p_cause < 0.5:
            size = f"Over all plausible graphs the effect is {self.estimate:+.3g} (95%: {low:.3g} to {high:.3g})."
            return f"{self.change} probably does not change {self.measure}. {size}\n{chance}"
        return f"{self.change} changes {self.measure} by {self.estimate:+.3g} (95%: {low:.3g} to {high:.3g}).\n{chance}"

    def _advice(self) -> list[str]:
        if self.p_cause < 0.5 or math.isnan(self.estimate):
            return []
        lines = [f"Adjust for {', '.join(self.adjustment)}." if self.adjustment else "Nothing needs adjusting for."]
        if self.do_not_adjust:
            lines.append(f"Do not adjust for {', '.join(self.do_not_adjust)}, which {self.cause} affects.")
        return lines

    def _doubts(self) -> list[str]:
        if len(self.rivals) < 2:
            return []
        lines = ["Plausible graphs disagree:"]
        for rival in self.rivals:
            if math.isnan(rival.estimate):
                answer = NO_ANSWER
            else:
                answer = f"{rival.estimate:+.3g}" if rival.estimate else NO_PATH
            lines.append(f"  {rival.probability:4.0%}  {answer}: {rival.reason}")
        if self.crux:
            lines.append(f"It would help most to settle {self.crux}.")
        return lines
