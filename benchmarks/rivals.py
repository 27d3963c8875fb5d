"""The errors of single outside algorithms on a benchmark table."""

import signal

import numpy as np
from cases import Case
from peers import as_numbers, peers_for

from causal_ensemble.evaluation.metrics import f1, shd
from causal_ensemble.graphs.orientation import extension
from causal_ensemble.tables.table import kind_of

# causal-learn and lingam implement algorithms that andrey-core has too, and take minutes on large tables.
_OUTSIDE = ("andrey", "flopsearch")
_CPU_SECONDS = 60  # PC does not finish on some dense tables of categories


def _give_up(*_: object) -> None:
    raise TimeoutError


def _fits(case: Case) -> dict[str, tuple[int, float]]:
    # None of them takes holes, and dropping rows would often leave none, so holes get the column's usual value.
    usual = {
        name: column.median() if column.dtype.kind in "fiu" else column.mode()[0] for name, column in case.frame.items()
    }
    numbers, categorical = as_numbers(case.frame.fillna(usual))
    found = {}
    for name, peer in peers_for(kind_of(np.isin(numbers.columns, categorical)), categorical).items():
        if name.startswith(_OUTSIDE):
            signal.signal(signal.SIGPROF, _give_up)
            signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
            try:
                dag = extension(peer(numbers))
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # Rust's panics are no Exception
                print(f"{name} failed on {case.name}: {type(error).__name__}")
            else:
                found[name] = shd(case.truth, dag), f1(case.truth, dag)
            signal.setitimer(signal.ITIMER_PROF, 0)
    return found


def outside_fits(case: Case) -> dict[str, tuple[int, float]]:
    """SHD and F1 of one fit on the whole table. A CPDAG is extended to a DAG first, which can only help it."""
    return case.kept("outside", lambda: _fits(case))
