"""Time as it comes: in several columns, repeated, as labels, or as a log of events."""

import numpy as np
import pandas as pd
import pytest
from test_designs import study

import causal_ensemble as ce
from causal_ensemble.data.designs.times import read_clock
from causal_ensemble.data.tables.options import TableOptions

HOURS = pd.date_range("2024-02-26", periods=24 * 20, freq="h")
MONTHS = pd.date_range("2019-03-01", periods=40, freq="MS")
QUARTERS = pd.date_range("2010-04-01", periods=40, freq="QS")


def clock(units=None, form=None, **columns):
    frame = pd.DataFrame(columns)
    units = np.zeros(len(frame), int) if units is None else np.array(units)
    return read_clock([frame[name] for name in frame], units, TableOptions(), form)


def noise(rows, names="ab"):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, len(names))), columns=list(names))


@pytest.mark.parametrize(
    ("stamps", "columns"),
    [
        (HOURS, {"date": HOURS.strftime("%m/%d/%Y"), "hr": HOURS.hour}),
        (HOURS, {"date": HOURS.normalize(), "hour": HOURS.hour}),
        (HOURS, {"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H.%M.%S")}),
        (HOURS, {"day": HOURS.strftime("%Y-%m-%d"), "at": HOURS.strftime("%I:%M %p")}),
        (HOURS, {"day": HOURS.strftime("%Y-%m-%d"), "time": 100 * HOURS.hour}),
        (HOURS, {"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour}),
        (HOURS + pd.Timedelta("5min"), {"date": HOURS.normalize(), "hour": HOURS.hour, "minute": 5}),
        (MONTHS, {"year": MONTHS.year, "month": MONTHS.month}),
        (MONTHS, {"year": MONTHS.year, "month": MONTHS.strftime("%b")}),
        (QUARTERS, {"year": QUARTERS.year, "quarter": QUARTERS.quarter}),
        (QUARTERS, {"year": QUARTERS.year, "quarter": "Q" + QUARTERS.quarter.astype(str)}),
    ],
)
def test_a_time_in_several_columns_is_that_time(stamps, columns):
    found = clock(**columns)
    assert (found.stamps == stamps).all() and found.steps.tolist() == list(range(len(stamps)))


@pytest.mark.parametrize(
    "columns",
    [
        {"day": np.repeat(range(1, 5), 24), "hour": np.tile(range(24), 4)},
        {"hour": np.repeat(range(8, 12), 6), "minute": np.tile(range(0, 60, 10), 4)},
        {"date": np.repeat(HOURS[::24].strftime("%Y-%m-%d"), 3), "shift": np.tile([1, 2, 3], 20)},
        {"date": np.repeat(HOURS[::24].strftime("%Y-%m-%d"), 2), "part": np.tile(["morning", "evening"], 20)},
        {"block": np.repeat([1, 2, 3], 30), "trial": np.tile(range(1, 31), 3)},
    ],
)
def test_parts_of_a_period_follow_each_other(columns):
    steps = clock(**columns).steps
    assert steps.tolist() == list(range(len(steps)))


@pytest.mark.parametrize(
    ("labels", "steps"),
    [
        (["wave10", "wave2", "wave1"], [2, 1, 0]),
        (["week 12", "Baseline", "week 4"], [2, 0, 1]),
        (["post", "pre", "follow-up"], [1, 0, 2]),
        (["T1", "T0", "T2"], [1, 0, 2]),
        (["Mar", "Jan", "Feb"], [2, 0, 1]),
        (["31-22:00", "31-23:00", "1-00:00"], [0, 1, 2]),
        (["sowing", "flowering", "harvest"], [0, 1, 2]),
        (pd.Categorical(["adult", "egg", "larva"], ["egg", "larva", "adult"], ordered=True), [2, 0, 1]),
    ],
)
def test_periods_that_are_labels(labels, steps):
    assert clock(when=labels).steps.tolist() == steps


@pytest.mark.parametrize(
    ("labels", "units"),
    [
        (["flowering", "harvest", "sowing"], None),
        (["wet", "dry", "dry", "wet"], [0, 0, 1, 1]),
        (HOURS[::-1].strftime("%d-%H:%M"), None),
    ],
)
def test_labels_whose_order_nothing_shows_are_refused(labels, units):
    with pytest.raises(ce.InputError, match=r"order of .* is unknown"):
        clock(units, when=labels)


def test_the_order_of_labels_is_stated():
    frame = noise(90).assign(person=np.repeat(range(30), 3), visit=["week 12", "baseline", "week 4"] * 30)
    said = study(frame, time="visit", group="person").notices[0].message
    assert said.endswith("in this order: 'baseline', 'week 4', 'week 12'")


def test_an_hour_beside_a_date_is_found_and_stays_in_the_graph():
    frame = noise(len(HOURS)).assign(date=HOURS.strftime("%Y-%m-%d"), hr=HOURS.hour).sample(frac=1, random_state=0)
    found, declared = study(frame, time="date"), study(frame, time=["date", "hr"])
    assert found.fingerprint == declared.fingerprint and found.history.plan.pace.in_words() == "1 hour"
    assert found.history.plan.untimed == {"hr": "calendar"} and "hr" in found.variables


def test_a_label_that_tells_repeated_times_apart_makes_series_of_its_own():
    team, room, day = np.indices((4, 2, 30)).reshape(3, -1)
    frame = noise(240).assign(team=team, room=np.array(["cutting", "sewing"])[room], day=day)
    table = study(frame.sample(frac=1, random_state=0), time="day", group="team", lags=1)
    assert table.rows == 8 * 29 and table.history.plan.untimed == {"room": "fixed"}
    assert study(frame, time="day", lags=1).rows == 8 * 29


def test_other_repeated_times_are_averaged():
    frame = noise(60).assign(day=[0, *range(59)])
    table = study(frame, time="day", lags=1, steady="none")
    column = table.columns[table.variables.index("a[t-1]")]
    first = table.values[table.variables.index("a[t-1]"), 0] * column.scale.unit + column.scale.centre
    assert table.rows == 58 and first == pytest.approx(frame.a[:2].mean(), abs=1e-3)


def test_a_survey_that_is_repeated_in_a_few_years_has_the_year_as_a_context():
    year = np.repeat([2000, 2005, 2010, 2015], 150)
    frame = noise(600).add((year - 2000) / 5, axis=0).assign(year=year)
    assert set(ce.discover(frame, time="year", resamples=6).graph.edges) == {("year", "a"), ("year", "b")}


def test_measurements_that_tell_the_rows_of_two_years_apart_are_no_units():
    frame = (1000 * noise(400, "abc")).round().assign(year=np.repeat([1978, 1981], 200))
    assert study(frame, time="year").structure.clusters is None


def test_the_parts_of_uneven_times_are_averaged_with_the_rest():
    at = HOURS[np.random.default_rng(0).random(len(HOURS)) < 0.3]
    frame = noise(len(at)).assign(year=at.year, month=at.month, day=at.day, hour=at.hour)
    plan = study(frame, time=["year", "month", "day", "hour"], step="6h").history.plan
    assert plan.untimed == dict.fromkeys(["month", "day", "hour"], "calendar")


def alarms():
    """Each fault of the pump sets off the valve's alarm about a minute later, and the fan's is unrelated."""
    rng = np.random.default_rng(0)
    pump, fan = rng.uniform(0, 3 * 86_400, (2, 600))
    seconds = np.r_[pump, pump + rng.uniform(60, 150, 600), fan].round()
    at = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")
    return pd.DataFrame({"at": at, "alarm": np.repeat(["pump", "valve", "fan"], 600)})


@pytest.mark.parametrize("outcomes", [[0, 1], ["better", "worse"]])
def test_one_outcome_at_scheduled_visits_is_no_log_of_events(outcomes):
    frame = pd.DataFrame({"person": np.repeat(range(100), 4), "week": [0, 1, 2, 3] * 100})
    frame["state"] = np.random.default_rng(0).choice(outcomes, 400)
    assert study(frame, time="week", group="person").variables == ("state", "state[t-1]", "week")


def test_a_log_of_events_is_counted():
    observed = study(alarms(), time="at", step="1h").history.observations
    scale = observed.table.columns[0].scale
    expected = alarms().query("alarm == 'fan'").resample("h", on="at").size()
    assert observed.table.variables == ("alarm=fan", "alarm=pump", "alarm=valve")
    assert (observed.table.values[0] * scale.unit + scale.centre)[:72] == pytest.approx(expected.to_numpy(), abs=0.01)


def test_a_log_of_events_shows_which_sets_off_which():
    links = ce.discover(alarms(), time="at", resamples=6).links.query("probability > 0.5")
    assert links[["source", "target"]].values.tolist() == [["alarm=pump", "alarm=valve"]]


def test_the_command_line_takes_a_date_and_an_hour(cli, tmp_path):
    noise(len(HOURS)).assign(date=HOURS.date, hour=HOURS.hour).to_csv(tmp_path / "data.csv", index=False)
    options = ("--time", "date", "hour", "--resamples", 2, "--no-server", "--out", tmp_path / "run")
    assert cli("discover", tmp_path / "data.csv", *options)[0] == 0
    assert ce.load_run(tmp_path / "run").effect("a", "b").rows > 400
