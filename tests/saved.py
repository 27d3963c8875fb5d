"""For tests of files as people save them: reading one, and following an error's advice."""

import re
import shlex
from pathlib import Path

import pytest

from causal_ensemble import InputError
from causal_ensemble.data.tables.options import TableOptions
from causal_ensemble.data.tables.reading import read_table
from causal_ensemble.flows.cli.parser import build_parser

FAULTS = Path(__file__).with_name("faults")


def saved(folder, text, name="table.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def assert_same(data, clean, options=None):
    assert read_table(data, options).fingerprint == read_table(clean).fingerprint


def refusal(data, **options):
    with pytest.raises(InputError) as raised:
        read_table(data, TableOptions(**options))
    return str(raised.value)


def advice(message):
    """The options of each "add --option value" in a message, as the command line reads them when they are pasted."""
    found = []
    for words in re.findall(r"""(?:add|with) ((?:--[a-z-]+[ =](?:'[^']*'|[^\s;]+) ?)+)""", message):
        given = build_parser().parse_args(["discover", "table.csv", "--out", "run", *shlex.split(words)])
        found.append(TableOptions.among(vars(given)))
    return found
