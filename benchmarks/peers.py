"""Other libraries' algorithms, with their default settings, as functions from a DataFrame to our matrix."""

import contextlib
import io
import signal
import warnings
from collections.abc import Callable

import andrey
import flopsearch
import numpy as np
import pandas as pd
from cases import Case

from causal_ensemble.data.tables.table import kind_of
from causal_ensemble.graphs.endpoints import from_endpoints
from causal_ensemble.graphs.orientation import extension
from causal_ensemble.runs.evaluation.metrics import f1, shd

Peer = Callable[[pd.DataFrame], np.ndarray]

# causal-learn and lingam implement algorithms that andrey-core has too, and take minutes on large tables.
_OUTSIDE = ("andrey", "flopsearch")
_CPU_SECONDS = 60  # PC does not finish on some dense tables of categories


def as_numbers(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Peers take categories as codes."""
    categorical = [name for name, column in frame.items() if column.dtype.kind not in "fiu"]
    return frame.assign(**{name: pd.factorize(frame[name])[0] for name in categorical}), categorical


def complete_numbers(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """No peer accepts missing values, and complete rows are often too few, so the median or the mode is imputed."""
    usual = {
        name: column.median() if column.dtype.kind in "fiu" else column.mode()[0] for name, column in frame.items()
    }
    return as_numbers(frame.fillna(usual))


def _quiet(peer: Peer) -> Peer:
    def run(frame: pd.DataFrame) -> np.ndarray:
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            return np.array(np.asarray(peer(frame)) != 0, np.int8)

    return run


def andrey_edges(found: object) -> np.ndarray:
    """Our matrix, from what one of andrey-core's searches returns."""
    marks = found.structure.to_numpy()
    return ((marks == 1) | ((marks == 2) & (marks.T == 2))).astype(np.int8)


def _andrey(name: str, **options: object) -> Peer:
    return lambda frame: andrey_edges(getattr(andrey, name)(frame, **options))


def _causal_learn_pc(test: str) -> Peer:
    from causallearn.search.ConstraintBased.PC import pc

    return lambda frame: from_endpoints(pc(frame.to_numpy(), 0.01, test, show_progress=False).G.graph)


def _causal_learn_ges(score: str) -> Peer:
    from causallearn.search.ScoreBased.GES import ges

    return lambda frame: from_endpoints(ges(frame.to_numpy(), score)["G"].graph)


def _lingam(name: str) -> Peer:
    import lingam

    return lambda frame: getattr(lingam, name)(random_state=0).fit(frame.to_numpy()).adjacency_matrix_.T


def peers_for(kind: str, categorical: list[str]) -> dict[str, Peer]:
    """By "library algorithm". PC runs at our alpha of 0.01, and FLOP at its authors' penalty of 2."""
    declared = {"categorical": categorical} if categorical else {}
    found = {f"andrey {name}": _andrey(name, **declared) for name in ("ges", "hc")}
    found["andrey boss"] = _andrey("boss", seed=0, **declared)
    if kind == "categorical":
        found["andrey pc"] = _andrey("pc", alpha=0.01, indep_test="gsq")
        found["causal-learn pc"] = _causal_learn_pc("gsq")
        found["causal-learn ges"] = _causal_learn_ges("local_score_BDeu")
    else:
        found["andrey pc"] = _andrey("pc", alpha=0.01)
        found["flopsearch boss"] = lambda frame: flopsearch.flop(frame.to_numpy(float), 2.0, restarts=0)
        found["flopsearch boss, 20 restarts"] = lambda frame: flopsearch.flop(frame.to_numpy(float), 2.0, restarts=20)
    if kind == "continuous":
        found["andrey ica-lingam"] = _andrey("ica_lingam", random_state=0)
        found["andrey direct-lingam"] = _andrey("direct_lingam", random_state=0)
        found["causal-learn pc"] = _causal_learn_pc("fisherz")
        found["causal-learn ges"] = _causal_learn_ges("local_score_BIC")
        found["lingam ica-lingam"] = _lingam("ICALiNGAM")
        found["lingam direct-lingam"] = _lingam("DirectLiNGAM")
    return {name: _quiet(peer) for name, peer in found.items()}


def _give_up(*_: object) -> None:
    raise TimeoutError


def outside_dags(frame: pd.DataFrame, table_name: str, chosen: tuple[str, ...] = _OUTSIDE) -> dict[str, np.ndarray]:
    """One fit on the whole table by each peer whose name starts with one of `chosen`.

    A CPDAG is extended to a DAG, which can only help it.
    """
    numbers, categorical = complete_numbers(frame)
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
