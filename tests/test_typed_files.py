"""Files of Stata, SPSS and R, Parquet folders, and tables that are summaries."""

import tracemalloc
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from test_designs import remedies, study

import causal_ensemble as ce
from causal_ensemble.data.designs.options import DesignOptions
from causal_ensemble.data.reading import read_study
from causal_ensemble.data.tables.frames import DESCRIPTIONS
from causal_ensemble.data.tables.options import TableOptions
from causal_ensemble.data.tables.reading import as_frame, read_table
from causal_ensemble.runs.preparing import table_again, table_record

FAULTS = Path(__file__).with_name("faults")
RNG = np.random.default_rng(0)
SURVEY = pd.DataFrame(
    {
        "trust": RNG.choice([1.0, 2, 3, 4, 8], 600),
        "region": RNG.choice([1.0, 2, 3], 600),
        "state": RNG.integers(1, 30, 600).astype(float),
        "age": RNG.integers(18, 60, 600).astype(float),
        "wave": np.tile([1.0, 2, 3, 4, 5, 6], 100),
        "person": np.repeat(np.arange(100.0), 6),
        "pay": RNG.normal(size=600),
    }
)
TRUST = {1: "Not at all", 2: "A little", 3: "Quite", 4: "Fully", 8: "Do not know"}
LABELS = {
    "trust": TRUST,
    "region": {1: "North", 2: "South", 3: "Coast"},
    "state": {code: f"State {chr(64 + code)}" for code in range(1, 30)},
    "age": {code: f"{code} years" for code in range(18, 60)},
    "wave": dict(enumerate(["Pilot", "Spring", "Autumn", "Winter", "Follow-up", "Exit"], 1)),
}


@pytest.fixture(params=["sav", "dta"])
def labelled(request, tmp_path):
    path = tmp_path / f"survey.{request.param}"
    getattr(pyreadstat, f"write_{request.param}")(SURVEY, path, variable_value_labels=LABELS)
    return path


def columns_of(data, **options):
    return {column.name: column for column in read_table(data, TableOptions(**options)).columns}


def columns(data, **options):
    return columns_of(data, drop=["person"], **options)


@pytest.mark.parametrize("mark", ["8", "Do not know"])
def test_labels_show_codes_that_keep_their_order_and_can_be_missing(labelled, mark):
    found = columns(labelled, missing=[mark])
    assert (found["trust"].kind, found["trust"].levels_in_order) == ("ordinal", list(TRUST.values())[:4])
    assert (found["region"].kind, found["region"].levels_in_order) == ("categorical", ["North", "South", "Coast"])
    assert (found["state"].kind, len(found["state"].categories)) == ("categorical", 29 - (mark == "8"))
    assert (found["age"].kind, found["age"].categories) == ("continuous", ())


def test_options_override_what_labels_suggest(labelled):
    found = columns(labelled, ordinal=["region=Coast,North,South", "wave"], categorical=["age"], continuous=["trust"])
    assert found["region"].levels_in_order == ["Coast", "North", "South"]
    assert (found["wave"].kind, found["wave"].levels_in_order) == ("ordinal", list(LABELS["wave"].values()))
    assert "18 years" in found["age"].categories
    assert not found["trust"].categories


def test_a_labelled_wave_is_a_time_and_a_labelled_context_has_its_names(labelled):
    design = {"time": "wave", "group": "person", "lags": 1}
    reading = TableOptions(drop=["trust", "region", "state"])
    tables = [read_study(data, reading, DesignOptions(**design)) for data in (labelled, SURVEY)]
    assert tables[0].data_hash == tables[1].data_hash
    table = study(labelled, context="region", targets={"South": ["pay"]})
    assert any("South" in name for name in table.variables)


def test_a_run_of_format_2_finds_its_table_of_labels(labelled):
    then = read_table(SURVEY.assign(**{name: SURVEY[name].map(LABELS[name]).astype("category") for name in LABELS}))
    assert then.data_hash != read_table(labelled).data_hash
    assert (
        table_again(labelled, table_record(labelled, then, TableOptions()), then.variables).data_hash == then.data_hash
    )


@pytest.mark.parametrize("version", [114, 117])
def test_an_older_stata_file_in_latin_1_is_read(tmp_path, version):
    frame = SURVEY[["pay", "age"]].assign(town=RNG.choice(["Köln", "Besançon"], 600))
    frame.to_stata(tmp_path / "t.dta", version=version, write_index=False)
    assert read_table(tmp_path / "t.dta").data_hash == read_table(frame).data_hash


def test_text_that_is_not_what_its_file_declares_points_to_the_encoding(tmp_path):
    frame = SURVEY[["pay", "age"]].assign(town=RNG.choice(["Koln", "Bonn"], 600))
    frame.to_stata(tmp_path / "t.dta", version=118, write_index=False)
    (tmp_path / "t.dta").write_bytes((tmp_path / "t.dta").read_bytes().replace(b"Koln", "Köln".encode("latin-1")))
    with pytest.raises(ce.InputError, match="--encoding"):
        read_table(tmp_path / "t.dta")
    assert "Köln" in set(as_frame(tmp_path / "t.dta", TableOptions(encoding="latin1")).town)


def test_files_of_r(tmp_path):
    frame = SURVEY[["pay", "age"]].assign(region=SURVEY.region.map(LABELS["region"]).astype("category"))
    rdata.write_rds(tmp_path / "t.rds", frame)
    rdata.write_rda(tmp_path / "t.RData", {"survey": frame, "other": frame[:30], "note": "text"})
    rdata.write_rds(tmp_path / "vector.rds", np.arange(3.0))
    assert read_table(tmp_path / "t.rds").data_hash == read_table(frame).data_hash
    assert read_table(tmp_path / "t.RData", TableOptions(sheet="survey")).data_hash == read_table(frame).data_hash
    with pytest.raises(ce.InputError, match="survey, other; choose one with --sheet"):
        read_table(tmp_path / "t.RData")
    with pytest.raises(ce.InputError, match="no data frame"):
        read_table(tmp_path / "vector.rds")


def test_a_parquet_folder_has_the_columns_of_all_its_files(tmp_path):
    parts = [SURVEY[["age", "trust"]][:300].astype(int), SURVEY[["age", "trust", "pay"]][300:]]
    for number, part in enumerate(parts):
        part.to_parquet(tmp_path / f"part-{number}.parquet", index=False)
    assert read_table(tmp_path).data_hash == read_table(pd.concat(parts)).data_hash
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ce.InputError, match="Delta Lake"):
        read_table(tmp_path)


@pytest.mark.parametrize("seed", range(3))
def test_a_frequency_table_is_noticed_and_with_its_weights_gives_its_graph(seed):
    assert "--weights n" in remedies(FAULTS / "freq-table.csv")[0]
    result = ce.discover(FAULTS / "freq-table.csv", weights="n", resamples=9, seed=seed)
    assert (sorted(result.graph.edges), list(result.graph.confounded)) == ([("a", "c"), ("b", "c"), ("c", "d")], [])


def test_memory_does_not_grow_with_the_weights():
    frame, peaks = pd.read_csv(FAULTS / "freq-table.csv"), []
    for factor in (100, 10**9):
        tracemalloc.start()
        table = study(frame.assign(n=frame.n * factor), weights="n")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
    assert any("scaled down" in notice.message for notice in table.notices)
    assert np.mean(table.values[0] == 0) == pytest.approx(frame.n[frame.a == "f"].sum() / frame.n.sum(), abs=1e-4)


def test_a_constant_is_a_node_in_every_export(tmp_path):
    result = ce.discover(FAULTS / "constant-text.csv", resamples=3)
    result.save(tmp_path / "run")
    assert "plant" in set(result.to_networkx()) == set(nx.read_gml(tmp_path / "run/graph.gml"))


def test_tetrads_triangle_is_refused_as_a_matrix():
    with pytest.raises(ce.InputError, match="correlation matrix"):
        read_table(FAULTS / "tetrad-triangle.txt")


def test_a_label_on_statas_missing_value_is_no_category():
    found = columns_of(FAULTS / "tagged.dta")["q"]
    assert found.levels_in_order == ["lo", "mid", "hi"]
    assert as_frame(FAULTS / "tagged.dta", TableOptions()).q.isna().sum() == 20


def test_spsss_default_measure_makes_no_scale_of_regions():
    from_spss, from_stata = (read_table(FAULTS / f"region.{ending}") for ending in ("sav", "dta"))
    assert from_spss.fingerprint == from_stata.fingerprint and from_spss.columns[0].kind == "categorical"


def stored_vector(name, place):
    """The bare numbers of a column in an .rds file."""
    return rdata.parser.parse_file(FAULTS / name).object.value[place].value


@pytest.mark.parametrize("name", ["ts-diff.rds", "ts-month.rds", "scaled.rds"])
def test_a_series_or_a_matrix_of_r_keeps_its_values_in_place(name):
    frame = as_frame(FAULTS / name, TableOptions())
    assert frame.to_numpy().T.tolist() == [stored_vector(name, place).tolist() for place in range(3)]


def test_long_integers_missing_codes_and_levels_of_r():
    def cells(name):
        return as_frame(FAULTS / name, TableOptions()).iloc[:4, -1].astype(object).fillna("missing").tolist()

    assert cells("int64.rds")[1:] == [202, 80, 132]
    assert set(read_table(FAULTS / "int64.rds").variables) == {"a", "b", "big", "neg"}
    assert cells("labelled-spss.rds") == ["missing", 1, 2, 5]
    assert columns_of(FAULTS / "labelled-spss.rds")["q"].levels_in_order[-1] == "always"
    assert cells("na-level.rds") == ["u", "v", "u", "missing"]
    assert read_table(FAULTS / "with-function.RData").variables == ("a", "b")


def test_a_data_frame_of_many_classes_equals_the_csv_that_r_wrote():
    frame = as_frame(FAULTS / "r-classes.RData", TableOptions())
    plain = pd.read_csv(FAULTS / "r-classes.csv").rename(columns={"u": "m.u", "v": "m.v", "w": "inner.w"})
    plain["code"] = plain.code.mask(plain.code > 90)
    assert frame[list(plain)].to_csv(index=False) == plain.astype(frame.dtypes).to_csv(index=False)
    assert frame.attrs[DESCRIPTIONS] == {"a": "Reaction time"}
    assert columns_of(frame)["code"].levels_in_order == ["poor", "fair", "good", "excellent"]
