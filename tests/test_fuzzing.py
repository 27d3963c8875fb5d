"""A damaged input gives a result or one InputError. Damage is seeded; FUZZ_CASES asks for more of it."""

import json
import os
import random
import re
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_dates import DAYS, FORMS, clock, written

import causal_ensemble as ce
from causal_ensemble.data.graph_files import read_graph
from causal_ensemble.data.knowledge.formats import read_knowledge
from causal_ensemble.data.tables.reading import read_table
from causal_ensemble.runs.preparing import prepare_discovery

CASES = range(int(os.environ.get("FUZZ_CASES", 120)))
STORED = Path(__file__).with_name("stored")
DEBRIS = (*"\"',;\t\n\r\0 -.:[]{}()*\\#%=<>²", "", "1e999", "1e308", "nan", "9" * 5000, "[" * 2000, "[t-1]", "99:99")
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(48, 2)).round(2), columns=["a", "b"]).assign(
    c=RNG.choice(list("xyz"), 48), unit=np.arange(48) // 6, day=DAYS[:48], n=RNG.integers(1, 9, 48)
)
DESIGNS = ({}, {"time": "day"}, {"group": "unit"}, {"weights": "n"}, {"context": "c"}, {"transform": "log"})
RULES = (
    'tiers = [["a"], ["b", "c"]]\nno_edges_within = [1]\nforbidden = [["c", "a"]]\nbeliefs = [["a", "b", 0.8]]\n',
    "/knowledge\naddtemporal\n1* a\n2- b c\nforbiddirect\nc a\nforbiddengroup\nb c\na\n",
)


def damaged(text, rng):
    words = re.split(r"([\w.]+)", text)
    for _ in range(rng.choice([1, 1, 3])):
        words[rng.randrange(len(words))] = rng.choice([rng.choice(DEBRIS), rng.choice(words)])
    return "".join(words)


def table(rng, path):
    path.write_text(damaged(TABLE.to_csv(index=False), rng), encoding="utf-8")
    prepare_discovery(path, None, None, rng.choice(DESIGNS))


def option(rng, path):
    name = rng.choice(["group", "context", "lags", "step", "time_format", "ordinal", "separator", "experts"])
    prepare_discovery(TABLE, None, None, rng.choice(DESIGNS) | {name: rng.choice([*DEBRIS, 1, 99, "a"])})


def dates(rng, path):
    days, forms = rng.choice(list(FORMS.values()))
    cells = written(days[: rng.choice([2, 12])], rng.choice(forms.split("|")))
    clock([damaged(cells[0], rng), *cells[1:]])


def knowledge(rng, path):
    path.write_text(damaged(rng.choice(RULES), rng), encoding="utf-8")
    read_knowledge(path).constraints(list("abc"), [])


def graph(rng, path):
    source = rng.choice(sorted(STORED.glob("run-2/graph.[gd][mra]*")))
    path.write_text(damaged(source.read_text(), rng), encoding="utf-8")
    read_graph(path)


def feather(rng, path):
    TABLE.to_feather(path := path.with_suffix(".feather"), compression="uncompressed")
    content = bytearray(path.read_bytes())
    for _ in range(5):
        content[rng.randrange(len(content))] = rng.randrange(256)
    path.write_bytes(content)
    read_table(path)


def run_folder(rng, path):
    shutil.copytree(STORED / rng.choice(["run-1", "run-2"]), path, dirs_exist_ok=True)
    if rng.random() < 0.3:
        record = json.loads((path / "run.json").read_text())
        (path / "run.json").write_text(json.dumps(record | {rng.choice(list(record)): rng.choice([None, [], "x", -1])}))
    else:
        arrays = dict(np.load(file := path / rng.choice(["posterior.npz", "votes.npz"])))
        array = arrays[name := rng.choice(list(arrays))]
        np.savez(file, **arrays | {name: rng.choice([array[None], np.array("x"), np.full(array.shape, np.nan)])})
    result = ce.load_run(path)
    return result.edges, result.pairs, str(result.explain(*result.variables[:2]))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("read", [table, option, dates, knowledge, graph, feather, run_folder])
def test_damage_gives_a_result_or_one_error(read, tmp_path):
    accepted = 0
    for seed in CASES:
        with suppress(ce.InputError):
            read(random.Random(seed), tmp_path / "input")
            accepted += 1
    assert 0 < accepted < len(CASES)
