"""Links of series as they are logged, beside a vector autoregression and PCMCI+; responses; changed mechanisms.

python benchmarks/series.py [PART...] [--flood FOLDER]

The parts are kinds, independent, response, changes and long.
"""

import argparse
import logging
import resource
import time
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from cases import in_parallel
from designs import pcmci
from reliability import calibration_error
from scipy import stats
from scipy.signal import lfilter
from statsmodels.tsa.api import VAR

import causal_ensemble as ce
from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.lab.simulation.logged import simulate_logged
from causal_ensemble.lab.simulation.shapes import random_dag

FRESH = 2_000_000
KINDS = ("smooth", "finely sampled", "coarsely rounded", "long delays", "shared drivers", "short")
ALPHA = 0.01
SURE = 0.9
HORIZON = 8
Links = set[tuple[str, str]]
logging.disable(logging.WARNING)


def f1(truth: Links, found: Links) -> float:
    return 2 * len(truth & found) / (len(truth) + len(found))


def var_links(frame: pd.DataFrame) -> tuple[Links, int]:
    """Granger's tests at the order that AIC prefers, and that order."""
    size = frame.shape[1]
    model = VAR(frame.to_numpy())
    order = max(model.select_order(min(40, len(frame) // (4 * size))).aic, 1)
    fitted = model.fit(order)
    precision = np.linalg.pinv(fitted.endog_lagged.T @ fitted.endog_lagged)
    found = set()
    for source in range(size):
        lags = 1 + source + size * np.arange(order)
        slopes = fitted.params[lags]
        wald = (slopes * np.linalg.solve(precision[np.ix_(lags, lags)], slopes)).sum(axis=0) / fitted.sigma_u.diagonal()
        is_link = stats.f.sf(wald / order, order, fitted.df_resid) < ALPHA
        found |= {
            (frame.columns[source], target) for target in frame.columns[is_link].difference([frame.columns[source]])
        }
    return found, order


def pcmci_links(frame: pd.DataFrame, lags: int) -> Links:
    """A link without a direction gets that of the columns' order."""
    marks = pcmci(frame.to_numpy(float)[None]).run_pcmciplus(tau_max=lags, pc_alpha=ALPHA)["graph"]
    is_link = (marks == "-->").any(axis=2) | np.triu(np.isin(marks[..., 0], ["o-o", "x-x"]))
    return {(frame.columns[a], frame.columns[b]) for a, b in np.argwhere(is_link) if a != b}


def compared(frame: pd.DataFrame, truth: Links, *, with_pcmci: bool = True) -> dict:
    start = time.monotonic()
    links = ce.discover(frame, lags="auto", design="none").links
    seconds = time.monotonic() - start
    pairs = list(zip(links.source, links.target))
    filled = frame.interpolate(limit_direction="both")
    by_var, order = var_links(filled)
    return {
        "ours": f1(truth, {pair for pair, probability in zip(pairs, links.probability) if probability > 0.5}),
        "VAR": f1(truth, by_var),
        "PCMCI+": f1(truth, pcmci_links(filled, min(max(order, 2), 8))) if with_pcmci else np.nan,
        "seconds": seconds,
        "probability": links.probability.to_numpy(),
        "is true": np.array([pair in truth for pair in pairs]),
    }


def summary(name: str, rows: list[dict]) -> dict:
    frame = pd.DataFrame(rows)
    probability, is_true = (np.concatenate(frame.pop(part).values) for part in ("probability", "is true"))
    sure = f"{is_true[probability > SURE].sum()} of {(probability > SURE).sum()}"
    error = round(calibration_error(probability, is_true), 3)
    return {"series": name, "tables": len(rows), **frame.mean().round(2), "ECE": error, "sure and true": sure}


def of_kind(kind: str, seed: int) -> dict | None:
    logged = simulate_logged(kind, 6, seed)
    return compared(logged.frame, set(logged.links)) if logged.links else None


def kinds() -> pd.DataFrame:
    found = {kind: list(filter(None, in_parallel(partial(of_kind, kind), range(FRESH, FRESH + 10)))) for kind in KINDS}
    found["the first five"] = [row for kind in KINDS[:5] for row in found[kind]]
    return pd.DataFrame([summary(kind, rows) for kind, rows in found.items()])


def flood_part(folder: Path, number: int) -> dict:
    """Grown from a random gauge to 4 to 10 neighbours."""
    truth = set(pd.read_csv(folder / "truth.csv").itertuples(index=False, name=None))
    network = nx.Graph(sorted(truth))
    rng = np.random.default_rng([FRESH, number])
    part = [str(rng.choice(sorted(network)))]
    while len(part) < 4 + number % 7:
        part.append(str(rng.choice(sorted(nx.node_boundary(network, part)))))
    return compared(pd.read_csv(folder / "data.csv")[part], {link for link in truth if set(link) <= set(part)})


def flood(folder: Path) -> pd.DataFrame:
    truth = set(pd.read_csv(folder / "truth.csv").itertuples(index=False, name=None))
    parts = summary("parts of flood", in_parallel(partial(flood_part, folder), range(21)))
    whole = compared(pd.read_csv(folder / "data.csv"), truth, with_pcmci=False)
    return pd.DataFrame([parts, summary("all of flood", [whole])])


def has_sure_link(kind: str, seed: int) -> bool:
    rng = np.random.default_rng([FRESH, seed])
    shocks = rng.normal(size=(400, 4))
    if kind == "units' levels":
        unit = np.arange(400) // 5
        frame = pd.DataFrame(shocks + 3 * rng.normal(size=(80, 4))[unit]).assign(
            unit=unit, trait=rng.normal(size=80)[unit]
        )
        return bool(ce.discover(frame, group="unit", lags="auto").links.probability.max() > SURE)
    if kind == "seasonal":
        cycle = 2 * np.pi * (np.arange(400)[:, None] / 12 + rng.random(4))
        values = lfilter([1], [1, -0.5], shocks, axis=0) + 3 * np.exp(np.sin(cycle))
    elif kind == "random walks":
        values = shocks.cumsum(axis=0) + rng.normal(scale=0.1, size=4) * np.arange(400)[:, None]
    else:
        values = np.round(lfilter([0.3], [1, -0.98], shocks, axis=0))
    return bool(ce.discover(values, lags="auto").links.probability.max() > SURE)


def independent() -> pd.DataFrame:
    names = ("seasonal", "random walks", "coarsely rounded", "units' levels")
    counts = [sum(in_parallel(partial(has_sure_link, kind), range(20))) for kind in names]
    return pd.DataFrame({"independent series": names, "tables of 20 with a sure link": counts})


def linear_system(size: int, rng: np.random.Generator) -> np.ndarray:
    """Lags 0 to 2 x causes x effects. It has no cycles, so it is stable."""
    dag = random_dag(size, 1.2, "er", rng) * rng.uniform(0.3, 0.7, (size, size)) * rng.choice([-1, 1], (size, size))
    weights = dag * (rng.choice(3, dag.shape, p=[0.25, 0.5, 0.25]) == np.arange(3)[:, None, None])
    weights[1] += np.diag(rng.uniform(0.2, 0.8, size))
    order = rng.permutation(size)
    return weights[:, order][:, :, order]


def driven(weights: np.ndarray, shocks: np.ndarray) -> np.ndarray:
    """Steps x variables."""
    values = np.vstack([np.zeros((2, shocks.shape[1])), shocks])
    within_step = np.linalg.inv(np.eye(shocks.shape[1]) - weights[0])
    for step in range(2, len(values)):
        values[step] = (values[step] + values[step - 1] @ weights[1] + values[step - 2] @ weights[2]) @ within_step
    return values[2:]


def coverage(seed: int) -> np.ndarray:
    """Ordered pairs x horizons x (is covered, width). Every other series is a random walk, summed from the system."""
    rng = np.random.default_rng([FRESH, seed])
    weights = linear_system(4, rng)
    summed = partial(np.cumsum, axis=0) if seed % 2 else np.asarray
    result = ce.discover(summed(driven(weights, rng.normal(size=(450, 4)))[50:]), lags="auto", resamples=12)
    found = []
    for cause, outcome in np.argwhere(~np.eye(4, dtype=bool)):
        impulse = np.zeros((HORIZON + 1, 4))
        impulse[0, cause] = 1
        truth = summed(driven(weights, impulse))[:, outcome]
        response = result.response(f"x{cause + 1}", f"x{outcome + 1}", HORIZON)
        is_covered = (response.low <= truth + 1e-9) & (truth - 1e-9 <= response.high)
        found.append(np.column_stack([is_covered, response.high - response.low]))
    return np.array(found)


def response() -> pd.DataFrame:
    found = in_parallel(coverage, range(40))
    rows = {}
    for name, tables in (("stationary", found[::2]), ("walks", found[1::2])):
        rows[f"{name}: coverage"], rows[f"{name}: width"] = np.vstack(tables).mean(axis=0).T.round(2)
    return pd.DataFrame(rows).T.rename_axis("horizon").reset_index()


def one_change(is_series: bool, seed: int) -> dict:
    rng = np.random.default_rng([FRESH, seed])
    weights = linear_system(6, rng)
    if not is_series:
        weights = np.array([weights.sum(axis=0) * ~np.eye(6, dtype=bool), *np.zeros((2, 6, 6))])

    def shocks() -> np.ndarray:
        return rng.normal(size=(1000, 6)) if seed % 2 else rng.gumbel(size=(1000, 6)) * 0.78 - 0.45

    result = ce.discover(driven(weights, shocks()), lags="auto" if is_series else None, design="none", resamples=12)
    alarm = result.changes(driven(weights, shocks())).changed.any()
    what = ("level", "slope", "noise")[seed % 3]
    lag, cause, target = rng.choice(np.argwhere(weights * ~np.eye(6, dtype=bool)))
    new = shocks()
    if what == "slope":
        weights[lag, cause, target] += 0.4 * rng.choice([-1, 1])
    else:
        target = rng.integers(6)
        new[:, target] = new[:, target] + 0.7 if what == "level" else new[:, target] * 1.5
    found = result.changes(driven(weights, new)).query("changed")
    is_named = found.variable.tolist() == [f"x{target + 1}"]
    return {
        "false alarms": alarm,
        "only the changed one": is_named,
        "and its kind": is_named and found.what.item() == what,
    }


def changes() -> pd.DataFrame:
    rows = {
        name: pd.DataFrame(in_parallel(partial(one_change, name == "series"), range(40))).sum()
        for name in ("tables", "series")
    }
    return pd.DataFrame(rows).T.rename_axis("of 40").reset_index()


def long() -> pd.DataFrame:
    rng = np.random.default_rng(FRESH)
    weights = linear_system(20, rng)
    values = driven(weights, rng.normal(size=(100_000, 20)))
    start = time.monotonic()
    links = ce.discover(values, lags="auto", workers=2).links.query("probability > 0.5")
    seconds = round(time.monotonic() - start)
    truth = {(f"x{a + 1}", f"x{b + 1}") for a, b in np.argwhere(weights.any(axis=0)) if a != b}
    peak = round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, 2)
    return pd.DataFrame([{"seconds": seconds, "GB": peak, "F1": f1(truth, set(zip(links.source, links.target)))}])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (long, kinds, independent, response, changes)}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--flood", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    for name in arguments.parts or ([] if arguments.flood else parts):
        print(markdown_table(parts[name]()), end="\n\n", flush=True)
    if arguments.flood:
        print(markdown_table(flood(arguments.flood)))
