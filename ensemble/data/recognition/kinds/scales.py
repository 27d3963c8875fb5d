"""Items or sensors that measure one thing."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ....errors import InputError, require_known
from ....stats.correlation import correlations
from ....text import in_a_row
from ...tables.numbers import are_whole
from ...tables.scores import Score, answers, require_answers
from ...tables.table import Form, StandIn
from ..factors import alpha, factors_of, is_explained, loadings_of_one, misfit, screened_share
from ..glance import Glance, Recogniser
from ..names import any_of, is_named, words
from ..structure import Finding

GENERIC = any_of("x y z v q var variable col column feature feat f item question dim pc attr node")
_FROM_BIRTH = r"age(?: (?:in )?y(?:ea)?rs?| group)?|sex|gender|(?:fe)?male|birth year|year of birth|race|ethnicity"
# Prices or populations that share a name move together too, but are different things.
_SENSED = any_of(
    r"temp\w* therm\w* rain\w* precip\w* humid\w* press\w* wind\w* volt\w* current vib\w* flow level noise moist\w* "
    r"sensor probe gauge meter channel reading measure\w* rep replicate rater judge reader observer"
)
_LONGEST_RATING = 10
_HIGHEST_START = 3  # nobody may have given the lowest answers
_FEWEST_ITEMS, _FEWEST_UNNAMED, _FEWEST_FLAGS = 3, 4, 5
_RELIABLE, _RELIABLE_IF_NAMED = 0.7, 0.5  # Cronbach's alpha
_MOST_MISFIT = 0.12
_SHORT = 6  # items
_SCREENED, _SCREENED_IF_LONG = 0.15, 0.4  # the most `screened_share`
_FEWEST_LETTERS = 3
_MOST_OTHERS = 100
_MOST_ODD = 2
_SENSORS_AGREE, _SENSOR_BELONGS = 0.7, 0.5  # the mean correlation, and the least
_ALIKE = 3.0  # the ratio of the largest standard deviation to the smallest


def rating_range(numbers: np.ndarray) -> tuple[float, float] | None:
    if not are_whole(numbers):
        return None
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    return (low, high) if high - low <= _LONGEST_RATING and low <= _HIGHEST_START else None


def _stem(name: str) -> str:
    """The first word, as of `anxiety_3` and `rain_north`."""
    return next(iter(words(name)), "")


def _shared_name(items: Sequence[str]) -> str:
    prefix = os.path.commonprefix(items)  # noqa: RUF071 (names, not paths)
    is_whole_word = len({_stem(item) for item in items}) == 1
    return re.sub(r"[\W\d_]+$", "", prefix) if is_whole_word or len(prefix) >= _FEWEST_LETTERS else ""


def _ratings(numeric: Mapping[str, np.ndarray]) -> list[list[str]]:
    """The columns that are answered on one scale. An end of it may be unused."""
    ranges = {name: found for name, values in numeric.items() if (found := rating_range(values))}
    by_top: dict[float, list[str]] = defaultdict(list)
    for name, (low, high) in ranges.items():
        by_top[0 if high - low == 1 else high].append(name)
    for top in sorted(by_top):
        stems = {_stem(name) for name in by_top.get(top + 1, ())}
        for name in [name for name in by_top[top] if top and _stem(name) in stems]:
            by_top[top].remove(name)
            by_top[top + 1].append(name)
    return [pool for top, pool in by_top.items() if len(pool) >= (_FEWEST_ITEMS if top else _FEWEST_FLAGS)]


def _sensors(names: Sequence[str]) -> list[list[str]]:
    by_stem: dict[str, list[str]] = defaultdict(list)
    for name in names:
        by_stem[_stem(name)].append(name)
    return [pool for stem, pool in by_stem.items() if len(pool) >= _FEWEST_ITEMS and re.fullmatch(_SENSED, stem)]


def _are_alike(values: np.ndarray) -> bool:
    spreads = np.nanstd(values, axis=1)
    return bool(spreads.max() <= _ALIKE * spreads.min())


def _agree(sensors: np.ndarray, *, is_series: bool) -> bool:
    """Whether they read about the same, and move together. In a series, a shared trend is not enough."""
    is_one_level = np.ptp(np.nanmean(sensors, axis=1)) < np.nanstd(sensors, axis=1).min()
    pairs = np.triu_indices(len(sensors), 1)
    related = correlations(sensors, sensors)[pairs]
    changes = correlations(np.diff(sensors), np.diff(sensors))[pairs] if is_series else related
    move_together = related.mean() > _SENSORS_AGREE and min(related.min(), changes.mean()) > _SENSOR_BELONGS
    return bool(is_one_level and _are_alike(sensors) and move_together)


def _agreeing(pool: list[str], numeric: Mapping[str, np.ndarray], *, is_series: bool) -> list[str]:
    """All that agree, once the least related are left out, such as an outdoor thermometer."""
    fewest = max(_FEWEST_ITEMS, len(pool) - _MOST_ODD)
    while len(pool) >= fewest:
        values = np.array([numeric[name] for name in pool])
        if _agree(values, is_series=is_series):
            return pool
        odd = pool[int(correlations(values, values).sum(axis=0).argmin())]
        pool = [name for name in pool if name != odd]
    return []


def _are_items(items: Sequence[str], numeric: Mapping[str, np.ndarray], ratings: int) -> bool:
    """Without a shared name, the rows must also rule out that the columns cause each other."""
    values = np.array([numeric[item] for item in items])
    shared = _shared_name(items).casefold()
    has_stem = bool(shared) and not re.fullmatch(r"[xyz]|var|node", shared)
    is_questionnaire = ratings > _SHORT and all(len(words(item)) > 2 for item in items)  # whose names are questions
    are_flags = bool(items) and np.nanmax(values) - np.nanmin(values) == 1
    if len(items) < (_FEWEST_ITEMS if has_stem or is_questionnaire else _FEWEST_UNNAMED) * (1 + are_flags) - are_flags:
        return False
    related = correlations(values, values)
    signs = np.sign(loadings_of_one(related))
    if alpha(values * signs[:, None]) < (_RELIABLE_IF_NAMED if has_stem and len(items) > _FEWEST_ITEMS else _RELIABLE):
        return False
    # In a long scale, two items nearly measure the factor, and so account for weak pairs.
    is_long = len(items) > _SHORT and (has_stem or not are_flags)
    if screened_share(related) > (_SCREENED_IF_LONG if is_long else _SCREENED + _SCREENED * has_stem):
        return False
    others = np.array([column for name, column in numeric.items() if name not in items][:_MOST_OTHERS])
    return has_stem or (misfit(related) <= _MOST_MISFIT and not (len(others) and is_explained(values, others)))


def _of_respondents(glance: Glance, scale: Finding) -> Finding:
    """Ratings show that the rows are people, whose age and sex come before anything that they were asked."""
    traits = [name for name in glance.variables() if is_named(name, _FROM_BIRTH) and name not in scale.columns]
    are_ratings = all(map(rating_range, answers({item: glance.columns[item] for item in scale.columns}).values()))
    if not (traits and are_ratings) or any(
        "exogenous" in other.rules for other in glance.structure.used if other.scales
    ):
        return scale
    consequence = f"{scale.consequence}, and as the rows are respondents, nothing causes {' or '.join(traits)}"
    return replace(scale, consequence=consequence, rules=scale.rules | {"exogenous": traits})


class Scales(Recogniser):
    kind = "scale"

    def _scale(self, glance: Glance, name: str, items: Sequence[str], declared_by: str = "") -> Finding:
        values = require_answers({item: glance.columns[item] for item in items})
        signs = np.where(loadings_of_one(correlations(values, values)) < 0, -1, 1)
        centres = np.nanmean(values, axis=1)
        if _are_alike(values):  # the score is in the items' units, with a reversed item mirrored on its range
            weights = signs.astype(float)
            level = np.where(signs > 0, centres, np.nanmin(values, axis=1) + np.nanmax(values, axis=1) - centres).mean()
        else:
            weights, level = signs / np.nanstd(values, axis=1), 0.0
        reliability = alpha(values * weights[:, None])
        reversed_items = [item for item, sign in zip(items, signs) if sign < 0]
        claim = "are declared a scale" if declared_by else "measure one thing"
        evidence = f"{in_a_row(items, 10)} {claim} (Cronbach's alpha {reliability:.2f})"
        evidence += f", with {in_a_row(reversed_items, 10)} reversed" * bool(reversed_items)
        score = Score(tuple(items), tuple(weights.tolist()), tuple(centres.tolist()), float(level))
        consequence = f"their mean is the one variable {name}"
        found = Finding(self.kind, tuple(items), evidence, consequence, scales={name: score}, declared_by=declared_by)
        if glance.variables().keys() - set(items) or glance.structure.scales or glance.design.context:
            return found
        # One variable makes no graph, so the items stay in it.
        return replace(
            found,
            consequence=f"they are drawn as effects of their mean, {name}",
            rules={"required": [[name, item] for item in items]},
            stand_ins=dict.fromkeys(items, StandIn(Form.NOISE, (name,))),
        )

    def declared(self, glance: Glance) -> Iterator[Finding]:
        for name, items in glance.declared.scales.items():
            require_known("column", items, glance.frame.columns, f"the scale {name!r} does not fit the table: ")
            if name in glance.frame.columns:
                raise InputError(f"a column is already named {name!r}; give the scale another name")
            if unusable := [item for item in items if item not in glance.columns]:
                why = glance.set_aside.get(unusable[0], "it cannot be read")
                raise InputError(f"the scale {name!r} cannot use the column {unusable[0]!r}: {why}")
            yield _of_respondents(glance, self._scale(glance, name, items, "--scale"))

    def _name(self, glance: Glance, items: Sequence[str]) -> str:
        taken = {*glance.frame.columns, *glance.columns, *glance.structure.scales}
        shared = _shared_name(items)
        names = [shared, f"{shared} scale"] if shared and not re.fullmatch(GENERIC, shared.casefold()) else []
        name = next((name for name in names if name not in taken), f"scale with {items[0]}")
        while name in taken:
            name += "'"
        return name

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        taken = {*glance.found("waves", "cutoff", "adoption", "factorial"), *glance.spoken_for}
        free = {name: column for name, column in glance.variables().items() if name not in taken and not column.parts}
        # Yes and no are numbered apart from longer ratings.
        flags = {name: column for name, column in free.items() if len(column.categories) == 2}
        numeric = answers({name: free[name] for name in free if name not in flags}) | answers(flags)
        is_one_series = glance.design.is_series and not glance.design.group  # whose rows are no respondents
        for pool in () if is_one_series else _ratings(numeric):
            for members in factors_of(np.array([numeric[name] for name in pool])):
                items = [pool[place] for place in members]
                is_ordered_by_user = not all(glance.may_cause(set(items) - {item}, item) for item in items)
                if _are_items(items, numeric, len(pool)) and not is_ordered_by_user:
                    yield _of_respondents(glance, self._scale(glance, self._name(glance, items), items))
        for pool in _sensors(
            [name for name, column in glance.variables().items() if name in free and not column.categories]
        ):
            if sensors := _agreeing(pool, numeric, is_series=glance.design.is_series):
                yield self._scale(glance, self._name(glance, sensors), sensors)
