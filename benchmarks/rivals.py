"""The errors of single outside algorithms on a benchmark table."""

import signal

import numpy as np
import pandas as pd
from cases import Case
from peers import as_numbers, peers_for

from causal_ensemble.data.tables.table import kind_of
from causal_ensemble.graphs.orientation import extension
from causal_ensemble.runs.evaluation.metrics import f1, shd

# causal-learn and lingam implement algorithms that andrey-core has too, and take minutes on large tables.
_OUTSIDE = ("andrey", "flopsearch")
_CPU_SECONDS = 60  # PC does not finish on some dense tables of categories


def _give_up(*_: object) -> None:
    raise TimeoutError


def outside_dags(frame: pd.DataFrame, table_name: str, chosen: tuple[str, ...] = _OUTSIDE) -> dict[str, np.ndarray]:
    """One fit on the whole table by each peer whose name starts with one of `chosen`.

    A CPDAG is extended to a DAG, which can only help it.
    """
    # None of them takes holes, and dropping rows would often leave none, so holes get the column's usual value.
    usual = {
        name: column.median() if column.dtype.kind in "fiu" else column.mode()[0] for name, column in frame.items()
    }
    numbers, categorical = as_numbers(frame.fillna(usual))
    found = {}
    for name, peer in peers_for(kind_of(np.isin(numbers.columns, categorical)), categorical).items():
        if name.startswith(chosen):
            signal.signal(signal.SIGPROF, _give_up)
            signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
            try:
                found[name] = extension(peer(numbers))
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # Rust's panics are no Exception
                print(f"{name} failed on {table_name}: {type(error).__name__}")
            signal.setitimer(signal.ITIMER_PROF, 0)
    return found


def outside_fits(case: Case) -> dict[str, tuple[int, float]]:
    """The SHD and F1 of each."""

    def scores() -> dict[str, tuple[int, float]]:
        dags = outside_dags(case.frame, case.name)
        return {name: (shd(case.truth, dag), f1(case.truth, dag)) for name, dag in dags.items()}

    return case.kept("outside", scores)
