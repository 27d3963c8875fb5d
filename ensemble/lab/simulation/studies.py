"""Tables from groups, sites and experiments."""

from dataclasses import replace

import numpy as np

from .options import Simulation
from .rough import Drawn, World, drawn_from, simulate_rough
from .series import simulate_series


class _Experiment(World):
    """Each condition but the first sets a variable or two from outside (hard), or shifts them (soft)."""

    def __init__(self, spec: Simulation) -> None:
        super().__init__(spec)
        rng = self.rng
        count = min(spec.units, spec.variables + 1)
        self.condition = np.sort(rng.choice(count, spec.rows, p=rng.dirichlet(np.full(count, 20.0))))
        targets = rng.permutation(spec.variables)[: count - 1]
        self.acts: list[set[int]] = []
        for target in targets:
            extra = 1 if rng.random() < 0.15 else 0
            self.acts.append({int(target), *rng.integers(spec.variables, size=extra).tolist()})
        self._is_hard = rng.random() < 0.6
        self._size = rng.uniform(0.7, 2.5)

    def intervened(self, node: int, values: np.ndarray) -> np.ndarray:
        rng = self.rng
        changed = values.copy()
        for number, targets in enumerate(self.acts, 1):
            if node not in targets:
                continue
            rows = np.flatnonzero(self.condition == number)
            shift = self._size * rng.uniform(0.6, 1.3) * rng.choice([-1, 1]) * values.std()
            if self.is_category[node]:
                category = rng.choice(values)
                is_set = rng.random(len(rows)) < (1 if self._is_hard else 0.6)
                changed[rows[is_set]] = category
            elif self._is_hard:
                changed[rows] = values.mean() + shift + rng.uniform(0.3, 1) * values.std() * rng.normal(size=len(rows))
            else:
                changed[rows] += shift
        return changed


def _experiments(spec: Simulation) -> Drawn:
    world = _Experiment(spec)
    drawn = drawn_from(world)
    labels = np.array(["control", *(f"treatment {number}" for number in range(1, len(world.acts) + 1))])
    targets = {
        str(labels[number]): sorted(drawn.names[node] for node in nodes)
        for number, nodes in enumerate(world.acts, 1)
        if number in world.condition
    }
    shifts: list[tuple[str, str]] = []
    for label, target_names in targets.items():
        for name in target_names:
            shifts += [("regime", name), (f"regime={label}", name)]
    frame = drawn.frame.assign(regime=labels[world.condition])
    return replace(drawn, frame=frame, design={"context": "regime", "targets": targets}, shifts=shifts)


def _sites(spec: Simulation, size: float = 1.0) -> Drawn:
    """`size` scales the shifts and changes nothing else, so 0 gives the same table without them."""
    world = World(spec)
    rng = np.random.default_rng([spec.seed, 3])
    site = rng.choice(spec.units, spec.rows, p=rng.dirichlet(np.full(spec.units, 8.0)))
    shifted = np.flatnonzero(rng.random(spec.variables) < rng.choice([0.3, 0.6, 1.0]))
    world.pushes[shifted] += size * rng.uniform(0.5, 2) * rng.normal(size=(len(shifted), spec.units))[:, site]
    drawn = drawn_from(world)
    shifts = [("site", drawn.names[node]) for node in shifted]
    return replace(drawn, frame=drawn.frame.assign(site=site + 1), design={"context": "site"}, shifts=shifts)


def without_site_effects(spec: Simulation) -> Drawn:
    drawn = _sites(spec, 0.0)
    return replace(drawn, frame=drawn.frame.drop(columns="site"), design={}, shifts=[])


def _groups(spec: Simulation) -> Drawn:
    """Either each unit has its own level of each noise, or rows are repeated measurements of a unit."""
    rng = np.random.default_rng([spec.seed, 3])
    unit = np.sort(np.r_[np.arange(spec.units), rng.integers(spec.units, size=spec.rows - spec.units)])
    if rng.random() < 0.5:
        world = World(spec)
        spread = rng.uniform(0.5, 2, (spec.variables, 1))
        levels = rng.normal(size=(spec.variables, spec.units))
        world.pushes += spread * levels[:, unit]
        drawn = drawn_from(world)
        frame = drawn.frame
    else:
        drawn = simulate_rough(replace(spec, rows=spec.units, design=""))
        frame = drawn.frame.iloc[unit].reset_index(drop=True)
        for name in frame.select_dtypes("number"):
            frame[name] += rng.uniform(0.1, 0.5) * frame[name].std() * rng.normal(size=spec.rows)
    return replace(drawn, frame=frame.assign(unit=unit + 1), design={"group": "unit"})


def simulate_study(spec: Simulation) -> Drawn:
    makers = {"": simulate_rough, "groups": _groups, "sites": _sites, "experiments": _experiments}
    # Rows that were drawn again would no longer match their labels.
    spec = replace(spec, roughness=[kind for kind in spec.roughness if kind != "repeated-rows" or not spec.design])
    return makers.get(spec.design, simulate_series)(spec)
