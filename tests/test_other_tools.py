"""Tables, graphs and knowledge as other tools save them, and our exports in those tools."""

import json
import subprocess
import tracemalloc
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import causal_ensemble as ce
from causal_ensemble.data.graph_files import read_graph
from causal_ensemble.data.knowledge.formats import read_knowledge
from causal_ensemble.data.tables.options import TableOptions
from causal_ensemble.data.tables.reading import as_frame, read_columns, read_table
from causal_ensemble.graphs.escaping import csv_text, to_dagitty

RNG = np.random.default_rng(0)
CODES = pd.DataFrame({"age": RNG.normal(40, 9, 90), "pay": RNG.normal(size=90), "arm": RNG.choice([1.0, 2.0], 90)})
CLEAN = CODES.assign(arm=CODES.arm.map({1.0: "drug", 2.0: "placebo"}))


def assert_same(data, expected=CLEAN):
    assert read_table(data).data_hash == read_table(expected).data_hash


def test_the_hash_that_these_tests_compare_sees_values_missing_values_and_names():
    changed = (
        CLEAN.assign(pay=CLEAN.pay.mask(CLEAN.index == 0, 0.5)),
        CLEAN.assign(pay=CLEAN.pay.mask(CLEAN.index == 0)),
        CLEAN.rename(columns={"pay": "wage"}),
        CODES,
    )
    assert len({read_table(frame).data_hash for frame in (CLEAN, *changed)}) == 5


def test_tables_of_other_libraries_keep_their_names_and_missing_values():
    assert_same(pl.from_pandas(CLEAN))
    assert_same(pa.Table.from_pandas(CLEAN))
    masked = np.ma.masked_greater(CODES.to_numpy()[:, :2], 50)
    assert_same(masked, masked.filled(np.nan))


@pytest.mark.parametrize(("ending", "code"), [("sav", 99.0), ("dta", "a")])
def test_value_labels_and_missing_codes_are_read(tmp_path, ending, code):
    saved, path = CODES.assign(pay=CODES.pay.astype(object).mask(CODES.index < 5, code)), tmp_path / f"t.{ending}"
    missing = {"missing_ranges" if ending == "sav" else "missing_user_values": {"pay": [code]}}
    labels = {"arm": {1: "drug", 2: "placebo"}}
    getattr(pyreadstat, f"write_{ending}")(saved.infer_objects(), path, variable_value_labels=labels, **missing)
    assert_same(path, CLEAN.assign(pay=CLEAN.pay.mask(CLEAN.index < 5)))


def test_sas_feather_and_parquet_folders(tmp_path):
    pyreadstat.write_xport(CODES, tmp_path / "t.xpt")
    assert_same(tmp_path / "t.xpt", CODES)
    CLEAN.to_feather(tmp_path / "t.feather")
    assert_same(tmp_path / "t.feather")
    CLEAN.to_parquet(tmp_path / "parts", partition_cols=["arm"])
    assert_same(tmp_path / "parts", CLEAN.sort_values("arm", kind="stable"))
    CLEAN.assign(photo=[RNG.bytes(20) for _ in range(90)]).to_parquet(tmp_path / "t.parquet")
    assert list(read_table(tmp_path / "t.parquet").set_aside) == ["photo"]


@pytest.mark.parametrize("ending", ["sav", "dta", "sas7bdat", "feather", "parquet"])
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, ending):
    CLEAN.to_csv(tmp_path / f"t.{ending}")
    with pytest.raises(ce.InputError, match="is not a"):
        read_table(tmp_path / f"t.{ending}")


def test_an_excel_error_cell_is_missing(tmp_path):
    CODES[["arm", "age", "pay"]].round(6).to_excel(tmp_path / "t.xlsx", index=False)
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    book.active["C2"] = "#DIV/0!"
    book.save(tmp_path / "t.xlsx")
    assert_same(tmp_path / "t.xlsx", CODES.round(6).assign(pay=lambda own: own.pay.mask(own.index == 0)))


def test_object_columns_are_read_like_any_other():
    amounts = pd.Series([f"{number},{number + 500}" for number in range(1, 91)], dtype=object)
    with pytest.raises(ce.InputError, match="--decimal"):
        read_table(CLEAN.assign(pay=amounts))
    decimals = CLEAN.assign(pay=[Decimal(f"{value:.2f}") for value in CLEAN.pay])
    assert not read_columns(decimals, TableOptions())[0]["pay"].categories
    features, target = decimals[["pay", "arm"]], decimals.age
    fitted = [
        ce.ContestableRegressor(max_epochs=1).fit(own, target) for own in (features, features.astype({"pay": float}))
    ]
    assert np.ptp(fitted[0].predict(features)) > 0
    assert fitted[0].predict(features) == pytest.approx(fitted[1].predict(features))


def test_a_title_line_costs_no_more_memory_than_the_clean_file(tmp_path):
    text, peaks = pd.DataFrame(RNG.normal(size=(30_000, 10))).add_prefix("c").to_csv(index=False), []
    for title in ("", "", "Readings of May\n"):
        (tmp_path / "t.csv").write_text(title + text)
        tracemalloc.start()
        assert as_frame(tmp_path / "t.csv", TableOptions()).shape == (30_000, 10)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("Graph Nodes:\nage;blood pressure\n\nGraph Edges:\n1. age --> blood pressure\n", [("age", "blood pressure")]),
        (
            'Creator "igraph"\nVersion 1\ngraph [ directed 1 node [ id 0 name "a" ] node [ id 1 name "b" ]\n'
            "edge [ source 1 target 0 ] ]",
            [("b", "a")],
        ),
        (
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
            '<key id="v" for="node" attr.name="name" attr.type="string"/><graph edgedefault="directed">'
            '<node id="n0"><data key="v">a</data></node><node id="n1"><data key="v">b</data></node>'
            '<edge source="n1" target="n0"/></graph></graphml>',
            [("b", "a")],
        ),
        (csv_text(["source", "target"], [["a\rb", "c"]]), [("a\rb", "c")]),
    ],
)
def test_graph_files_keep_their_names(tmp_path, text, edges):
    (tmp_path / "graph").write_bytes(text.encode())
    assert read_graph(tmp_path / "graph")[0].edges == edges


def test_tetrads_latents_are_hidden_causes_and_pag_matrices_are_refused(tmp_path):
    (tmp_path / "graph").write_text("Graph Nodes:\na,b,(L1)\n\nGraph Edges:\n1. L1 --> a\n2. L1 --> b\n")
    graph = read_graph(tmp_path / "graph")[0]
    assert (graph.variables, graph.edges, list(graph.confounded)) == (("a", "b"), [], [("a", "b")])
    (tmp_path / "graph").write_text(",a,b\na,0,2\nb,3,0\n")
    with pytest.raises(ce.InputError, match="PAG"):
        read_graph(tmp_path / "graph")


@pytest.mark.parametrize(
    ("text", "forbidden"),
    [
        ("/knowledge\naddtemporal\n0- a\n2 b\n3 c\n", [("a", "c")]),
        ("/knowledge\nforbiddirect\n# a remark of ours\n#kids age\n", [("#kids", "age")]),
        ("forbiddengroup\na b\nc\n", [("a", "c"), ("b", "c")]),
    ],
)
def test_tetrad_knowledge(tmp_path, text, forbidden):
    (tmp_path / "rules").write_text(text)
    assert list(read_knowledge(tmp_path / "rules").forbidden) == forbidden


def test_every_rule_of_a_long_toml_file_knows_its_line(tmp_path):
    rules = [(f"a{number // 100}", f"b{number % 100}") for number in range(16_000)]
    (tmp_path / "k.toml").write_text("forbidden = [\n" + "".join(f"{json.dumps(own)},\n" for own in rules) + "]\n")
    assert read_knowledge(tmp_path / "k.toml").origins["forbidden", rules[-1]].endswith("line 16001")


def test_graphviz_draws_our_names(small, tmp_path):
    names = ["% body fat", "C:\\new\\", 'say "hi"', "node", "R&amp;D", "\\N"]
    result = ce.discover(small[0].set_axis(names, axis=1), resamples=3)
    result.save(tmp_path / "run")
    assert result.graph.edges
    drawn = json.loads(subprocess.run(["dot", "-Tjson", tmp_path / "run/graph.dot"], capture_output=True).stdout)
    texts = [step["text"] for node in drawn["objects"] for step in node["_ldraw_"] if step["op"] == "T"]
    assert (sorted(texts), len(drawn["edges"])) == (sorted(names), len(result.edges))
    assert [to_dagitty(name) for name in ("node", "node_", "a\\b")] == ['"node_"', '"node__"', '"a\\b"']


@pytest.mark.parametrize(
    "rows",
    [
        "(yes) 1, 0;\n(no) 0, 1;\n// (yes) 0, 1;\n/* (no) 1, 0; */",
        "default 0 1;\n(yes) 1 0;",
        "table 1, 0, 0, 1;",
    ],
)
def test_bif_dialects_give_one_network(tmp_path, rows):
    variables = "".join(f"variable {name} {{ type discrete [ 2 ] {{ yes no }}; }}\n" for name in "ab")
    tables = f"probability ( a ) {{ table 0.5 0.5; }}\nprobability ( b | a ) {{\n{rows}\n}}"
    (tmp_path / "n.bif").write_text(variables + tables)
    frame, _ = ce.simulate(network=tmp_path / "n.bif", rows=50)
    assert frame.a.nunique() == 2 and (frame.a == frame.b).all()
