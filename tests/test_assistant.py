"""`mcp`, driven by the SDK's own client."""

import asyncio
import json
import os
import re

import pytest
from browsing import COMMAND
from mcp import Client, StdioServerParameters
from test_changes import plant

import causal_ensemble as ce
from causal_ensemble.pages.assistant.folder import Folder
from causal_ensemble.pages.assistant.tools import Tools

QUICK = {"resamples": 3}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "given").mkdir()
    frame = plant(0).round(2)
    frame.loc[7, ["heat", "pressure"]] = [987_654.123, 6.789]
    frame.loc[:2, "line"] = "Mrs Rare's"
    frame.assign(operator=[f"Person {k % 40}" for k in range(len(frame))]).to_csv(
        tmp_path / "given/plant.csv", index=False
    )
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


def test_no_question_gives_away_a_row_or_a_person(folder):
    tools = Tools(Folder(str(folder)))
    with pytest.raises(ce.InputError, match="header_rows"):
        tools.describe("plant.csv", {"header_rows": 300})
    run = tools.discover("plant.csv", options=QUICK | {"design": "none"})["run"]
    with pytest.raises(ce.InputError, match="many or rare values"):
        tools.effect(run, "heat", "pressure", by="operator")


def test_a_folder_that_does_not_exist_is_refused(cli, tmp_path):
    status, _, errors = cli("mcp", tmp_path / "absent")
    assert status == 2 and "is not a folder" in errors
