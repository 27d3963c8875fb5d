"""`mcp`, driven by the SDK's own client."""

import asyncio
import json
import os
import re

import pandas as pd
import pytest
from browsing import COMMAND
from mcp import Client, StdioServerParameters
from test_changes import plant

import causal_ensemble as ce
from causal_ensemble.pages.assistant.folder import Folder
from causal_ensemble.pages.assistant.privacy import RareCells
from causal_ensemble.pages.assistant.tools import Tools

QUICK = {"resamples": 3}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "given").mkdir()
    frame = plant(0)[:900].round(2)
    frame.loc[7, ["heat", "pressure"]] = [987_654.123, 6.789]
    frame.loc[:2, "line"] = "Mrs Rare's"
    frame.assign(operator=[f"Person {k}" for k in range(len(frame))]).to_csv(tmp_path / "given/plant.csv", index=False)
    return tmp_path / "given"


@pytest.mark.slow
def test_the_client_goes_from_a_file_to_an_effect_and_gets_no_row(folder, tmp_path):
    said = []
    homes = {name: str(tmp_path / "home") for name in ("XDG_STATE_HOME", "CAUSAL_ENSEMBLE_CACHE")}
    server = StdioServerParameters(command=str(COMMAND), args=["mcp", str(folder)], env=os.environ | homes)

    async def work():
        async with Client(server) as client:

            async def call(tool, **arguments):
                reply = await client.call_tool(tool, arguments)
                said.append(reply.content[0].text)
                return said[-1] if reply.is_error else json.loads(said[-1])

            names = {tool.name for tool in (await client.list_tools()).tools}
            assert names >= {"describe", "discover", "explain", "contest", "effect"}
            assert await call("files") == {"files": ["plant.csv"]}
            described = await call("describe", table="plant.csv")
            assert {"heat", "line", "pressure"} <= {column["name"] for column in described["columns"]}
            run = (await call("discover", table="plant.csv", tiers=[["line"], ["heat"]], options=QUICK))["run"]
            contested = await call("contest", run=run, require=[["heat", "pressure"]])
            assert "we were told so" in (await call("explain", run=contested["run"], a="heat", b="pressure"))["answer"]
            assert "nearest: 'heat'" in await call("effect", run=run, cause="haet", outcome="pressure")
            assert "no argument 'drop'" in await call("discover", table="plant.csv", drop=["line"])
            for options in ({"ordinal": ["operator"]}, {"weights": "operator"}, {"continuous": ["operator"]}):
                assert "a rare value" in await call("describe", table="plant.csv", options=options)
            assert (await call("drivers", run=run, outcome="heat"))["parts"]
            return contested["run"], await call("effect", run=contested["run"], cause="heat", outcome="pressure")

    run, answer = asyncio.run(work())
    wanted = ce.load_run(folder / run).effect("heat", "pressure")
    assert (answer["estimate"], answer["low"], answer["high"]) == (wanted.estimate, *wanted.interval_as_asked)
    assert not re.search(r"987,?654|6\.789|Rare|Person", " ".join(said))
    assert [path.name for path in tmp_path.iterdir()] == ["given"]


def test_nothing_outside_the_folder_is_touched(folder, tmp_path):
    outside = tmp_path / "outside.csv"
    outside.write_bytes((folder / "plant.csv").read_bytes())
    (folder / "link.csv").symlink_to(outside)
    ce.discover(outside, **QUICK).save(folder / "of-outside")
    tools = Tools(Folder(str(folder)))
    for name in ("../outside.csv", str(outside), "link.csv", outside.as_uri(), f"zip::{outside}"):
        with pytest.raises(ce.InputError, match="outside the folder"):
            tools.describe(name)
    with pytest.raises(ce.InputError, match="outside the folder"):
        tools.effect("of-outside", "heat", "pressure")
    for option in ("codebook", "targets", "estimator_file", "experts", "cache"):
        with pytest.raises(ce.InputError, match="unknown option"):
            tools.discover("plant.csv", options={option: str(outside)})


def test_no_row_becomes_the_header(folder):
    with pytest.raises(ce.InputError, match="header_rows takes only"):
        Tools(Folder(str(folder))).describe("plant.csv", {"header_rows": 5})


def test_rare_cells_are_withheld_and_nothing_else():
    rare = RareCells()
    rare.learn(pd.DataFrame({"name": ["Ann Lee", "O'Neil", "have", *["north"] * 5], "age": ["n.d.", *"1234567"]}))
    told = rare.withheld_from({"notes": ["'Ann Lee' and O'Neil, in the north, have an age of n.d.; Ann too", 3]})
    assert told == {"notes": ["'(a rare value)' and (a rare value), in the north, have an age of n.d.; Ann too", 3]}


def test_runs_work_after_their_folder_has_moved(folder, tmp_path):
    run = Tools(Folder(str(folder))).discover("plant.csv", options=QUICK)["run"]
    moved = Tools(Folder(str(folder.rename(tmp_path / "moved"))))
    assert moved.effect(moved.contest(run, tiers=[["heat"], ["pressure"]])["run"], "heat", "pressure")["estimate"]


def test_a_folder_that_does_not_exist_is_refused(cli, tmp_path):
    status, _, errors = cli("mcp", tmp_path / "absent")
    assert status == 2 and "is not a folder" in errors
