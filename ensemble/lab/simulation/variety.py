"""The wide range of tables on which the learned estimator is trained and evaluated."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from .mechanisms import NOISES
from .options import DESIGNS, MECHANISM_NAMES, ROUGHNESS, Simulation
from .shapes import Rng, log_uniform

T = TypeVar("T")

_GRAPHS = {"er": 0.36, "sf": 0.22, "hubs": 0.16, "confluent": 0.1, "designed": 0.16}
_MECHANISMS = {
    **{"linear": 0.3, "nearly-linear": 0.14, "saturating": 0.12, "accumulating": 0.08, "multiplying": 0.06},
    **dict.fromkeys(("gp", "gp-add", "mlp", "mim", "interaction", "uneven-noise"), 0.05),
}
_CATEGORICAL_SHARES = {0.0: 0.7, 0.2: 0.1, 0.5: 0.07, 1.0: 0.13}
_KINDS_AT_ONCE = {0: 0.22, 1: 0.36, 2: 0.2, 3: 0.13, 4: 0.06, 6: 0.03}
# The other kinds do nothing to a table of categories.
_OF_CATEGORIES = (
    *("missing", "missing-not-at-random", "measurement-noise"),
    *("batches", "hidden-causes", "common-factor", "repeated-rows"),
)
_PURE_NOISE = 0.06
# Small tables give as much training signal per second of fitting, so most are small.
_VARIABLES = {(2, 4): 0.1, (5, 8): 0.3, (9, 14): 0.34, (15, 22): 0.2, (23, 35): 0.05, (36, 60): 0.01}
_ROWS = {(50, 200): 0.14, (200, 700): 0.38, (700, 2500): 0.34, (2500, 10_000): 0.14}


def _pick(chances: dict[T, float], rng: Rng) -> T:
    return list(chances)[rng.choice(len(chances), p=list(chances.values()))]


def varied(seed: int) -> Simulation:
    """A different kind of table for each seed: clean, rough in one way or in several, or pure noise."""
    rng = np.random.default_rng([seed, 0])
    share = _pick(_CATEGORICAL_SHARES, rng)
    graph = _pick(_GRAPHS, rng)
    fewest, most = _pick(_VARIABLES, rng)
    variables = int(rng.integers(fewest, most + 1))
    density = rng.choice([1.0, 1.0, 1.2, 1.6] if graph == "hubs" else [0.7, 1.0, 1.0, 1.3, 1.5, 2.0, 2.0, 3.0])
    kinds = _OF_CATEGORIES if share == 1 else ROUGHNESS
    roughness = set(rng.choice(kinds, _pick(_KINDS_AT_ONCE, rng), replace=False).tolist())
    if graph == "designed" and share < 1:  # instruments are exact, and some settings have weak effects
        roughness |= {kind for kind in ("precise", "faint-edges") if rng.random() < 0.5}
    return Simulation(
        variables=variables,
        rows=round(log_uniform(*_pick(_ROWS, rng), rng)),
        edges_per_variable=0.0 if rng.random() < _PURE_NOISE else float(min(density, 0.25 + variables / 5)),
        graph=graph,
        mechanism=_pick(_MECHANISMS, rng),
        noise=str(rng.choice(["gauss", "gauss", *NOISES])),
        strength=float(rng.choice([0.35, 0.6, 1.0, 1.0])),
        categorical_share=share,
        standardise_causes=bool(rng.random() < 0.75),
        roughness=sorted(roughness),
        seed=seed,
    )


def textbook(seed: int) -> Simulation:
    """A clean table of the larger and denser kind that papers use."""
    rng = np.random.default_rng([seed, 0])
    return Simulation(
        variables=_pick({10: 0.3, 15: 0.3, 20: 0.22, 30: 0.12, 40: 0.04, 60: 0.02}, rng),
        rows=_pick({200: 0.14, 500: 0.28, 1000: 0.28, 2000: 0.18, 5000: 0.09, 10_000: 0.03}, rng),
        edges_per_variable=_pick({1.0: 0.25, 1.5: 0.25, 2.0: 0.35, 3.0: 0.15}, rng),
        graph=str(rng.choice(["er", "sf"])),
        mechanism=str(rng.choice(["linear", "linear", *MECHANISM_NAMES[:8]])),
        noise=str(rng.choice(["gauss", *NOISES])),
        strength=_pick({0.35: 0.3, 1.0: 0.7}, rng),
        categorical_share=_pick({0.0: 0.8, 0.4: 0.1, 1.0: 0.1}, rng),
        standardise_causes=bool(rng.random() < 0.6),
        seed=seed,
    )


def designed(seed: int) -> Simulation:
    """A study with sites, experiments or time, and half of the time rough as well."""
    rng = np.random.default_rng([seed, 5])
    spec = varied(seed)
    design = _pick(
        {"sites": 0.17, "experiments": 0.33, "series": 0.28, "seasons": 0.08, "walks": 0.04, "panel": 0.1}, rng
    )
    spec = replace(spec, roughness=spec.roughness if rng.random() < 0.5 else (), variables=min(spec.variables, 20))
    if design in ("sites", "experiments"):
        units = int(rng.integers(2, 11))
        return replace(spec, design=design, units=units, rows=int(np.clip(spec.rows, 40 * units, 5000)))
    units = int(rng.integers(8, 60))
    return replace(
        spec,
        design=design,
        variables=int(rng.integers(2, 11)),
        rows=units * int(rng.integers(8, 40)) if design == "panel" else int(np.clip(spec.rows // 2, 80, 2000)),
        edges_per_variable=min(spec.edges_per_variable, 2.0),
        strength=float(rng.choice([0.6, 1.0, 1.0])),
        mechanism=str(rng.choice(["linear", "linear", "saturating"])),
        units=units,
        lags=_pick({1: 0.35, 2: 0.45, 3: 0.2}, rng),
    )


def rough_categories(seed: int) -> Simulation:
    """Only categorical columns. There, duplicated rows look like rows that are equal by chance, and so are kept."""
    rng = np.random.default_rng([seed, 5])
    spec = varied(seed)
    kinds = {str(kind) for kind in rng.choice(_OF_CATEGORIES, rng.integers(1, 3))}
    if rng.random() < 0.5:
        kinds.add("repeated-rows")
    return replace(
        spec,
        variables=min(spec.variables, 18),
        rows=min(spec.rows, 5000),
        categorical_share=1.0,
        roughness=sorted(kinds),
    )


def pure_noise(seed: int) -> Simulation:
    """Independent columns, often many, among whose pairs the screen finds a few by chance."""
    rng = np.random.default_rng([seed, 5])
    kinds = [kind for kind in ("zeros", "skew", "counts", "ratings", "missing") if rng.random() < 0.25]
    return Simulation(
        variables=_pick({4: 0.15, 6: 0.25, 10: 0.2, 16: 0.15, 28: 0.15, 45: 0.1}, rng),
        rows=round(log_uniform(80, 800, rng)),
        edges_per_variable=0.0,
        noise=str(rng.choice(["gauss", *NOISES])),
        roughness=kinds,
        seed=seed,
    )


def skewed_noise(seed: int) -> Simulation:
    """Independent columns with long tails, where a few rows that are high in two columns look like a strong link."""
    rng = np.random.default_rng([seed, 7])
    kinds = [["zeros"], ["zeros"], ["skew"], ["zeros", "skew"], ["counts", "zeros"]][rng.integers(5)]
    variables = _pick({12: 0.2, 20: 0.3, 35: 0.3, 50: 0.2}, rng)
    return replace(pure_noise(seed), variables=variables, rows=int(rng.integers(100, 500)), roughness=kinds)


def few_rows(seed: int) -> Simulation:
    """A few dozen rows, where chance alone gives strong correlations. In half of these tables there is nothing else."""
    rng = np.random.default_rng([seed, 7])
    spec = varied(seed)
    return replace(
        spec,
        variables=round(log_uniform(4, 40, rng)),
        rows=round(log_uniform(22, 80, rng)),
        edges_per_variable=_pick({0.0: 0.5, 0.3: 0.2, 0.6: 0.15, 1.0: 0.15}, rng),
        graph="er",
        categorical_share=0.0,
        roughness=[kind for kind in spec.roughness if kind in ("skew", "outliers", "precise")],
    )


def small_study(seed: int) -> Simulation:
    """A few dozen rows of a few columns. Such studies are made where the effects are large enough to show."""
    rng = np.random.default_rng([seed, 8])
    variables = int(rng.integers(2, 7))
    return replace(
        few_rows(seed),
        variables=variables,
        edges_per_variable=min(1.0, (variables - 1) / 2.5),
        strength=log_uniform(1, 3, rng),
    )


def short_survey(seed: int) -> Simulation:
    """A few linear, Gaussian columns, often ratings. Nothing but colliders tells their directions."""
    rng = np.random.default_rng([seed, 5])
    return Simulation(
        variables=_pick({4: 0.3, 5: 0.35, 6: 0.2, 8: 0.15}, rng),
        rows=round(log_uniform(150, 1200, rng)),
        edges_per_variable=_pick({0.6: 0.2, 0.75: 0.35, 1.0: 0.35, 1.2: 0.1}, rng),
        strength=float(rng.choice([0.6, 0.8, 1.0])),
        roughness=[["ratings"], ["ratings"], ["missing"], [], []][rng.integers(5)],
        seed=seed,
    )


def instrumented(seed: int) -> Simulation:
    """Exact instruments, which round their measurements, and may share a disturbance."""
    rng = np.random.default_rng([seed, 5])
    spec = replace(varied(seed), variables=int(rng.integers(3, 15)), categorical_share=0.0, strength=1.0)
    kinds = [kind for kind in ("digitised", "faint-edges", "hidden-causes", "skew") if rng.random() < 0.5]
    return replace(
        spec,
        rows=int(np.clip(2 * spec.rows, 300, 5000)),
        edges_per_variable=float(rng.choice([0.6, 1.0, 1.5])),
        graph=str(rng.choice(["designed", "designed", "hubs", "confluent"])),
        roughness=sorted({"precise", *kinds} | ({"digitised"} if rng.random() < 0.5 else set())),
    )


def confounded(seed: int) -> Simulation:
    """Otherwise clean, with rows enough to tell a hidden cause from an edge."""
    rng = np.random.default_rng([seed, 5])
    return replace(
        textbook(seed),
        variables=int(rng.integers(4, 15)),
        rows=int(rng.choice([500, 1000, 2000, 3000])),
        edges_per_variable=float(rng.choice([0.7, 1.0, 1.3, 1.6])),
        mechanism=str(rng.choice(["linear", "linear", "linear", "nearly-linear", "saturating", "gp-add"])),
        strength=float(rng.choice([0.6, 1.0])),
        categorical_share=0.0,
        roughness=["hidden-causes"],
    )


def unconfounded(seed: int) -> Simulation:
    """Controls for `confounded`. Without them, a model would infer a hidden cause from the kind of table alone."""
    return replace(confounded(seed), roughness=())


def questionnaire(seed: int) -> Simulation:
    """Many items that load on a few factors, with few edges or none."""
    rng = np.random.default_rng([seed, 5])
    kinds = [kind for kind, chance in (("ratings", 0.6), ("missing", 0.2), ("skew", 0.1)) if rng.random() < chance]
    return Simulation(
        variables=_pick({6: 0.15, 9: 0.25, 12: 0.2, 16: 0.2, 22: 0.12, 32: 0.08}, rng),
        rows=_pick({150: 0.15, 400: 0.35, 1000: 0.3, 2000: 0.2}, rng),
        edges_per_variable=_pick({0.0: 0.45, 0.2: 0.3, 0.6: 0.25}, rng),
        noise=str(rng.choice(["gauss", "gauss", "gauss", *NOISES])),
        strength=0.6,
        roughness=["common-factor", *kinds],
        seed=seed,
    )


def narrow(seed: int) -> Simulation:
    """A few hand-picked columns with few edges. At the densities of `varied`, nearly all of their pairs have one."""
    rng = np.random.default_rng([seed, 5])
    spec = varied(seed)
    kind = _pick({"clean": 0.33, "rough": 0.25, "hidden-causes": 0.17, "experiments": 0.19, "sites": 0.06}, rng)
    is_plain = rng.random() < 0.6
    return replace(
        spec,
        variables=_pick({3: 0.2, 4: 0.33, 5: 0.25, 6: 0.14, 7: 0.08}, rng),
        rows=round(log_uniform(250 if kind in DESIGNS else 70, 2500, rng)),
        edges_per_variable=_pick({0.25: 0.12, 0.5: 0.33, 0.75: 0.4, 1.0: 0.15}, rng),
        graph="er",
        mechanism="linear" if is_plain else spec.mechanism,
        noise="gauss" if is_plain and rng.random() < 0.7 else spec.noise,
        strength=float(rng.choice([0.6, 0.6, 1.0])),
        roughness={"rough": spec.roughness, "hidden-causes": [kind]}.get(kind, ()),
        design=kind if kind in DESIGNS else "",
        units=int(rng.integers(2, 5)),
    )
