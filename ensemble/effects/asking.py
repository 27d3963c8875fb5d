"""A user's question about an effect, put to a run."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from ..data.tables.table import Table
from ..progress import QUIET_SECONDS, Progress
from ..runs.auditing import as_voted
from ..runs.contest import required_table
from ..runs.results.findings import Findings
from .answer import Effect, size_of
from .drivers import driver_frame
from .question import Question
from .total import draws_of, total_effect, with_design_warnings

_MANY_ROWS = 200_000


def _progress_for(table: Table) -> Progress:
    """It shows once the work has taken long, or at once if the rows are so many that it will."""
    return Progress(QUIET_SECONDS if table.rows < _MANY_ROWS else 0)


def _beside_the_vote(mine: Effect, voted: Effect) -> Effect:
    """The effect under the user's graph, with a word on whether the vote's would change it."""
    low, high = mine.interval
    voted_low, voted_high = voted.interval
    agrees = voted_low <= 0 <= voted_high if low == high else low <= voted.estimate <= high
    if agrees or math.isnan(mine.estimate):
        return replace(mine, remarks=[*mine.remarks, f"Under the vote's own graph it is {size_of(voted)}."])
    return replace(
        mine, warnings=[*mine.warnings, f"The vote's own graph would change the effect, to {size_of(voted)}."]
    )


def effect_of(found: Findings, question: Question, data: Any = None) -> Effect:
    """`data` is the run's table, if it has moved."""
    table = required_table(found, data)
    with _progress_for(table) as progress:
        effect = with_design_warnings(total_effect(found, table, draws_of(found), question, progress.show), found)
        if found.run.audit is None:
            return effect
        voted = as_voted(found)
        return _beside_the_vote(effect, total_effect(voted, table, draws_of(voted), question, progress.show))


def drivers_of(found: Findings, outcome: str, level: Any = None, data: Any = None) -> pd.DataFrame:
    table = required_table(found, data)
    with _progress_for(table) as progress:
        return driver_frame(found, table, outcome, level, progress.show)
