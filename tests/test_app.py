"""The local app: what it keeps, and how its pages behave in a browser. `test_journeys.py` goes through all of it."""

import hashlib
import json
import os
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from browsing import opened
from playwright.sync_api import expect
from processes import ROOT, wait_for
from test_changes import plant
from test_report import NAMES, look_up, press

import causal_ensemble as ce
from causal_ensemble.data.designs.options import DesignOptions
from causal_ensemble.data.tables.options import TableOptions
from causal_ensemble.effects.question import Question
from causal_ensemble.pages.answers.queries import Query
from causal_ensemble.pages.app import background
from causal_ensemble.pages.app.actions import Actions
from causal_ensemble.pages.app.opening import open_session
from causal_ensemble.pages.app.views import TITLES, Views
from causal_ensemble.pages.report.advice import with_links
from causal_ensemble.tasks.cache import Cache

FAULTS = ROOT / "tests/faults"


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


class App(Actions):
    """A session, with its actions and views, and no server."""

    def __init__(self, source, cache=None, **options):
        self.session = open_session(str(source), {"out": str(Path(source).parent)} | options, cache)
        super().__init__(self.session)

    @property
    def history(self):
        return self.session.history.read()

    @property
    def result(self):
        return ce.Result.of(self.session.result(self.history.now))

    def page(self, view):
        return Views(self.session).page(view)

    def run(self):
        self.start()
        wait_for(lambda: not self.session.running.progress)
        assert self.session.running.failure == ""
        return self

    def back(self):
        self.undo(self.history.revision)


def redrawn(page, action):
    with page.expect_navigation():
        action()


def rules(page):
    return page.locator("#rules li span").all_inner_texts()


@pytest.mark.slow
def test_from_a_csv_file_to_a_saved_run_with_the_figures_of_the_commands(page, cli, tmp_path):
    hostile = NAMES[1]
    frame = plant(0).rename(columns={"output": hostile})
    frame = frame.assign(note=frame.heat.round().sample(frac=1, random_state=0).to_numpy())
    frame.loc[::50, "heat"] = 0
    frame.to_csv(tmp_path / "plant.csv", index=False)
    with opened("plant.csv", "--resamples", 6, folder=tmp_path) as address:
        page.goto(address)
        assert "categories" in page.locator(".column", has_text="line").first.inner_text()
        page.get_by_label("Use note as").select_option("drop")
        expect(page.locator(".column", has_text="note")).to_contain_text("set aside")
        page.click("#reading summary")
        page.fill("#option-missing", "0")
        page.keyboard.press("Enter")
        expect(page.locator("#columns")).to_contain_text("30 missing")
        assert "cells are missing" in page.inner_text("#notices") and page.input_value("#option-missing") == ""
        page.click("#run")
        expect(page.locator("#bar")).to_be_visible()
        page.wait_for_selector("#canvas", timeout=180_000)
        redrawn(page, page.locator("#question button").first.click)
        look_up(page, "line", hostile)
        redrawn(page, lambda: press(page, "No edge between {} and {}".format(*sorted(["line", hostile]))))
        answered = rules(page)
        assert answered and page.inner_text("#why h3") == f"line → {hostile}"
    with opened("plant.csv", "--resamples", 6, folder=tmp_path) as address:
        page.goto(address)
        assert rules(page) == answered
        look_up(page, "heat", hostile)
        expect(page.locator("#evidence .chart")).to_have_count(2)
        press(page, "How large is the effect?")
        estimate = page.get_attribute("#why .lead[data-estimate]", "data-estimate", timeout=60_000)
        interval = [float(page.get_attribute("#why .lead", f"data-{end}")) for end in ("low", "high")]
        expect(page.locator("#answers .chart svg").first).to_be_visible()
        page.get_by_role("link", name="Your questions").click()
        page.select_option("#option-outcome", hostile)
        page.click("#ask-drivers")
        page.wait_for_selector(".answer .part", timeout=60_000)
        drivers = page.locator(".part h4").all_inner_texts()
        sizes = [float(lead.get_attribute("data-estimate")) for lead in page.locator(".part .lead").all()]
        page.get_by_role("link", name="6. Findings").click()
        expect(page.locator("#answers")).to_contain_text(f"What drives {hostile}?")
        assert "affects" in page.inner_text("#stated") and "We were told" in page.inner_text("#assumed")
        page.fill("#name", "mine")
        page.click("#save")
        expect(page.locator("#saved")).to_contain_text("Saved in", timeout=30_000)

    ce.discover(tmp_path / "plant.csv", drop=["note"], missing=["0"], resamples=6).save(tmp_path / "first")
    knowledge, second = tmp_path / "mine/knowledge.toml", tmp_path / "second"
    assert cli("contest", tmp_path / "first", "--knowledge", knowledge, "--out", second)[0] == 0
    pd.testing.assert_frame_equal(*(pd.read_csv(tmp_path / name / "pairs.csv") for name in ("mine", "second")))
    effect = json.loads(cli("effect", second, "heat", hostile, "--json")[1])
    assert (effect["estimate"], effect["interval_as_asked"]) == (float(estimate), interval)
    ranked = [row["variable"] for row in json.loads(cli("drivers", second, hostile, "--json")[1])]
    assert [title.split(":")[0] for title in drivers] == ranked[: len(drivers)]
    of_each = [json.loads(cli("effect", second, name, hostile, "--json")[1]) for name in ranked[: len(drivers)]]
    assert sizes == [own["estimate"] for own in of_each] != []
    assert "What drives" in (tmp_path / "mine/findings.html").read_text()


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
def test_an_edge_is_turned_a_rule_withdrawn_and_that_undone_and_redone(page, stored):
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
        for button, wanted in (("#undo", 1), ("#redo", 0), ("#undo", 1)):
            redrawn(page, page.locator(button).click)
            assert rules(page) == [f"{b} → {a} is required"] * wanted

        def post(action, **content):
            return httpx.post(address + action, json=content)

        assert "never overwritten" in post("save", name="run").json()["error"]
        assert [post("save", name=name).status_code for name in ("../out", "run/inner", "")] == [400] * 3
        assert post("rule", kind="required", a=a, b="nothing").status_code == post("rule", kind=1).status_code == 400
        assert "<b>" not in post("rule", kind="required", a=a, b="<b>").json()["error"]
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


@pytest.mark.slow
def test_a_double_click_counts_once_and_another_window_follows(page, stored):
    with opened(stored, folder=stored.parent) as address:
        other = page.context.new_page()
        other.goto(address + "knowledge")
        page.goto(address)
        redrawn(page, lambda: page.locator("#question button").nth(1).dblclick(delay=30))
        assert len(rules(page)) == 1
        expect(other.locator("#rules li")).to_have_count(1)
        other.get_by_label("Randomised: d").dblclick(delay=200)
        expect(other.get_by_label("Randomised: d")).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#rules li")).to_have_count(2)
        other.locator("#undo").dblclick(delay=200)
        expect(other.locator("#rules li")).to_have_count(1)
    assert App(stored).history.position == 1


@pytest.mark.slow
def test_the_app_serves_although_the_browser_blocks(stored, tmp_path):
    browser = tmp_path / "browser"
    fetch = "import sys, time, httpx; open('seen', 'w').write(httpx.get(sys.argv[1], trust_env=False).text)"
    browser.write_text(f"#!{sys.executable}\n{fetch}\n")
    browser.chmod(0o755)
    with opened(stored, folder=tmp_path, flags=(), env=os.environ | {"BROWSER": str(browser)}):
        wait_for(lambda: (tmp_path / "seen").exists() and "What causes what" in (tmp_path / "seen").read_text(), 60)


def test_answers_are_those_of_a_contest_and_a_contradiction_changes_nothing(stored):
    def asked(app):
        return re.search(r'<section id="question".*?</p>', app.page("graph"), re.S)[0]

    app = App(stored)
    first = asked(app)
    a, b, *_ = *re.findall("<b>(.)</b>", first), ""
    app.answer(a, b, "")
    assert asked(app) != first and not app.result.knowledge
    app.rule("required", "a", "b")
    app.rule("required", "b", "c")
    with pytest.raises(ce.InputError, match="cycle"):
        app.rule("required", "c", "a")
    again = App(stored)
    assert again.result.pairs.equals(ce.load_run(stored).contest(require=[("a", "b"), ("b", "c")]).pairs)
    for _ in range(3):
        again.back()
    assert again.history.position == 0 and asked(again) == first


def test_a_contest_has_the_slopes_of_a_fresh_count(stored):
    run = ce.load_run(stored)
    knowledge = ce.Knowledge(required=[("a", "b"), ("b", "c"), ("a", "c")])
    contested, counted = run.contest(knowledge=knowledge), ce.aggregate(stored, knowledge=knowledge)
    assert contested.record["effects"] == counted.record["effects"] != run.record["effects"]


def test_a_rule_of_an_earlier_contest_can_be_withdrawn_and_saved(stored, tmp_path):
    original = ce.load_run(stored)
    original.contest(separate=[("a", "b")]).save(tmp_path / "contested")
    app = App(tmp_path / "contested")
    app.withdraw("a and b may not be adjacent")
    saved = ce.load_run(app.session.save(app.result, app.session.free_name()))
    assert saved.pairs.equals(original.pairs) and (tmp_path / "contested-2").is_dir()
    assert json.loads((tmp_path / "contested-2/run.json").read_text())["verdict"] == original.verdict
    assert not App(tmp_path / "contested").result.knowledge


def test_a_run_is_cancelled_and_goes_on_from_the_cache(stored, tmp_path, monkeypatch):
    app = App(tmp_path / "chain.csv", cache := Cache(tmp_path / "cache"), resamples=20)
    running, keep = app.session.running, cache.put
    with monkeypatch.context() as patch:
        patch.setattr(cache, "put", lambda *entry: (keep(*entry), running.cancel()))
        app.start()
        wait_for(lambda: not running.progress)
    assert "cancelled" in running.failure and not app.history.runs and not (tmp_path / "chain-run").exists()
    assert app.run().result.run.fits.cached > 0


def test_wrong_settings_are_shown_and_can_be_taken_back(stored):
    app = App(stored.with_name("chain.csv"))
    app.add_entry("survival", "a")
    assert app.session.draft(app.history).job is None and "survival takes two different columns" in app.page("design")
    app.remove_entry("survival", "a")
    app.use("a", "drop")
    draft = app.session.draft(app.history)
    assert (draft.error, draft.job.table.variables) == ("", ("b", "c", "d"))
    with pytest.raises(ce.InputError, match="whole number"):
        app.set_option("header_rows", "two")


def test_a_file_that_cannot_be_read_yet_opens_with_a_link_to_the_setting(tmp_path):
    rows = np.random.default_rng(0).normal(size=(50, 3)).round(3)
    pd.DataFrame(rows).to_csv(table := tmp_path / "bare.csv", header=False, index=False)
    app = App(table)
    assert 'href="table#option-names"' in app.page("table") and "--names" not in app.page("table")
    for name in "xyz":
        app.add_entry("names", name)
    assert "50 rows" in app.page("table")


def test_every_option_has_a_field_and_every_link_to_a_setting_arrives(stored):
    app = App(stored)
    pages = {view: app.page(view) for view in TITLES}
    names = [option.name for group in (TableOptions, DesignOptions) for option in group.declared()]
    names += [*Question.__dataclass_fields__, "codebook", "randomised", "exogenous", "threshold"]
    for name in names:
        flag = "--scale" if name == "scales" else f"--{name.replace('_', '-')}"
        view, anchor = re.search(r'href="(\w+)#([\w-]+)"', with_links(f"add {flag}")).groups()
        assert f'id="{anchor}"' in pages[view], name


def test_rules_and_questions_outlive_columns_options_a_longer_file_and_restarts(chain, tmp_path):
    table = tmp_path / "chain.csv"
    chain[:1000].to_csv(table, index=False)
    app = App(table, resamples=3).run()
    app.sort([["a"], ["b"], ["c", "d"]], [], [])
    app.rule("required", "c", "d")
    app.ask(Query("effect", Question("a", "c")))
    told = app.result.knowledge
    app.use("d", "drop")
    assert "You have changed settings" in app.page("graph")
    assert app.run().result.knowledge == ce.Knowledge(tiers=[["a"], ["b"], ["c"]])
    assert "c → d is required, since d is not used" in app.page("knowledge")
    assert 'id="outdated"' not in app.page("graph")
    app.use("d", "")
    (earlier,) = app.session.answers()[1].asked

    chain.to_csv(table, index=False)
    app = App(table, resamples=4, seed=1)
    assert "has changed or moved" in app.page("graph") and app.session.answers()[1].asked == [earlier]
    assert app.run().result.knowledge == told and app.result.run.data.rows == 2000
    (answer,) = app.session.answers()[1].asked
    assert answer.figures["estimate"] == app.result.effect("a", "c").estimate

    first, second, third = app.history.runs
    app.show_run(second)
    assert app.result.variables == ("a", "b", "c") and app.history.now.options["drop"] == ["d"]
    assert App(first).result.knowledge == told  # a run shares its table's history
    assert [run.options.get("seed") for run in app.history.runs.values()] == [None, None, 1] and third != first


def test_a_setting_for_a_column_that_a_repaired_file_lacks_is_passed_over(chain, tmp_path):
    chain.to_csv(table := tmp_path / "chain.csv", index=False)
    App(table).use("d", "drop")
    chain.drop(columns="d").to_csv(table, index=False)
    assert "2,000 rows" in App(table).page("table")


def test_rules_outlive_a_run_folder_that_is_written_anew(stored):
    App(stored).rule("required", "b", "a")
    ce.discover(stored.with_name("chain.csv"), resamples=4).save(stored)
    assert App(stored).result.knowledge.required == (("b", "a"),)


def test_a_knowledge_file_replaces_its_earlier_self_and_keeps_the_apps_rules(stored, tmp_path):
    table, file = stored.with_name("chain.csv"), tmp_path / "k.toml"
    file.write_text('forbidden = [["b", "a"]]')
    App(table, knowledge=str(file)).rule("required", "c", "d")
    file.write_text('forbidden = [["c", "b"]]')
    wanted = ce.Knowledge(forbidden=[("c", "b")], required=[("c", "d")])
    assert App(table, knowledge=str(file)).history.now.knowledge == App(table).history.now.knowledge == wanted


def test_two_apps_on_one_run_lose_nothing_and_do_not_undo_what_they_have_not_seen(stored):
    one, other = App(stored), App(stored)
    pairs = [("b", "a"), ("c", "a"), ("d", "a"), ("c", "b"), ("d", "b"), ("d", "c")]
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda app, own: [app.rule("forbidden", *pair) for pair in own], (one, other), (pairs[:3], pairs[3:])
            )
        )
    assert set(one.result.knowledge.forbidden) == set(pairs)
    seen = one.history.revision
    other.sort([["a"], ["d"]], [], [])
    for stale in (lambda: one.undo(seen), lambda: one.sort([["a"], ["b"]], [], [])):
        with pytest.raises(ce.InputError, match="another window"):
            stale()
    assert one.history.now.knowledge.tiers == (("a",), ("d",))


def test_a_slow_question_blocks_neither_a_page_nor_another_question(stored, monkeypatch):
    release, answer = threading.Event(), background.answer_or_reason

    def slow(found, query):
        assert query.question.cause != "a" or release.wait(120)
        return answer(found, query)

    monkeypatch.setattr(background, "answer_or_reason", slow)
    app = App(stored)
    for cause in "ba":
        app.ask(Query("effect", Question(cause, "c")))
    wait_for(lambda: app.page("questions").count("Estimating…") == 1)
    app.rule("required", "a", "b")
    assert "a → b is required" in app.page("graph") and "Estimating the effects" in app.page("findings")
    release.set()
    assert all(answer.figures for answer in app.session.answers()[1].asked)


def test_answers_follow_later_rules(stored):
    app = App(stored)
    app.ask(Query("effect", Question("b", "c")))
    assert "raises c by" in app.session.answers()[1].asked[0].lead
    app.sort([["c", "d"], ["a", "b"]], [], [])
    assert "does not change c" in app.session.answers()[1].asked[0].lead


def test_only_a_rule_that_was_loosened_calls_for_another_run(stored):
    app = App(stored.with_name("chain.csv"), resamples=3)
    app.sort([["a"], ["b"]], [], [])
    app.run().sort([["a"], ["b", "c"]], [], [["a"], ["b"]])
    assert 'id="outdated"' not in app.page("graph")
    app.sort([["a"], ["c"]], [], [["a"], ["b", "c"]])
    assert "since withdrawn" in app.page("graph")


def test_ratings_are_ordered_once_for_all_items_also_after_their_scale_is_declared(tmp_path):
    rng = np.random.default_rng(0)
    order, mood = ["Way off", "Close", "Spot on"], rng.normal(size=300)
    items = {name: np.take(order, np.digitize(mood + rng.normal(size=300), [-0.5, 0.5])) for name in ("p", "q", "r")}
    pd.DataFrame(items | {"y": mood}).to_csv(table := tmp_path / "items.csv", index=False)
    app = App(table, resamples=3)
    for name in "pq":
        app.add_entry("scales", name, "mood")
    for name in "pq":
        app.use(name, "ordinal")
    app.use("p", "ordinal", order)
    app.use("r", "ordinal")
    draft = app.session.draft(app.history)
    assert draft.error == "" and draft.orders == dict.fromkeys("pqr", order)
    app.sort([["y"], ["mood", "r"]], [], [])
    app.run().ask(Query("drivers", Question("", "r")))
    assert app.session.answers()[1].asked[0].charts[0].y_title == "change in r"


def test_what_was_recognised_is_undone_by_one_action(tmp_path):
    (table := tmp_path / "follow-up.csv").write_bytes((FAULTS / "follow-up.csv").read_bytes())
    app = App(table)
    (key,) = [finding.key for finding in app.session.frame(app.history).record.structure.used]
    assert "Survival:" in app.page("design")
    app.add_entry("without", key)
    assert "Survival:" not in app.page("design")


def test_answers_that_a_release_stored_open_whole(stored, tmp_path):
    """Its files' names and content are spelled out here, so that a change to ours cannot hide a loss."""

    def store(location, about, content):
        name = hashlib.sha256(repr((str(location.resolve()), about)).encode()).hexdigest()[:32]
        folder = Path(os.environ["XDG_STATE_HOME"], "causal-ensemble")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.json").write_text(json.dumps(content))

    table = stored.with_name("chain.csv")
    ce.discover(table, resamples=3, drop=["d"], missing=["-9"]).save(run := tmp_path / "chain-run")
    keys = "tiers no_edges_within forbidden forbidden_adjacencies required hidden_causes no_hidden_causes"
    none = dict.fromkeys([*keys.split(), "exogenous", "randomised", "beliefs"], ())
    steps = [
        {"knowledge": none | {"forbidden": [["b", "a"]]}, "asked": [["a", "b"]]},
        {"knowledge": none | {"forbidden": [["b", "a"]], "required": [["b", "c"]]}, "asked": [["a", "b"]]},
    ]
    store(table, ([("resamples", 3)],), {"uses": {"d": "drop"}, "missing": ["-9"], "run": str(run)})
    store(run, (ce.load_run(run).votes.fingerprint, none), {"steps": steps})
    for app in (App(table, resamples=3), App(run)):
        assert app.result.knowledge == ce.Knowledge(forbidden=[("b", "a")], required=[("b", "c")])
        assert app.history.now.passed == (("a", "b"),) and app.session.why_outdated(app.history) == ""
        app.back()
    assert App(table, resamples=3).result.knowledge == ce.Knowledge(forbidden=[("b", "a")])


@pytest.mark.parametrize("name", ["run-1", "run-2-series", "run-3-panel", "run-3-named", "run-4"])
def test_every_view_opens_on_a_stored_run(name, tmp_path):
    app = App(ROOT / "tests/stored" / name, out=str(tmp_path))
    assert all("<nav" in app.page(view) for view in TITLES)
    assert app.result.pairs.equals(ce.load_run(ROOT / "tests/stored" / name).pairs)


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
