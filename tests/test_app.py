"""The local app, as a real process and in a real browser."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect
from processes import wait_for
from test_changes import plant
from test_report import NAMES, look_up, press

import causal_ensemble as ce
from causal_ensemble.pages.app.session import open_session
from causal_ensemble.tasks.cache import Cache

COMMAND = Path(sys.executable).with_name("causal-ensemble")


@contextmanager
def opened(*arguments, folder):
    """Yields the address that the command prints."""
    command = [COMMAND, "open", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as app:
        try:
            yield app.stdout.readline().strip()
        finally:
            app.send_signal(signal.SIGINT)
            errors = app.communicate(timeout=30)[1]
        assert app.returncode == 0 and "Traceback" not in errors, errors


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, trouble = context.new_page(), []
        for event in ("pageerror", "dialog"):
            page.on(event, lambda happening: trouble.append(happening))
        yield page
        assert trouble == []


@pytest.fixture
def stored(chain, tmp_path):
    chain.to_csv(tmp_path / "chain.csv", index=False)
    ce.discover(tmp_path / "chain.csv", resamples=3).save(tmp_path / "run")
    return tmp_path / "run"


def redrawn(page, action):
    with page.expect_navigation():
        action()


def rules(page):
    return page.locator("#rules li span").all_inner_texts()


@pytest.mark.slow
def test_from_a_csv_file_to_a_saved_run_with_the_figures_of_the_commands(page, cli, tmp_path):
    hostile = NAMES[1]
    frame = (
        plant(0)
        .rename(columns={"output": hostile})
        .assign(note=lambda rows: rows.heat.round().sample(frac=1).to_numpy())
    )
    frame.loc[::50, "heat"] = 0
    frame.to_csv(tmp_path / "plant.csv", index=False)
    with opened("plant.csv", "--resamples", 6, folder=tmp_path) as address:
        page.goto(address)
        assert "categorical" in page.locator("#columns tr", has_text="line").first.inner_text()
        redrawn(page, lambda: page.get_by_label("Use note as").select_option("drop"))
        page.fill("#missing", "0")
        redrawn(page, lambda: page.keyboard.press("Enter"))
        assert "30 missing" in page.inner_text("#columns") and "cells are missing" in page.inner_text("#notices")
        page.click("#run")
        expect(page.locator("#bar")).to_be_visible()
        page.wait_for_selector("#canvas", timeout=180_000)
        redrawn(page, page.locator("#question button").first.click)
        look_up(page, "line", hostile)
        redrawn(
            page,
            lambda: press(
                page,
                f"No edge between line and {hostile}" if hostile > "line" else f"No edge between {hostile} and line",
            ),
        )
        answered = rules(page)
        assert answered and page.inner_text("#why h3") == f"line → {hostile}"
    with opened("plant.csv", "--resamples", 6, folder=tmp_path) as address:
        page.goto(address)
        assert rules(page) == answered
        look_up(page, "heat", hostile)
        expect(page.locator("#evidence .chart")).to_have_count(2)
        page.get_by_role("button", name="Estimate the total effect").click()
        headline = page.inner_text("#answer h3", timeout=60_000)
        assert page.locator("#answer img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 300
        page.click("#ask-drivers")
        drivers = page.inner_text("#answer pre", timeout=60_000)
        page.fill("#name", "mine")
        page.click("#save")
        expect(page.locator("#saved")).to_contain_text("Saved in", timeout=30_000)
        page.get_by_role("link", name="Findings in words").click()
        assert "affects" in page.inner_text("#stated") and "We were told" in page.inner_text("#assumed")

    by_hand = ce.discover(tmp_path / "plant.csv", drop=["note"], missing=["0"], resamples=6)
    by_hand.save(tmp_path / "first")
    assert (
        cli(
            "contest", tmp_path / "first", "--knowledge", tmp_path / "mine/knowledge.toml", "--out", tmp_path / "second"
        )[0]
        == 0
    )
    pd.testing.assert_frame_equal(*(pd.read_csv(tmp_path / name / "pairs.csv") for name in ("mine", "second")))
    assert cli("effect", tmp_path / "second", "heat", hostile)[1].splitlines()[0] == headline
    assert cli("drivers", tmp_path / "second", hostile)[1].strip() == drivers.strip()


@pytest.mark.slow
def test_the_cancel_button_stops_a_run(page, small_csv):
    with opened(small_csv, "--resamples", 10_000, folder=small_csv.parent) as address:
        page.goto(address)
        expect(page.locator("#cancel")).to_be_hidden()
        page.click("#run")
        expect(page.locator("#step")).to_contain_text("of 50000", timeout=60_000)
        page.click("#cancel")
        expect(page.locator("#error")).to_contain_text("cancelled", timeout=30_000)
        page.click("#run")  # and Ctrl-C ends the app while it runs
        expect(page.locator("#bar")).to_be_visible()


@pytest.mark.slow
def test_an_edge_is_turned_a_rule_withdrawn_and_both_undone(page, stored):
    before = {path.name: path.read_bytes() for path in stored.iterdir()}
    a, b = ce.load_run(stored).graph.edges[0]
    with opened(stored, folder=stored.parent) as address:
        page.goto(address)
        assert page.locator("#undo").is_disabled()
        look_up(page, a, b)
        redrawn(page, lambda: press(page, f"Require {b} → {a} (reverse it)"))
        assert page.locator(".edge.required title").text_content().startswith(f"{b} → {a}")
        page.reload()
        redrawn(page, page.locator(".withdraw").click)
        assert rules(page) == [] and page.locator(".edge.required").count() == 0
        redrawn(page, page.locator("#undo").click)
        assert rules(page) == [f"{b} → {a} is required"]

        def post(action, **content):
            return httpx.post(address + action, json=content)

        assert "never overwritten" in post("save", name="run").json()["error"]
        assert [post("save", name=name).status_code for name in ("../out", "run/inner", "")] == [400] * 3
        assert post("rule", kind="required", a=a, b="nothing").status_code == post("rule", kind=1).status_code == 400
        assert httpx.post(address + "undo", content=b"{").status_code == 400
        root = address.rsplit("/", 2)[0]
        for refused in (
            httpx.get(root),
            httpx.post(f"{root}/wrong/undo", json={}),
            httpx.post(address + "undo", json={}, headers={"Origin": "http://127.0.0.1:1"}),
            httpx.get(address, headers={"Host": "elsewhere.invalid"}),
        ):
            assert refused.status_code == 403
        assert {httpx.get(address + path).status_code for path in ("run.json", "%2e%2e/chain.csv")} == {404}
        assert httpx.get(address + "graph.png").content.startswith(b"\x89PNG")
        page.reload()
        assert rules(page) == [f"{b} → {a} is required"]
    assert {path.name: path.read_bytes() for path in stored.iterdir()} == before


def test_answers_are_those_of_a_contest_and_a_contradiction_changes_nothing(stored):
    workbench = open_session(str(stored), {}).workbench
    asked = workbench.question()
    workbench.answer(asked["a"], asked["b"], "")
    assert workbench.question() != asked and not workbench.result.knowledge
    workbench.rule("required", "a", "b")
    workbench.rule("required", "b", "c")
    with pytest.raises(ce.InputError, match="cycle"):
        workbench.rule("required", "c", "a")
    again = open_session(str(stored), {}).workbench
    assert ce.Result.of(again.result).pairs.equals(ce.load_run(stored).contest(require=[("a", "b"), ("b", "c")]).pairs)
    for _ in range(3):
        again.undo()
    assert not again.can_undo and again.question() == asked


def test_a_contest_has_the_slopes_of_a_fresh_count(stored):
    run = ce.load_run(stored)
    knowledge = ce.Knowledge(required=[("a", "b"), ("b", "c"), ("a", "c")])
    contested, counted = run.contest(knowledge=knowledge), ce.aggregate(stored, knowledge=knowledge)
    assert contested.record["effects"] == counted.record["effects"] != run.record["effects"]


def test_a_rule_of_an_earlier_contest_can_be_withdrawn_and_saved(stored, tmp_path):
    original = ce.load_run(stored)
    original.contest(separate=[("a", "b")]).save(tmp_path / "contested")
    session = open_session(str(tmp_path / "contested"), {})
    session.workbench.withdraw("a and b may not be adjacent")
    saved = ce.load_run(session.save(session.workbench.result, session.free_name()))
    assert saved.pairs.equals(original.pairs) and (tmp_path / "contested-2").is_dir()
    assert json.loads((tmp_path / "contested-2/run.json").read_text())["verdict"] == original.verdict


def test_a_run_is_cancelled_and_goes_on_from_the_cache(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = open_session("chain.csv", {"resamples": 20}, cache := Cache(tmp_path / "cache"))
    draft, keep = session.draft, cache.put
    with monkeypatch.context() as patch:
        patch.setattr(cache, "put", lambda *entry: (keep(*entry), draft.cancel()))
        draft.start(session.cache, session.finish)
        wait_for(lambda: not draft.progress)
    assert "cancelled" in draft.error and session.workbench is None and not (tmp_path / "chain-run").exists()
    draft.start(session.cache, session.finish)
    wait_for(lambda: not draft.progress)
    assert draft.error == "" and session.workbench.result.run.fits.cached > 0


def test_wrong_choices_for_columns_are_shown_and_can_be_taken_back(stored):
    draft = open_session(str(stored.with_name("chain.csv")), {}).draft
    draft.choose({"a": "group", "b": "group"}, [])
    assert draft.job is None and "only one column can be the unit" in draft.error
    draft.choose({"a": "drop"}, [])
    assert (draft.error, draft.job.table.variables) == ("", ("b", "c", "d"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "absent.csv"),
        (["{run}", "--resamples", "3"], "applies only to a table"),
        (["{run}", "--out", "{run}"], "untouched"),
    ],
)
def test_what_cannot_be_opened_is_refused(stored, cli, arguments, message):
    status, _, errors = cli("open", *(word.format(run=stored) for word in arguments), "--no-browser")
    assert status == 2 and message in errors
