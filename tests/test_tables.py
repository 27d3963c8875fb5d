import gzip

import numpy as np
import pandas as pd
import pytest

from causal_ensemble import InputError
from causal_ensemble.data.samples.imputation import impute
from causal_ensemble.data.tables import options as limits
from causal_ensemble.data.tables.options import TableOptions
from causal_ensemble.data.tables.reading import read_table


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def clean_table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "größe": rng.normal(170, 9, 60).round(1),
            "income": rng.uniform(900, 9000, 60).round(2),
            "town": rng.choice(["Zürich", "None", "São Paulo"], 60),
            "smokes": rng.random(60) < 0.4,
        }
    )


CLEAN = clean_table()
TEXT = CLEAN.to_csv(index=False)
LINES = TEXT.splitlines()


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name, TableOptions(**options))


def with_line(number, text):
    return "\n".join([*LINES[: number - 1], text, *LINES[number - 1 :]])


SAVED = {
    "plain": TEXT,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "thousands": CLEAN.assign(income=CLEAN.income.map("${:,.2f}".format)).to_csv(index=False),
    "separator line": "sep=;\n" + CLEAN.to_csv(index=False, sep=";"),
    "BOM and CRLF": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "Windows-1252": TEXT.encode("cp1252"),
    "title": "Survey, spring\n\n" + TEXT,
    "padded title": "Survey,,,\n,,,\n" + TEXT,
    "empty rows and columns": "\n\n".join(f",{line},," for line in LINES) + "\n,,,,,,\n",
    "padded cells": TEXT.replace(",", " , "),
    "a no-break space": "São\u00a0Paulo".join(TEXT.rsplit("São Paulo", 1)),
    "index": CLEAN.to_csv(),
    "aligned": CLEAN.assign(town='"' + CLEAN.town + '"').to_string(index=False, float_format="%.2f"),
}


def test_the_fingerprint_that_these_tests_compare_sees_values_rows_and_names():
    changed = (
        CLEAN.assign(income=CLEAN.income.mask(CLEAN.index == 0, 1000)),
        CLEAN[1:],
        CLEAN.rename(columns={"town": "ville"}),
    )
    assert len({read_table(frame).fingerprint for frame in (CLEAN, *changed)}) == 4


@pytest.mark.parametrize("way", SAVED)
def test_any_ordinary_saving_gives_the_same_table(tmp_path, way):
    assert read(tmp_path, SAVED[way]).fingerprint == read_table(CLEAN).fingerprint


@pytest.mark.parametrize("word", ["\u2212", "µg", "m²", "é", "€", "体重", "рост"])
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, word):
    text = CLEAN.assign(sign=[f"{word}a", "b"] * (len(CLEAN) // 2)).rename(columns={"town": "âge"}).to_csv(index=False)
    table = read(tmp_path, text)
    assert "âge" in table.variables
    assert f"{word}a" in table.categories[table.variables.index("sign")]


@pytest.mark.parametrize("word", ["\u2212", "€"])
def test_utf_8_is_recognised_when_a_symbol_is_the_only_clue(tmp_path, word):
    text = "dose,group\n" + "".join(f"{i * 7 % 31 / 8},{word if i % 3 == 0 else 'ab'[i % 2]}\n" for i in range(60))
    assert word in read(tmp_path, text).categories[1]


def test_an_encoding_can_be_named(tmp_path):
    content = TEXT.replace("town", "город").encode("cp1251", "replace")
    assert "город" in read(tmp_path, content, encoding="cp1251").variables
    for wrong in ("utf-8", "no-such-encoding"):
        with pytest.raises(InputError, match="name its encoding"):
            read(tmp_path, content, encoding=wrong)


def test_other_containers_give_the_same_table(tmp_path, rng):
    CLEAN.to_parquet(tmp_path / "t.parquet")
    CLEAN.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    tables = [read_table(tmp_path / name) for name in ("t.parquet", "t.xlsx")]
    tables += [read(tmp_path, gzip.compress(TEXT.encode()), "t.csv.gz"), read_table(CLEAN.convert_dtypes())]
    tables += [read(tmp_path, "\n".join(LINES[1:]), names=list(CLEAN)), read_table(CLEAN.astype(object))]
    assert {table.fingerprint for table in tables} == {read_table(CLEAN).fingerprint}
    assert read_table(rng.normal(size=(30, 2))).variables == ("x1", "x2")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (LINES[0], "at least 20 rows, and has 0"),
        (CLEAN[["income"]].to_csv(index=False), "at least 2 columns"),
        ("\n".join(LINES[1:]), "line 1 holds values, not column names"),
        ("Bob,1.5,Rome\n" + "".join(f"p{i},{i}.7,Rome\n" for i in range(30)), "line 1 holds values"),
        (with_line(30, LINES[0]), "line 30 repeats the header"),
        (with_line(7, "170.2,1500,Zürich"), "line 7 has 3 cells"),
        (with_line(7, "170,2,1500,Zürich,True"), "line 7 has 5 cells"),
        (with_line(9, "14.6 9,1500,Zürich,True"), "line 9: column 'größe' holds numbers, but here has '14.6 9'"),
        (with_line(9, '170,1500,"Zürich,True'), "line 9"),
        (with_line(4, "inf,1500,Zürich,True"), "line 4: column 'größe' is infinite"),
        (TEXT + "9000,300000,Total,\n", "line 62 is a summary"),
        (TEXT.replace("income", "town"), "2 columns are named 'town'"),
        ("a;b\n" + "".join(f"1,{100 + i};2,{900 - i}\n" for i in range(30)), "--decimal"),
        (b"PK\x03\x04\x00\x00", "not a text table"),
    ],
)
def test_a_fault_gets_a_message_that_names_it(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz"])
def test_a_file_that_belies_its_ending_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=name):
        read(tmp_path, TEXT, name)


def test_several_sheets_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        CLEAN.to_excel(book, sheet_name="all", index=False)
        CLEAN[:30].to_excel(book, sheet_name="half", index=False)
    with pytest.raises(InputError, match="all, half"):
        read_table(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", TableOptions(sheet="half")).rows == 30


def test_a_sheet_of_notes_needs_no_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"column": list(CLEAN), "source": "survey"}).to_excel(book, sheet_name="Read me", index=False)
        CLEAN.to_excel(book, sheet_name="data", index=False)
    assert read_table(tmp_path / "t.xlsx").fingerprint == read_table(CLEAN).fingerprint


def test_types_are_inferred_and_can_be_overridden(rng):
    frame = CLEAN.assign(code=rng.choice([10, 20, 99], 60))

    def categories(**options):
        table = read_table(frame, TableOptions(**options))
        return {name: set(levels) for name, levels in zip(table.variables, table.categories)}

    assert categories()["town"] == {"Zürich", "None", "São Paulo"}
    assert categories()["code"] == {"10", "20", "99"}
    assert categories(continuous="code")["code"] == set()
    assert len(categories(categorical=["größe"])["größe"]) > 10
    kept = ["größe", "income", "smokes"]
    assert set(categories(drop="town,code")) == set(categories(columns=kept)) == set(kept)
    with pytest.raises(InputError, match=r"'Town' \(nearest: 'town'\)"):
        categories(drop="Town")


def test_missing_marks(tmp_path):
    text = TEXT + "120.0,?,NA,True\n"

    def is_missing(**options):
        return np.isnan(read(tmp_path, text, **options).values[:, -1]).tolist()

    assert is_missing() == [False, True, False, True]
    assert is_missing(missing=["120"], not_missing=["NA"]) == [True, True, False, False]


def test_junk_columns_are_set_aside_with_their_reasons(rng):
    junk = {
        "same": (1, "constant"),
        "blank": (np.nan, "empty"),
        "number": (rng.permutation(60), "identifier"),
        "tag": ([f"N{i}A" for i in range(60)], "identifier"),
        "note": ([f"the nest {i % 20} was never seen again" for i in range(60)], "free text"),
        "day": (pd.date_range("2024-01-01", periods=60).strftime("%d/%m/%Y"), "dates"),
        "stamp": (pd.date_range("2024-01-01", periods=60), "dates"),
        "sum": (2 * CLEAN.income - CLEAN["größe"], "linear function of 'größe', 'income'"),
        "town code": (pd.factorize(CLEAN.town)[0], "recoding of 'town'"),
    }
    table = read_table(CLEAN.assign(**{name: values for name, (values, _) in junk.items()}))
    assert table.fingerprint == read_table(CLEAN).fingerprint
    for name, (_, reason) in junk.items():
        assert reason in table.set_aside[name]


def test_notices_name_the_option_that_helps(rng):
    skewed = np.exp(2 * rng.normal(size=(500, 3)))
    assert read_table(skewed).notices == ()  # the views see to it
    assert "--transform log" in read_table(skewed, TableOptions(transform="none")).notices[0].remedy
    assert read_table(skewed, TableOptions(transform="log")).notices == ()
    assert read_table(skewed, TableOptions(transform="rank")).notices == ()


def test_limits_are_refused(monkeypatch, rng):
    with pytest.raises(InputError, match="1,001 columns; the limit is 1,000"):
        read_table(np.zeros((20, 1001)))
    with pytest.raises(InputError, match="1,001 categories; the limit is 1,000"):
        read_table(pd.DataFrame({"a": [f"c{i % 1001}" for i in range(4004)], "b": rng.normal(size=4004)}))
    monkeypatch.setattr(limits, "MAX_ROWS", 59)
    with pytest.raises(InputError, match="60 rows; the limit is 59"):
        read_table(CLEAN)


def test_rare_categories_beyond_fifty_are_pooled(rng):
    table = read_table(pd.DataFrame({"a": [f"c{i % 80}" for i in range(800)], "b": rng.normal(size=800)}))
    assert (table.levels[0], table.values[0].max()) == (50, 49)
    assert "31 rarest" in table.notices[0].message


def test_imputation_keeps_spread_and_dependence_and_differs_each_time(rng):
    cause = rng.normal(size=3000)
    full = np.array([cause, cause + rng.normal(size=3000), cause + rng.normal(size=3000) > 0], np.float32)
    incomplete = np.where(rng.random(full.shape) < 0.3, np.float32("nan"), full)
    first, second = (impute(incomplete, np.array([0, 0, 2]), np.random.default_rng(seed)) for seed in (1, 2))
    assert np.cov(first) == pytest.approx(np.cov(full), abs=0.1)
    assert set(first[2]) == {0, 1}
    assert (first == second)[~np.isnan(incomplete)].all()
    assert (first != second)[np.isnan(incomplete)].mean() > 0.6
