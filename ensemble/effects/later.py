"""In a series, what a change does at the other lags, and in all."""

from dataclasses import replace

import pandas as pd

from ..errors import InputError
from .answer import Effect
from .details import Lag, Response
from .draws import draws_of
from .inquiry import Inquiry
from .question import Question
from .response import has_memory, response_frame, usual_horizon

_CLEAR = 1.4  # times the 95% margin, since several lags are looked at


def _response(frame: pd.DataFrame, cause: str, own_lag: int, *, adds_up: bool) -> Response:
    is_clear = frame.estimate.abs() > _CLEAR * (frame.high - frame.low) / 2
    clear = [Lag(row.lag, row.delay, row.estimate, (row.low, row.high)) for row in frame[is_clear].itertuples()]
    others = [lag for lag in clear if lag.steps != own_lag]
    total = None
    if others and adds_up:
        last = frame.loc[max(others[-1].steps, own_lag)]
        total = Lag(int(last.lag), last.delay, last.total, (last.total_low, last.total_high))
    return Response(frame, cause, frame.delay[own_lag], others, total)


def with_response(effect: Effect, inquiry: Inquiry, *, is_lasting: bool) -> Effect:
    """The responses to a lasting change are not added up, since each already holds the earlier ones."""
    found, question, graphs = inquiry.found, inquiry.question, inquiry.graphs
    if question != Question(question.cause, question.outcome):
        return effect
    cause = graphs.table.columns[graphs.cause]
    horizon = max(usual_horizon(found, inquiry.table, inquiry.outcome), cause.lag)
    try:
        frame = response_frame(found, inquiry.table, draws_of(found), question.cause, question.outcome, horizon)
    except InputError:  # as for categories, or a cause that is named with its lag
        return effect
    response = _response(frame, question.cause, cause.lag, adds_up=not is_lasting)
    remarks = list(effect.remarks)
    if response.total and has_memory(found, cause.origin or cause.name):
        remarks.append(
            f"A change in {question.cause} moves its own later values too, and the later effects include that."
        )
    return replace(effect, response=response, remarks=remarks)
