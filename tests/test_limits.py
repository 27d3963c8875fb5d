"""Input past a limit is refused before it is loaded. Each case runs in a process with a cap on memory and CPU time."""

import gzip
import json
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from saved import FAULTS, assert_same

from causal_ensemble.data.tables.options import TableOptions

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are those of Linux")

# The caps come on top of the imports. Without the limits, each case takes minutes or gigabytes.
CAPPED = """
import json, resource, sys, time
import clevercsv, networkx, openpyxl, psutil, pyarrow.dataset, rdata
from causal_ensemble import InputError
from causal_ensemble.data.graph_files import read_graph as graph
from causal_ensemble.data.knowledge.formats import read_knowledge as knowledge
from causal_ensemble.data.tables.reading import read_table as table
from causal_ensemble.runs.vote_files import read_votes as votes

def cap(kind, most):
    resource.setrlimit(kind, (int(most), resource.getrlimit(kind)[1]))

cap(resource.RLIMIT_DATA, psutil.Process().memory_info().data + 2**30)
cap(resource.RLIMIT_CPU, time.process_time() + 30)
try:
    print(json.dumps(globals()[sys.argv[1]](sys.argv[2]).rows))
except InputError as error:
    print(json.dumps(str(error)))
"""


def capped(reader, path):
    allocator = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "1"}  # others reserve memory in advance
    done = subprocess.run([sys.executable, "-c", CAPPED, reader, path], capture_output=True, text=True, env=allocator)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def names(letter, count):
    return [f"{letter}{number}" for number in range(count)]


def wide_csv(path, columns=100_000):
    path.write_text(",".join(names("c", columns)) + "\n" + (",".join("1" * columns) + "\n") * 30)


def packed(path, piece, times):
    """A gzip file may have many members."""
    path.write_bytes(gzip.compress(piece) * times)


def long_feather(path):
    batch = pa.record_batch({name: np.zeros(1_000_000) for name in "ab"})
    with pa.ipc.new_file(path, batch.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        for _ in range(110):
            writer.write_batch(batch)


def large_parquet(path):
    nothing = pa.nulls(10_000_000)
    parquet.write_table(pa.table(dict.fromkeys(names("c", 101), nothing)), path)


def workbook(path, cells):
    book = openpyxl.Workbook()
    for row, column in cells:
        book.active.cell(row, column, 1)
    book.save(path)


def large_archive(path, member):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(member, "")
        archive.filelist[0].file_size = 3 * 2**30  # what the directory states is all that a reader should see


def text(content):
    return lambda path: path.write_text(content)


A, B = (" ".join(names(letter, 1500)) for letter in "ab")
CASES = {
    "wide.csv": ("table", wide_csv, "100,000 columns; the limit is 1,000"),
    "less-wide.csv": ("table", lambda path: wide_csv(path, 19_000), "19,000 columns; the limit is 1,000"),
    "padded.csv": ("table", text(("1,2" + "," * 100_000 + "\n") * 30), "100,002 columns"),
    "long-line.csv": ("table", text("a,b\n" + "," * 19_000 + "\n1,2" * 500_000), "line 2 has 19,001 cells"),
    "long.csv.gz": ("table", lambda path: packed(path, b"1.5,2.5\n" * 10**6, 200), "limit of 10,000,000"),
    "large.csv.gz": ("table", lambda path: packed(path, b"1," * 2**23, 200), "limit of 2 GiB"),
    "large.rds": ("table", lambda path: packed(path, bytes(2**24), 200), "limit of 2 GiB"),
    "long.feather": ("table", long_feather, "110,000,000 rows; the limit is 10,000,000"),
    "large.parquet": ("table", large_parquet, "cells; the limit is 1,000,000,000"),
    "diagonal.xlsx": ("table", lambda path: workbook(path, ((n, n) for n in range(1, 16_000))), "limit is 1,000"),
    "far-column.xlsx": ("table", lambda path: workbook(path, ((n, 16_000) for n in range(1, 30_000))), "far to the"),
    "large.xlsx": ("table", lambda path: large_archive(path, "xl/sharedStrings.xml"), "limit of 2 GiB"),
    "large.npz": ("votes", lambda path: large_archive(path, "graphs.npy"), "limit of 2 GiB"),
    "deep.toml": ("knowledge", text(".".join("a" * 20_000) + " = 1\n"), "dotted parts"),
    "deep-quoted.toml": ("knowledge", text("[" + ".".join(['"a"'] * 20_000) + "]\n"), "dotted parts"),
    "group.txt": ("knowledge", text(f"/knowledge\nforbiddengroup\n{A}\n{B}\n"), "2,250,000 pairs"),
    "tiers.txt": ("knowledge", text(f"/knowledge\naddtemporal\n1- {A}\n2 c\n3 {B}\n"), "2,250,000 pairs"),
    "group.dagitty": ("graph", text(f"dag {{ {{{A}}} -> {{{B}}} }}"), "limit of 1,000,000"),
    "nodes.dagitty": ("graph", text(f"dag {{ {' '.join(names('n', 100_000))} }}"), "100,000 nodes"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused_within_the_caps(tmp_path, name):
    reader, write, message = CASES[name]
    write(tmp_path / name)
    assert message in capped(reader, tmp_path / name)


def test_a_sequence_of_r_is_not_expanded():
    assert "1,000,000,000 rows" in capped("table", FAULTS / "r-sequence.rds")


def test_a_workbook_with_one_far_cell_gives_its_table():
    assert capped("table", FAULTS / "far-cell.xlsx") == 400


def test_columns_can_be_chosen_from_a_file_that_has_too_many(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 1200)).round(2), columns=names("c", 1200))
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert_same(tmp_path / "t.csv", frame[["c1", "c2"]], TableOptions(columns=["c1", "c2"]))
