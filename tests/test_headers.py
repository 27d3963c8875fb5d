"""Headers of several rows, tick boxes and footnotes, as forms, loggers and spreadsheets save them."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from saved import FAULTS, advice, assert_same, refusal, saved

import causal_ensemble as ce
from causal_ensemble.data.tables.frames import DESCRIPTIONS
from causal_ensemble.data.tables.options import TableOptions
from causal_ensemble.data.tables.reading import as_frame, read_table

RNG = np.random.default_rng(5)
CLEAN = pd.DataFrame(RNG.normal(20, 3, (80, 3)).round(2), columns=["air", "soil", "water"]).assign(
    sky=RNG.choice(["clear", "cloudy", "rain"], 80)
)
TEXT = CLEAN.to_csv(index=False)
NAMES, BODY = TEXT.split("\n", 1)
STATION = '"TOA5","Plot 7","CR300","1017","os 9","plot.prg","4711","Hourly"\n'


def descriptions(path, **options):
    return as_frame(path, TableOptions(**options)).attrs.get(DESCRIPTIONS, {})


def test_a_surveys_second_header_is_no_respondent():
    path = FAULTS / "survey-subheader.csv"
    assert_same(path, pd.read_csv(path, skiprows=[1]))
    assert read_table(path).rows == 400 and not descriptions(path)


@pytest.mark.parametrize("name", ["survey-ticks.csv", "survey-matrix.csv"])
def test_tick_boxes_are_yes_or_no_and_named_from_both_rows(name):
    cells = pd.read_csv(FAULTS / name, header=None)
    questions, options, answers = cells.iloc[0].ffill(), cells.iloc[1], cells[2:]
    clean = {questions[place]: answers[place] for place in range(1, 4)}
    for place in cells.columns[4:]:
        clean[f"{questions[place]}: {options[place]}"] = np.where(answers[place].isna(), "no", "yes")
    assert_same(FAULTS / name, pd.DataFrame(clean))


@pytest.mark.parametrize("mark", ["x", "Yes", "1", "✓", "gym"])
def test_a_blank_box_means_no_under_one_header_too(tmp_path, mark):
    is_ticked = CLEAN.index % 3 == 1
    path = saved(tmp_path, CLEAN.assign(gym=np.where(is_ticked, mark, "")).to_csv(index=False))
    assert_same(path, CLEAN.assign(gym=np.where(is_ticked, "yes", "no")))


def test_a_constant_with_blanks_is_no_tick_box(tmp_path):
    path = saved(tmp_path, CLEAN.assign(country=np.where(CLEAN.index % 3, "Peru", "")).to_csv(index=False))
    assert read_table(path).set_aside == {"country": "it is constant"}


def test_question_texts_become_the_codebook():
    path = FAULTS / "survey-three-headers.csv"
    assert_same(path, pd.read_csv(path, skiprows=[1, 2]))
    result = ce.discover(path, resamples=2)
    assert result.record["data"]["rows"] == 300
    assert result.record["descriptions"]["Q2"] == "Minutes to work?"


def test_a_loggers_station_line_and_units_are_no_data():
    path = FAULTS / "logger-units.csv"
    assert_same(path, pd.read_csv(path, skiprows=[0, 2, 3]))
    assert descriptions(path)["AirT_Avg"] == "AirT_Avg (Deg C, Avg)"


LAYOUTS = {
    "units": f"{NAMES}\n°C,°C,°C,\n{BODY}",
    "units in brackets": f"{NAMES}\n[K],[K],[K],[-]\n{BODY}",
    "no units": f"{NAMES}\n,-,-,-\n{BODY}",
    "rules, and a count of rows": f"{NAMES}\n---,----,-----,---\n{BODY}\n(80 rows affected)\n",
    "numbered columns": f"{NAMES}\n(1),(2),(3),(4)\n{BODY}",
    "a laboratory's limits": f"{NAMES}\nLOD,0.1,0.5,\n{BODY}",
    "numbered notes": f"{TEXT}\nNotes:,,,\n1,Provisional,,\n",
    "the end mark of DOS": TEXT.strip() + "\x1a",
    "title and units": f"Plot 7\n\n{NAMES}\nK,K,K,-\n{BODY}",
    "a station line that is longer than the table's": f"{STATION}{NAMES}\nC,C,C,\nAvg,Avg,Min,Smp\n{BODY}",
    "a station line that is as long": f"TOA5,Plot 7,1017,Hourly\n{NAMES}\nC,C,C,\n{BODY}",
    "questions on several lines": f'{NAMES}\n"How warm\nis the air?",And the soil?,And the water?,What sky?\n{BODY}',
    "a heading over distinct names": f"Temperatures,,,Weather\n{TEXT}",
    "many comments": "# set, by, hand\n" * 300 + TEXT,
    "a footnote": f"{TEXT}Measured at noon\n",
    "a padded footnote": f"{TEXT},,,\nMeasured at noon,,,\n",
    "several footnotes": f"{TEXT}\nSource: Met Office, 2020\n* provisional\nExported by,admin\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_rows_around_the_data_are_no_data(tmp_path, layout):
    assert_same(saved(tmp_path, LAYOUTS[layout]), CLEAN)


@pytest.mark.parametrize("layout", ["units", "title and units", "a station line that is longer than the table's"])
def test_so_they_are_in_a_workbook(tmp_path, layout):
    cells = pd.read_csv(saved(tmp_path, LAYOUTS[layout]), names=range(8), skip_blank_lines=False)
    cells.to_excel(tmp_path / "t.xlsx", header=False, index=False)
    assert_same(tmp_path / "t.xlsx", CLEAN)


def test_a_merged_cell_tells_equal_names_apart(tmp_path):
    path = saved(tmp_path, f"Before,,After,\nair,soil,air,sky\n{BODY}")
    assert_same(path, CLEAN.set_axis(["Before: air", "Before: soil", "After: air", "After: sky"], axis=1))


def test_a_question_keeps_its_name_beside_its_box_for_other_answers(tmp_path):
    path = saved(tmp_path, f"air,soil,Water?,\nResponse,Response,Response,Other (please specify)\n{BODY}")
    assert list(as_frame(path, TableOptions())) == ["air", "soil", "Water?", "Water?: Other (please specify)"]


def test_years_under_a_merged_cell_are_names(tmp_path):
    path = saved(tmp_path, f"Air,,Water,Sky\n2019,2020,,\n{BODY}")
    assert_same(path, CLEAN.set_axis(["Air: 2019", "Air: 2020", "Water", "Sky"], axis=1))


def test_a_cell_that_is_merged_downwards_counts_for_all_its_rows(tmp_path):
    ordered = CLEAN.sort_values(["sky", "air"])
    ordered.set_index(["sky", "air"]).to_excel(tmp_path / "t.xlsx")
    assert_same(tmp_path / "t.xlsx", ordered)


def test_a_first_sample_without_results_is_not_taken_for_units(tmp_path):
    samples = CLEAN.assign(sky=[f"S{number}" for number in range(1, 81)]).to_csv(index=False)
    assert "but here has 'ND'" in refusal(saved(tmp_path, samples.replace("\n", "\nND,ND,ND,S0\n", 1)))


def test_a_row_of_formats_gets_advice_that_works(tmp_path):
    path = saved(tmp_path, f"{NAMES}\n14n,14n,14n,10s\n{BODY}")
    assert_same(path, CLEAN, advice(refusal(path))[1])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("20.1,19.8,20.3,Mean\n3.1,2.9,3,SD\n", "line 82 is a summary ('Mean')"),
        ("20,20,20,rain\n510,515,520,rain Total\n", "line 83 is a summary ('rain Total')"),
        ("{:.0f},{:.0f},{:.0f},All plots\n".format(*CLEAN.sum(numeric_only=True)), "line 82 is the sum of the other"),
    ],
)
def test_summaries_are_no_observations(tmp_path, rows, message):
    assert message in refusal(saved(tmp_path, TEXT + rows))


@pytest.mark.parametrize("row", ["NA,NA,NA,fog", "21.5,,,", "?,?,19.2,hail", ",,,rain"])
def test_an_odd_first_or_last_row_is_still_data(tmp_path, row):
    clean = pd.read_csv(saved(tmp_path, f"{NAMES}\n{BODY}{row}\n{BODY}", "inside.csv"), na_values="?")[80:161]
    first = saved(tmp_path, f"{NAMES}\n{row}\n{BODY}")
    options = advice(refusal(first))[-1] if "fog" in row else None  # only new words: it may be a row of units
    assert_same(first, clean, options)
    assert len(as_frame(saved(tmp_path, f"{TEXT}{row}\n"), TableOptions())) == 81


def test_where_the_headers_height_is_in_doubt_either_advice_gives_its_table(tmp_path):
    answers = pd.DataFrame({"who": [f"P{n}x" for n in range(60)], "sky": CLEAN.sky[:60], "air": CLEAN.air[:60]})
    path = saved(tmp_path, "Spring\n\n" + answers.to_csv(index=False).replace("\n", "\n,Response,\n", 1))
    below, as_data = advice(refusal(path))
    assert_same(path, answers, below)
    assert as_frame(path, as_data).sky.tolist() == ["Response", *answers.sky]


def test_settings_above_the_header_get_advice_that_works(tmp_path):
    path = saved(tmp_path, "Serial,Model\n1017,300\n4711,12\n" + CLEAN[["air", "soil"]].to_csv(index=False))
    assert_same(path, CLEAN[["air", "soil"]], advice(refusal(path))[0])


def test_header_rows_counts_every_row_above_the_data(tmp_path):
    path = saved(tmp_path, LAYOUTS["title and units"])
    assert_same(path, CLEAN, TableOptions(header_rows=4))
    assert_same(path, CLEAN.set_axis(list("abcd"), axis=1), TableOptions(header_rows=4, names=list("abcd")))
    assert "counts all rows above the data" in refusal(path, header_rows=2)
    assert_same(FAULTS / "logger-units.csv", FAULTS / "logger-units.csv", TableOptions(header_rows=4))
    assert_same(saved(tmp_path, "setting,on\n" * 200 + TEXT), CLEAN, TableOptions(header_rows=201))


@pytest.mark.parametrize(("separator", "given"), [(";", ","), ("\t", ";"), ("|", "tab"), ("~", None)])
def test_a_wrong_separator_is_named_with_the_right_one(tmp_path, separator, given):
    path = saved(tmp_path, CLEAN.to_csv(index=False, sep=separator, decimal="," if given else "."))
    assert_same(path, CLEAN, advice(refusal(path, separator=given))[0])


@pytest.mark.parametrize("quotes", [1, 2])
def test_a_stray_quote_cannot_hide_rows(tmp_path, quotes):
    lines = TEXT.splitlines()
    for number in (9, 30)[:quotes]:
        lines[number] = ',"'.join(lines[number].rsplit(",", 1))
    assert "line 10: a quote is never closed" in refusal(saved(tmp_path, "\n".join(lines)))


def test_a_zip_with_several_tables_asks_which(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("README.txt", "All about it")
        archive.writestr("__MACOSX/._all.csv", "\0")
        archive.writestr("data/all.csv", TEXT)
    assert_same(tmp_path / "t.zip", CLEAN)
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("half.parquet", CLEAN[:40].to_parquet())
    assert "data/all.csv, half.parquet; choose one with --sheet" in refusal(tmp_path / "t.zip")
    assert_same(tmp_path / "t.zip", CLEAN, TableOptions(sheet="data/all.csv"))
    assert_same(tmp_path / "t.zip", CLEAN[:40], TableOptions(sheet="half"))
