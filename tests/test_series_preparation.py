"""The step, the lags and the detrending that a series gets."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter
from test_designs import study
from test_series import LINKS, links, market

import causal_ensemble as ce
from causal_ensemble.data.designs.clock import StepLength
from causal_ensemble.notices import Topic


def plan(frame, **design):
    return study(frame, **design).history.plan


def smoothed(values, time_constant):
    return lfilter([1 / time_constant], [1, 1 / time_constant - 1], values, axis=0)


def finely_read(seed=0, steps=6000):
    """A slow inflow fills a tank, and both are read every 5 minutes with an error."""
    rng = np.random.default_rng(seed)
    inflow, leak, other = smoothed(smoothed(rng.normal(size=(steps, 3)), 30), 30).T
    values = np.column_stack([inflow, smoothed(np.roll(inflow, 20), 20) + leak / 3, other])
    values = values / values.std(axis=0) + 0.1 * rng.normal(size=values.shape)
    times = pd.date_range("2024-03-04 00:20", periods=steps, freq="5min")
    return pd.DataFrame(values, columns=["a", "b", "c"]).assign(when=times)


def test_observations_much_finer_than_the_process_are_averaged_and_the_delay_is_in_real_time():
    result = ce.discover(finely_read(), time="when", resamples=6)
    assert result.record["series"]["readings_per_step"] >= 3 and "are averaged to" in result.notices[0]
    best, second = result.links.iloc[:2].itertuples()
    assert (best.source, best.target, best.probability > 0.9, second.probability < 0.5) == ("a", "b", True, True)
    assert best.delay.endswith(("minutes", "hour", "hours"))


@pytest.mark.parametrize("seed", range(4))
def test_a_series_with_a_suitable_step_is_left_as_it_is(seed):
    assert plan(market(3000, seed), time="day").readings_per_step == 1
    walks = market(3000, seed).drop(columns="day").cumsum()
    assert plan(walks, lags="auto").readings_per_step == 1


@pytest.mark.parametrize("step", ["1h", "60min", 12, "12", pd.Timedelta(hours=1)])
def test_a_step_in_time_or_rows_gives_the_means_of_whole_hours(step):
    frame = finely_read(steps=1500)
    detrended = study(frame, time="when", step=step, lags=1, steady="none").history.detrended.table
    scale = detrended.columns[0].scale
    expected = frame.resample("1h", on="when").mean().a.to_numpy()
    assert scale.centre + scale.unit * detrended.values[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "day", "step": "3h"}, "shorter than the 1 day"),
        ({"step": "3h"}, "needs dates"),
        ({"time": "day", "step": "soon"}, "step must be auto"),
        ({"time": "day", "step": 0}, "step"),
        ({"time": "day", "step": 100}, "leave [45] rows"),
        ({"time": "day", "lags": "1,x"}, "each of the lags"),
        ({"time": "day", "lags": [1, 395]}, "only 5 of 400 rows"),
        ({"steady": "none"}, "steady is for a series"),
    ],
)
def test_bad_steps_and_lags_are_refused(options, message):
    with pytest.raises(ce.InputError, match=message):
        study(market(), **options)


def test_uneven_stamps_go_on_a_grid_and_a_gap_stays_a_gap():
    frame = finely_read()
    rng = np.random.default_rng(0)
    frame["when"] += pd.to_timedelta(rng.uniform(0, 299, len(frame)).round(), "s")
    frame = frame[(rng.random(len(frame)) < 0.3) & ~frame.index.isin(range(3000, 3500))]
    table = study(frame, time="when", lags=1)
    timeline = table.history.detrended.timeline
    assert "the times are uneven" in table.notices[0].message
    assert np.diff(timeline.steps).max() * timeline.clock.pace.seconds == pytest.approx(500 * 300, rel=0.05)
    assert table.rows > 0.7 * len(timeline)


def test_an_index_of_dates_is_the_time_unless_dates_repeat(tmp_path):
    frame = market().set_index("day")
    result = ce.discover(frame.sample(frac=1, random_state=0), resamples=6)
    assert links(result) == LINKS
    result.save(tmp_path / "run")
    assert ce.load_run(tmp_path / "run").effect("price", "sales", data=frame) == result.effect("price", "sales")
    assert not ce.discover(frame.set_axis(frame.index[:200].repeat(2)), resamples=2).record["design"]["past"]


@pytest.mark.parametrize("lags", ["1,7,96", [96, 1, 7], np.array([1, 7, 96])])
def test_a_list_names_single_lags(lags):
    assert plan(market(), time="day", lags=lags).lags["rain"] == (1, 7, 96)


def test_single_long_lags_are_found():
    a, b, c = np.random.default_rng(0).normal(size=(3, 2000))
    b += 0.4 * np.roll(a, 96)
    frame = pd.DataFrame({"a": a, "b": b, "c": c + 0.4 * np.roll(b, 7)})
    found = plan(frame, lags="auto").lags
    assert (found["a"][-1], found["b"][-1], sum(map(len, found.values())) < 10) == (96, 7, True)


@pytest.mark.parametrize("seed", range(8))
def test_autocorrelation_alone_is_neither_a_season_nor_a_break(seed):
    rng = np.random.default_rng(seed)
    oscillating = lfilter([1], [1, -1.2, 0.7], rng.normal(size=(500, 2)), axis=0)
    noisy = smoothed(rng.normal(size=(500, 2)), 15) + 0.1 * rng.normal(size=(500, 2))
    table = study(pd.DataFrame(np.hstack([oscillating, noisy]), columns=list("abcd")), lags="auto")
    assert not table.history.plan.detrending.seasons
    assert Topic.BREAK not in [notice.kind for notice in table.notices]


def test_an_odd_period_counts_once_it_is_seen_many_times():
    frame = market(600).drop(columns="day")
    for cycles, expected in ((20, [30]), (4, [])):
        wave = 2 * np.sin(2 * np.pi * np.arange(600) * cycles / 600)
        seasons = plan(frame.add(wave, axis=0), lags=2).detrending.seasons
        assert [season.period for season in seasons] == expected


def test_steady_overrides_the_tests():
    walks = market().drop(columns="day").cumsum()
    assert plan(walks, lags=1).detrending.differenced == ("price", "rain", "sales")
    assert plan(walks, lags=1, steady="none").detrending.differenced == ()
    assert plan(market(), time="day", steady="difference").detrending.differenced == ("price", "rain", "sales")


@pytest.mark.parametrize("waves", [3, 4, 8])
def test_a_short_panel_keeps_its_slopes(waves):
    rng = np.random.default_rng(waves)
    x, y = rng.normal(size=(2, waves + 30, 6000))
    for t in range(1, len(x)):
        x[t] += 0.5 * x[t - 1]
        y[t] += 0.3 * y[t - 1] + 0.4 * x[t - 1]
    level = 2 * rng.normal(size=6000)
    frame = pd.DataFrame({"x": (x[30:] + level).T.ravel(), "y": (y[30:] - level).T.ravel()})
    table = study(frame.assign(unit=np.repeat(np.arange(6000), waves)), group="unit", lags=1)
    cells = {column.name: column.scale.unit * values for column, values in zip(table.columns, table.values)}
    slopes = sm.OLS(cells["y"], sm.add_constant(np.column_stack([cells["x[t-1]"], cells["y[t-1]"]]))).fit().params
    assert slopes[1:] == pytest.approx([0.4, 0.3], abs=0.06)


@pytest.mark.parametrize(("waves", "measured"), [(8, 4), (16, 4), (40, 5)])
def test_a_column_that_was_only_measured_early_keeps_its_slopes(waves, measured):
    rng = np.random.default_rng(waves)
    visits = np.tile(np.arange(waves), 1000)
    x, noise = rng.normal(size=(2, len(visits)))
    level = rng.normal(size=1000).repeat(waves)
    frame = pd.DataFrame({"x": x + level, "y": np.where(visits < measured, x + noise - level, np.nan)})
    table = study(frame.assign(unit=np.repeat(np.arange(1000), waves)), group="unit", lags=1)
    cells = pd.DataFrame({column.name: column.scale.unit * own for column, own in zip(table.columns, table.values)})
    slopes = sm.OLS(cells.y, sm.add_constant(cells[["x", "x[t-1]", "y[t-1]"]]), missing="drop").fit().params
    assert slopes.to_numpy()[1:] == pytest.approx([1, 0, 0], abs=0.08)


@pytest.mark.parametrize(
    ("pace", "steps", "words"),
    [
        (StepLength(900, "second"), (6,), "90 minutes"),
        (StepLength(10_800, "second"), (1, 2), "3 to 6 hours"),
        (StepLength(3600, "second"), (48,), "2 days"),
        (StepLength(3, "month"), (0, 1), "0 to 3 months"),
        (StepLength(12, "month"), (1,), "1 year"),
        (StepLength(12), (2,), "24 observations"),
    ],
)
def test_delays_in_words(pace, steps, words):
    assert pace.in_words(*steps) == words
