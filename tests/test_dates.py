"""Every usual way to write time gives the steps of the clean dates, or an error that points to --time-format."""

import numpy as np
import pandas as pd
import pytest
from test_designs import study
from test_series import market

import causal_ensemble as ce
from causal_ensemble.data.designs.times import read_clock
from causal_ensemble.data.tables.options import TableOptions

MONTHS = pd.date_range("1960-05-01", periods=200, freq="MS").delete(50)
QUARTERS = pd.date_range("1970-01-01", periods=60, freq="QS").delete(20)
WEEKS = pd.date_range("2018-01-01", periods=200, freq="7D").delete(30)
DAYS = pd.date_range("2021-05-01", periods=500).delete(40)
HOURS = pd.date_range("2021-03-01", periods=100, freq="h").delete(40)


def clock(stamps, form=None):
    return read_clock([pd.Series(stamps, name="when")], np.zeros(len(stamps), int), TableOptions(), form)


def assert_read_as(written, dates, form=None):
    found, clean = clock(written, form), clock(dates)
    assert found.pace == clean.pace
    assert found.steps.tolist() == clean.steps.tolist()
    assert (found.stamps == clean.stamps).all()


def written(dates, form):
    """Also with the fields of a date in braces, which have no leading zeros."""
    return [date.strftime(form.format(d=date)) for date in dates]


FORMS = {
    "months": (
        MONTHS,
        "%m.%Y|%m/%Y|{d.month}/%Y|%Y.%m|%Y-%m|%Y/%m|%Y%m|%m%Y|%b-%y|%b %y|%y-%b|%B %Y|%Y %b|%b. %Y|%m/%y",
    ),
    "numbered months": (MONTHS, "%YM%m|%Ym{d.month}|%Y-M%m|%Y:%m|%d/%m/%y|%m/%d/%y|%d%b%Y"),
    "quarters": (
        QUARTERS,
        "%Yq{d.quarter}|%Y Q{d.quarter}|Q{d.quarter} %Y|{d.quarter}Q%Y|%Y.{d.quarter}|%Y:{d.quarter}",
    ),
    "weeks": (WEEKS, "%G-W%V|%GW%V|%Gw{d.week}|%G-%V|%G%V|W%V %G|%d.%m.%Y"),
    "days": (
        DAYS,
        "%y-%m-%d|%y/%m/%d|%d-%m-%y|%m-%d-%y|%d%m%Y|%m%d%Y|%y%m%d|%d%m%y|%Y%j|%Y/%m/%d|%Y.%m.%d|%Y年%m月%d日",
    ),
    "worded days": (DAYS, "%d %B %Y|%d %b %Y|%B {d.day}, %Y|%A, %d %B %Y|%a %b %d %Y|{d.day}th of %B %Y|%Y-%b-%d"),
    "hours": (HOURS, "{d.month}/{d.day}/%y {d.hour}:%M|%d.%m.%Y %H:%M|%m/%d/%Y %I:%M:%S %p|%Y%m%d%H|%Y%m%d%H%M"),
    "logged hours": (HOURS, "%Y-%m-%dT%H:%M:%SZ|%Y-%m-%d %H:%M:%S,000|%Y%m%dT%H%M%S|%d/%b/%Y %H:%M:%S +0200|%c"),
    "other hours": (HOURS, "%Y%m%d %H:%M|%Y-%m-%d %I %p|%a, %d %b %Y %H:%M:%S GMT|%d%b%Y:%H:%M:%S|%Y-%m-%d %H:%M UTC"),
}


@pytest.mark.parametrize(
    ("dates", "form"),
    [pytest.param(dates, form, id=form) for dates, forms in FORMS.values() for form in forms.split("|")],
)
def test_a_written_form_gives_the_clean_dates(dates, form):
    text = written(dates, form)
    assert_read_as(text, dates)
    assert_read_as(text[::-1], dates[::-1])
    if (numbers := pd.to_numeric(pd.Series(text), errors="coerce")).notna().all():  # as a spreadsheet stores it
        assert_read_as(numbers, dates)


@pytest.mark.parametrize("first", ["1995-01-01", "1945-01-01", "2015-01-01"])
def test_two_digit_years_do_not_split_a_series(first):
    months = pd.date_range(first, periods=360, freq="MS")
    assert clock(months.strftime("%b-%y")).steps.tolist() == list(range(360))


@pytest.mark.parametrize("frequency", ["B", "MS", "h"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns"])
def test_times_with_an_offset_stay_on_their_day(frequency, zone):
    dates = pd.date_range("2021-03-01", periods=700, freq=frequency, tz=zone)
    assert_read_as(dates.astype(str), dates)
    assert_read_as(dates.strftime("%d.%m.%Y %H:%M %Z"), dates)
    assert_read_as(dates.strftime("%d/%m/%Y %H:%M %z"), dates, "%d/%m/%Y %H:%M %z")
    assert clock(dates.astype(str)).moment(0) == "2021-03-01"


@pytest.mark.parametrize(
    "numbers",
    [
        np.arange(100_101, 100_125),
        np.arange(44_197, 44_500),
        1_609_459_200 + 3600 * np.arange(100),
        (1960 + np.arange(100) / 12).round(3),
        1960 + np.arange(100) / 4,
        (1960 + np.arange(100) / 10).round(1),
        (1.01 + np.arange(100) / 100).round(2),
        (1.2001 + np.arange(9) / 10_000).round(4),
    ],
)
def test_numbers_stay_numbers(numbers):
    assert clock(numbers).steps.tolist() == list(range(len(numbers)))


def test_an_ambiguous_form_points_to_the_option_that_settles_it():
    days = pd.date_range("2024-01-01", periods=12)
    for form in ("%d/%m/%Y", "%m.%d.%y"):
        with pytest.raises(ce.InputError, match=r"2024-01-02.*--time-format"):
            clock(days.strftime(form))
        assert_read_as(days.strftime(form), days, form)
    assert_read_as(days.strftime("%d%m%Y").astype(int), days, "%d%m%Y")
    assert clock(days.strftime("%Y%m%d"), "number").pace.unit == ""
    with pytest.raises(ce.InputError, match=r"row 0.*does not fit --time-format"):
        clock(days.strftime("%d/%m/%Y"), "%Y-%m-%d")
    with pytest.raises(ce.InputError, match="not a strptime format"):
        clock(days.strftime("%d/%m/%Y"), "%d/%d/%Q")


@pytest.mark.parametrize(
    ("stamps", "lacking"),
    [
        (pd.date_range("2021-01-01 23:00", periods=200, freq="min").strftime("%H:%M"), "date"),
        (pd.date_range("2021-11-01", periods=200).strftime("%d %b"), "year"),
    ],
)
def test_times_that_go_round_are_refused(stamps, lacking):
    assert clock(stamps[:50]).steps.tolist() == list(range(50))
    with pytest.raises(ce.InputError, match=f"lack the {lacking}"):
        clock(stamps)


def test_the_format_is_an_option_of_a_run():
    frame = market()
    odd = frame.assign(day=frame.day.dt.strftime("day %j of %Y"))
    with pytest.raises(ce.InputError, match="--time-format"):
        study(odd, time="day", lags=2)
    assert study(odd, time="day", lags=2, time_format="day %j of %Y").data_hash == (
        study(frame, time="day", lags=2).data_hash
    )


@pytest.mark.parametrize("index", [["day"], ["shop", "day"]])
@pytest.mark.parametrize("form", ["dates", "text", "date objects"])
def test_a_stored_index_can_be_named(tmp_path, index, form):
    panel = pd.concat([market(40, seed).assign(shop=seed) for seed in range(5)])
    days = {"dates": panel.day, "text": panel.day.astype(str), "date objects": panel.day.dt.date}[form]
    panel.assign(day=days).set_index(index).to_parquet(tmp_path / "t.parquet")
    design = {"time": "day", "group": "shop", "lags": 2}
    assert study(tmp_path / "t.parquet", **design).data_hash == study(panel, **design).data_hash


def test_a_spreadsheets_serial_days_are_dates_in_a_column_that_says_so():
    serial = pd.Series((HOURS - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1), name="Date").round(6)
    assert (read_clock([serial], np.zeros(len(serial), int), TableOptions()).stamps == HOURS).all()
