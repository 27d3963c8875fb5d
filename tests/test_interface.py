"""What was released stays, and options follow from one declaration."""

import argparse
import inspect
import json
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import pytest

import causal_ensemble as ce
from causal_ensemble import flows
from causal_ensemble.experts.registry import find_expert
from causal_ensemble.flows.cli.flags import add_flags
from causal_ensemble.flows.cli.parser import build_parser
from causal_ensemble.options import Step, option, with_parameters
from causal_ensemble.runs.results import frames
from causal_ensemble.settings import VoteOptions

RELEASED = json.loads(Path(__file__).with_name("stored").joinpath("interface-0.1.0.json").read_text())
WITHDRAWN = {"--estimator": {"anchored"}}  # each has its upgrade step in CHANGELOG.md


def assert_takes(function, released):
    parameters = [own for own in inspect.signature(function).parameters.values() if own.name != "self"]
    positional = [own.name for own in parameters if own.kind == own.POSITIONAL_OR_KEYWORD]
    assert positional[: len(released["positional"])] == released["positional"]
    assert set(released["keyword"]) <= {own.name for own in parameters}
    needed = {own.name for own in parameters if own.default is own.empty and own.kind != own.VAR_KEYWORD}
    assert needed <= set(released["positional"])


def test_every_released_name_and_attribute_is_there(small_run):
    assert set(RELEASED["names"]) <= set(ce.__all__)
    assert all(getattr(ce, name) for name in RELEASED["names"])
    assert isinstance(small_run, ce.Result)
    assert {"graph", "edges", "pairs", "experts", "metrics", "notices", "set_aside", "record"} <= set(dir(small_run))
    assert {"variables", "matrix", "edges"} <= set(dir(small_run.graph))
    released = "source target probability orientation p_adjacent effect standardised_effect sign"
    assert list(small_run.edges)[:8] == released.split()
    for name, options in RELEASED["experts"].items():
        assert set(options) <= set(find_expert(name).options)


@pytest.mark.parametrize("name", RELEASED["calls"])
def test_every_released_parameter_is_taken(name):
    assert_takes(reduce(getattr, name.split("."), ce), RELEASED["calls"][name])


@pytest.mark.parametrize("name", RELEASED["flows"])
def test_every_released_flow_parameter_is_taken(name):
    assert_takes(getattr(flows, name).fn, RELEASED["flows"][name])


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_every_released_flag_is_taken(command):
    (commands,) = (action for action in build_parser()._actions if action.dest == "command")
    actions = {name: own for own in commands.choices[command]._actions for name in own.option_strings or [own.dest]}
    for flag, (count, choices) in RELEASED["commands"][command].items():
        assert actions[flag].nargs in (count, "?" if count is None else count)  # a value may become optional
        assert set(choices) - WITHDRAWN.get(flag, set()) <= set(actions[flag].choices or ())


def test_every_field_of_the_form_is_described():
    schema = flows.discover.parameters.model_dump()
    fields = schema["properties"] | schema["definitions"]["TableOptions"]["properties"]
    assert {"resamples", "drop"} <= fields.keys()
    assert [name for name, field in fields.items() if not field.get("description")] == []


def test_one_declaration_gives_check_flag_signature_docstring_and_key():
    @dataclass(frozen=True)
    class More(VoteOptions):
        walk_length: int = option(24, "sweeps of the walk", bounds=(1, 99))

    @with_parameters(More.declared())
    def run(**options):
        """Args:"""

    add_flags(parser := argparse.ArgumentParser(), "more", More.declared())
    assert parser.parse_args(["--walk-length", "7"]).walk_length == 7
    assert inspect.signature(run).parameters["walk_length"].default == 24
    assert "walk_length: sweeps of the walk (default 24)" in run.__doc__
    assert "resamples: fits of each expert (default 18)" in ce.discover.__doc__
    assert More(walk_length=7).key(Step.ANCHOR) != More().key(Step.ANCHOR) == More(threshold=0.9).key(Step.ANCHOR)
    with pytest.raises(ce.InputError, match="walk_length must be a whole number from 1 to 99"):
        More(walk_length=0)


def test_one_declaration_gives_an_edge_column_everywhere(small_run, tmp_path, monkeypatch):
    column = frames.EdgeColumn("letters", int, lambda own: len(own.edge.source))
    monkeypatch.setattr(frames, "EDGE_COLUMNS", (*frames.EDGE_COLUMNS, column))
    small_run.save(tmp_path / "run")
    assert set(small_run.edges.letters) == {letters for *_, letters in small_run.to_networkx().edges(data="letters")}
    assert set(small_run.edges.letters) == {2}
    assert (tmp_path / "run/edges.csv").read_text().splitlines()[0].endswith(",letters")
