"""A run's findings, with all that a user can do with them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from .data.knowledge.rules import Knowledge, Pair
from .files import Location
from .graphs.writing import add_latents
from .pages.report.drawing import draw_findings
from .runs.contest import objections, prepare_contest, required_table
from .runs.folder import read_run
from .runs.mechanisms.comparison import Shift
from .runs.new_data import shifts_in_data
from .runs.results.explanation import Explanation, explain
from .runs.results.findings import Findings
from .runs.results.frames import design_frame, edge_frame, pair_frame
from .runs.results.links import link_frame
from .runs.results.questions import all_questions
from .runs.running import run_job
from .settings import KnownColumns

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

    from .effects.answer import Effect


class Result(Findings):
    """A DAG with a probability for every edge, and everything needed to question it."""

    @classmethod
    def of(cls, found: Findings) -> Result:
        return cls(**{item.name: getattr(found, item.name) for item in fields(Findings)})

    @cached_property
    def record(self) -> dict[str, Any]:
        """The content of `run.json`."""
        return self.run.to_json()

    @property
    def notices(self) -> list[str]:
        return [str(notice) for notice in self.run.notices]

    @property
    def design(self) -> pd.DataFrame:
        """What was recognised or declared: each `kind`, its `columns`, the `evidence`, and the option to `undo` it."""
        return design_frame(self)

    @property
    def edges(self) -> pd.DataFrame:
        """The DAG's edges, most probable first, with their sign and size where those have a meaning."""
        return edge_frame(self)

    @property
    def pairs(self) -> pd.DataFrame:
        """The probability of each state of every pair."""
        return pair_frame(self)

    @property
    def links(self) -> pd.DataFrame:
        """Each ordered pair of a series' variables over all lags, most probable first.

        `lag` is the likeliest, `lag_low` to `lag_high` are plausible, and `delay` gives those in real time.
        """
        return link_frame(self)

    @property
    def experts(self) -> pd.DataFrame:
        """Each expert's weight, competence matrix, informativeness and diagonal dominance."""
        return pd.DataFrame.from_dict(self.record["guidance"]["experts"], orient="index")

    def to_networkx(self) -> nx.DiGraph:
        """The DAG, with the columns of `edges` as attributes. In a series, the past has nodes such as `x[t-1]`.

        Each hidden cause is a node with `observed="no"`.
        """
        graph = self.graph.to_networkx()
        graph.add_nodes_from(self.nodes)
        for edge, row in zip(self.edge_list, self.edges.drop(columns=["source", "target"]).to_dict("records")):
            known = {column: value for column, value in row.items() if not pd.isna(value)}
            graph.edges[edge.source, edge.target].update(known)
        add_latents(graph, self.run.hidden_causes)
        return graph

    def explain(self, a: str, b: str) -> Explanation:
        """Why an edge is there or not, with what each voter said.

        Args:
            a: The possible cause. In a series, a bare name means its likeliest lag.
            b: The possible effect.
        """
        return explain(self, a, b)

    def plot(self, a: str, b: str, *, data: Any = None) -> Figure:
        """The evidence on whether `a` causes `b`: their association, both raw and adjusted for the other causes of `b`.

        In a series it shows both over time, the probability of each lag, and the impulse response.

        Args:
            a: The possible cause.
            b: The possible effect.
            data: The run's table, if it has moved.
        """
        from .pages.pictures.figures import evidence_figure  # Matplotlib takes a while to import

        return evidence_figure(self, required_table(self, data), a, b)

    def questions(self, n: int = 5) -> pd.DataFrame:
        """What to ask someone who knows the subject, best first: `a`, `b`, `text`, `gain` and `columns`.

        Each asks which of `a` and `b` comes first or, where `b` is empty, whether anything here can cause `a`.
        With more than two `columns`, it asks for the tiers of all those, and `a` and `b` are their most doubtful pair.
        The gain is the number of directions that an answer is expected to correct. Doubts about the design come first.
        They have no gain, and their text gives the option that answers them.

        Args:
            n: The most questions.
        """
        return all_questions(self, n)

    def effect(
        self,
        cause: str,
        outcome: str,
        *,
        between: Sequence[Any] | None = None,
        level: Any = None,
        data: Any = None,
        population: str = "all",
        by: str | None = None,
        instrument: str | None = None,
        adjust: Sequence[str] | None = None,
        horizon: float | None = None,
        through: Sequence[str] = (),
    ) -> Effect:
        """The total effect in the table's units, if the cause comes before the outcome.

        The design chooses the estimator, the graph chooses the adjustment set, and the data give the size.

        Args:
            cause: The variable that is changed. In a series, a bare name means the first lag with a probable effect,
                or for a policy its lasting effect.
            outcome: The variable on which the effect is measured.
            between: Two values of the cause to compare. By default one unit more, or each arm against a reference.
            level: The category of the outcome whose probability is estimated. By default the second category of a
                binary outcome, and otherwise the commonest.
            data: The run's table, if it has moved.
            population: `all`, or `treated` for the rows that have the second of the cause's two values.
            by: A column that defines subgroups, by its values or its tertiles. Their estimates are in `groups`.
            instrument: A column that affects the cause, and affects the outcome only through the cause.
            adjust: The covariates to adjust for, in place of those that the graph chooses.
            horizon: For a survival outcome, the time by which the risk is taken. By default a late time to which every
                arm is followed.
            through: Mediators. The effect is then also split into `indirect`, through them, and `direct`.
        """
        # The libraries of effects take longer to import than a small run does.
        from .effects.asking import effect_of
        from .effects.question import Question

        question = Question(cause, outcome, between, level, population, by, instrument, adjust, horizon, through or ())
        return effect_of(self, question, data)

    def segments(
        self,
        cause: str,
        outcome: str,
        *,
        between: Sequence[Any] | None = None,
        level: Any = None,
        horizon: float | None = None,
        data: Any = None,
    ) -> pd.DataFrame:
        """For whom the effect is larger or smaller: each `rule`, its `rows`, and the `estimate` from `low` to `high`.

        Half the rows choose the rules, and the other half give the estimates. Where the effect does not vary clearly,
        there is one row, for all rows. `attrs["summary"]` says which it is.

        Args:
            cause: The variable that is changed.
            outcome: The variable on which the effect is measured.
            between: Two values of the cause to compare.
            level: The category of the outcome whose probability is estimated.
            horizon: For a survival outcome, the time by which the risk is taken.
            data: The run's table, if it has moved.
        """
        from .effects.asking import segments_of
        from .effects.question import Question

        return segments_of(self, Question(cause, outcome, between, level, horizon=horizon), data)

    def response(self, cause: str, outcome: str, horizon: int, *, data: Any = None) -> pd.DataFrame:
        """In a series, the impulse response: how the outcome changes after one unit is added to the cause at one step.

        For each `lag` from 0 to the horizon, `estimate` has the 95% interval from `low` to `high`. It includes the
        paths through other variables, and through the own lags of the cause and the outcome. `total` is the sum up to
        that lag, from `total_low` to `total_high`.

        Args:
            cause: The variable that is changed.
            outcome: The variable that responds. It may be the cause itself.
            horizon: The last step at which the response is estimated.
            data: The run's table, if it has moved.
        """
        from .effects.draws import draws_of
        from .effects.response import response_frame

        return response_frame(self, required_table(self, data), draws_of(self), cause, outcome, horizon)

    def changes(self, data: Any) -> pd.DataFrame:
        """Which variables have a different distribution in new data, conditional on their causes.

        A variable that only inherits a change from its causes does not count. For each `variable` that `changed`,
        `what` is `level`, `slope` or `noise` (the residual variance), and `detail` gives the sizes.

        Args:
            data: A table with the run's columns. It is read with the run's options.
        """
        shifts = sorted(shifts_in_data(self, data), key=lambda shift: not shift.changed)
        return pd.DataFrame(map(vars, shifts), columns=[item.name for item in fields(Shift)])

    def drivers(self, outcome: str, *, level: Any = None, data: Any = None) -> pd.DataFrame:
        """Every column that could be a cause, largest effect first, and then those that only go with the outcome.

        `estimate` is the effect of the `change` in the table's units, from `estimate_low` to `estimate_high`. `effect`,
        `low` and `high` are for one standard deviation of the `variable`, and also cover the doubts about the graph.

        Args:
            outcome: The variable whose causes are ranked.
            level: The category of the outcome whose probability is estimated.
            data: The run's table, if it has moved.
        """
        from .effects.asking import drivers_of

        return drivers_of(self, outcome, level, data)

    def contest(
        self,
        *,
        forbid: Iterable[Pair] = (),
        require: Iterable[Pair] = (),
        separate: Iterable[Pair] = (),
        knowledge: Knowledge | Location | None = None,
        refit: bool = False,
        data: Any = None,
        truth: Any = None,
        threshold: float | None = None,
        exogenous: Sequence[str] = (),
        randomised: Sequence[str] = (),
        replace_knowledge: bool = False,
    ) -> Result:
        """Vote again under more knowledge. `record["contest"]` of the new result says what changed.

        Args:
            forbid: Pairs (a, b) where a does not cause b.
            require: Pairs where a causes b.
            separate: Pairs where neither causes the other.
            knowledge: Further rules, or a file of them.
            refit: Run the experts again under the knowledge.
            data: The run's table, if it has moved.
            truth: A graph to evaluate against.
            threshold: A new threshold for keeping an edge.
            exogenous: Columns that nothing in the table causes.
            randomised: Columns that were assigned at random.
            replace_knowledge: Withdraw the run's own rules, so that only those given here hold.
        """
        added = objections(self, forbid, require, separate, knowledge, KnownColumns(exogenous, randomised))
        standing = Knowledge() if replace_knowledge else None
        job = prepare_contest(self, added, refit=refit, data=data, truth=truth, threshold=threshold, standing=standing)
        return Result.of(run_job(job))

    def save(self, folder: Location) -> None:
        """Write the run folder at the path or URL `folder`."""
        from .pages.saving import write_run

        write_run(self, folder)

    def __repr__(self) -> str:
        return f"<Result: {len(self.edge_list)} edges among {len(self.variables)} variables; {self.verdict}>"

    def _repr_svg_(self) -> str:
        return draw_findings(self)

    def _repr_html_(self) -> str:
        from .pages.report.page import render_for_notebook

        return render_for_notebook(self)


def load_run(folder: Location) -> Result:
    """Open the run folder at the path or URL `folder`."""
    return Result.of(read_run(folder))
