"""Each effect on a page is the command's, and is told so that it cannot be misread."""

import html
import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from processes import ROOT
from test_app import App

import causal_ensemble as ce
from causal_ensemble.effects.question import Question
from causal_ensemble.pages.answers.queries import Query, answer_to, unasked_answers
from causal_ensemble.pages.pictures.pairs import PairPictures
from causal_ensemble.pages.report.findings_page import render_findings
from causal_ensemble.pages.report.glossary import TERMS
from causal_ensemble.pages.report.methods import methods_of

FAULTS = ROOT / "tests/faults"
TABLES = {
    "missing": (FAULTS / "blank-confounder.csv", {"knowledge": ce.Knowledge(tiers=[["age"], ["dose"], ["outcome"]])}),
    "series": (FAULTS / "two-lags.csv", {"time": "date", "lags": 3}),
    "demo": (ROOT / "examples/nhefs/data.csv", {}),
    "mediated": (FAULTS / "direct-and-total.csv", {}),
    "curves": (FAULTS / "curves-and-regions.csv", {}),
}
# A lead with its figures, and the sentences and warnings that follow it.
ANSWER = re.compile(r'<p class="lead"([^>]*data-estimate[^>]*)>(.*?</p>(?:\s*<p[ >](?!class="lead").*?</p>)*)', re.S)
SIZE = re.compile(r"([-+]?\d[\d,.]*)( percentage points)? \(plausibly (\S+) to (\S+?)\)")


@cache
def run(name):
    table, options = TABLES[name]
    return ce.discover(table, **options)


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<(script|style).*?</\1>|<[^>]+>", " ", page, flags=re.S)).split())


@cache
def findings(name):
    return text_of(render_findings(run(name), unasked_answers(run(name))))


def sizes_in(effect):
    """All that the command gives with an interval."""
    response = effect["response"] or {"others": [], "total": None}
    lags = filter(None, [*response["others"], response["total"]])
    arms = [(arm["estimate"], arm["low"], arm["high"]) for arm in effect["contrasts"]]
    return [(effect["estimate"], *effect["interval_as_asked"]), *arms, *((a["estimate"], *a["interval"]) for a in lags)]


def is_written_as(size, written):
    estimate, points, low, high = written
    shown = [float(number.replace(",", "")) / (100 if points else 1) for number in (estimate, low, high)]
    value, lowest, highest = size
    return any(shown == pytest.approx(wanted, rel=0.006) for wanted in (size, (-value, -highest, -lowest)))


@pytest.mark.parametrize(
    ("name", "cause", "outcome"),
    [("missing", "dose", "outcome"), ("series", "ads", "sales"), ("demo", "quit_smoking", "weight_1982")],
)
def test_every_effect_on_the_report_the_findings_and_the_app_is_the_commands(name, cause, outcome, cli, tmp_path):
    run(name).save(folder := tmp_path / "run")
    app = App(folder)
    for query in (Query("effect", Question(cause, outcome)), Query("drivers", Question("", outcome))):
        app.ask(query)
    app.session.answers()
    pages = [(folder / file).read_text() for file in ("report.html", "findings.html")]
    pages += [app.page("questions"), app.page("findings")]

    @cache
    def by_command(*pair):
        return json.loads(cli("effect", folder, *pair, "--json")[1])

    for page in pages:
        pairs, checked = [], 0
        for attributes, told in ANSWER.findall(page):
            shown = dict(re.findall(r'data-(\w+)="([^"]*)"', attributes))
            pairs.append((shown["cause"], shown["outcome"]))
            effect = by_command(*pairs[-1])
            assert [float(shown[key]) for key in ("estimate", "low", "high")] == list(sizes_in(effect)[0])
            for written in SIZE.findall(text_of(told)):
                assert any(is_written_as(size, written) for size in sizes_in(effect)), (written, effect)
                checked += 1
            assert all(warning.split("--")[0] in text_of(told) for warning in effect["warnings"])
        assert (cause, outcome) in pairs and checked == len(SIZE.findall(text_of(page))) > 0
        assert not re.search("For each extra|Roughly|Direct effect", page)


def test_a_chart_imputes_a_missing_confounder_as_the_estimate_does():
    found = run("missing")
    adjusted = PairPictures(found.table, found.decision.dag).of(*map(found.variables.index, ("dose", "outcome")))
    chart = adjusted.charts[1]
    assert np.polyfit(chart.xs, chart.curves[0].middle, 1)[0] == pytest.approx(0.5, abs=0.1)


def test_a_change_is_told_by_its_total_effect():
    assert re.search(r"Raising x by 1 lowers z by (1\.9|2\.0)", findings("mediated"))
    assert "With those held fixed, the effect has the other sign" in findings("mediated")


def test_a_series_effect_covers_all_its_lags():
    response = run("series").effect("ads", "sales").response
    assert [(lag.delay, round(lag.estimate, 1)) for lag in response.others] == [("3 days", -1.8)]
    assert response.total.estimate == pytest.approx(0.2, abs=0.05)
    wanted = r"Raising ads by 1 raises sales 1 day later by 2\.0.* -1\.79.* after 3 days.* In all, .* is \+0\.19"
    assert re.search(wanted, findings("series"))


def test_later_values_of_a_cause_with_memory_are_part_of_its_response():
    rng = np.random.default_rng(0)
    x = pd.Series(rng.normal(size=3000)).ewm(alpha=0.4, adjust=False).mean()
    frame = pd.DataFrame({"x": x, "y": x.shift(1, fill_value=0) + rng.normal(0, 0.2, 3000)})
    response = ce.discover(frame, lags=2, resamples=6).response("x", "y", 3)
    assert list(response.estimate) == pytest.approx([0, 1, 0.6, 0.36], abs=0.07)
    assert list(response.total) == pytest.approx([0, 1, 1.6, 1.96], abs=0.15)


def test_a_curve_is_told_by_its_shape_with_the_figures_of_between():
    found = run("curves")
    assert "As temperature grows, energy first falls, then rises." in findings("curves")
    effect = found.effect("temperature", "energy")
    assert "may or may not" not in str(effect)
    for part in effect.shape.stretches:
        between = found.effect("temperature", "energy", between=(part.start, part.end))
        assert between.estimate == pytest.approx(part.estimate, rel=1e-6)
    assert run("mediated").effect("x", "m").shape is None


@pytest.mark.parametrize(
    ("curve", "words"),
    [
        (lambda x: -(x**2), "first rises, then falls"),
        (lambda x: x**3 - 2 * x, "first rises, then falls, then rises"),
        (lambda x: -np.exp(-x), "rises at first, and then changes more slowly"),
        (lambda x: -np.exp(x), "changes slowly at first, and then falls faster"),
    ],
)
def test_each_shape_gets_its_words(curve, words):
    rng = np.random.default_rng(1)
    x = rng.uniform(-1.65, 1.65, 1200)
    frame = pd.DataFrame({"x": x, "y": curve(x) + rng.normal(0, 0.3, 1200)})
    found = ce.discover(frame, knowledge=ce.Knowledge(tiers=[["x"], ["y"]]), resamples=3)
    assert found.effect("x", "y").shape.in_words == words


@pytest.mark.parametrize(("lag", "season"), [(0, 0), (0, 8), (1, 8)])
def test_a_curve_in_a_series_is_one_of_the_level_although_the_season_is_removed(lag, season):
    rng = np.random.default_rng(0)
    days = pd.date_range("2019-01-01", periods=1460)
    heat = 18 + season * np.sin(2 * np.pi * np.arange(1460) / 365.25) + rng.normal(0, 4, 1460)
    demand = 0.2 * (np.roll(heat, lag) - 20) ** 2 + rng.normal(0, 2, 1460)
    frame = pd.DataFrame({"day": days, "heat": heat, "demand": demand})
    found = ce.discover(frame, time="day", lags=2, knowledge=ce.Knowledge(exogenous=["heat"]), resamples=6)
    assert found.effect("heat", "demand").shape.in_words == "first falls, then rises"
    assert found.effect("heat", "demand", between=(12, 20)).estimate == pytest.approx(-12.8, abs=2)


def test_between_is_right_for_a_cause_with_a_few_tied_values():
    rng = np.random.default_rng(0)
    dose = np.tile([0.1, 0.3, 0.7, 1.1, 1.7, 2.3, 3.1, 4.3], 9)
    frame = pd.DataFrame({"dose": dose, "gain": -10 * np.exp(-dose) + rng.normal(0, 0.3, 72)})
    found = ce.discover(frame, continuous=["dose"], randomised=["dose"], resamples=3)
    for ends in ((0.1, 0.7), (0.7, 4.3), (0.3, 2.0)):
        wanted = 10 * (np.exp(-ends[0]) - np.exp(-ends[1]))
        assert found.effect("dose", "gain", between=ends).estimate == pytest.approx(wanted, abs=0.5)


def test_a_cause_with_large_numbers_is_also_told_in_a_usual_step():
    answer = answer_to(run("curves"), Query("effect", Question("income", "spend")))
    assert f"That is +{10_000 * answer.figures['estimate']:.0f} for 10,000 more" in answer.sentences[0]


def test_a_horizon_gives_the_commands_response():
    answer = answer_to(run("series"), Query("effect", Question("ads", "sales", horizon=4.0)))
    assert answer.figures["estimate"] == run("series").response("ads", "sales", 4).total[4]
    assert re.search(r"\+1\.99.* after 1 day, -1\.79.* after 3 days", answer.sentences[0])


def test_ratings_come_in_their_order_and_an_arm_has_one_interval():
    found = run("curves")
    chart = PairPictures(found.table, found.decision.dag).of(*map(found.variables.index, ("education", "score")))
    assert chart.charts[0].labels == ["low", "medium", "high"]
    effect = found.effect("education", "score")
    assert effect.reference == "low" and tuple(effect.contrasts.loc[0, ["low", "high"]]) == effect.interval_as_asked


def test_the_findings_name_every_link_and_call_none_of_them_too_small():
    text = findings("demo")
    assert "Changing quit_smoking from no to yes raises weight_1982 by 3." in text and "too small" not in text
    for edge in run("demo").edge_list:
        assert re.search(rf"{edge.source} (\w+ ){{0,2}}(affects?|with) [\w, ]*\b{edge.target}\b", text), edge


def test_segments_are_those_of_the_command():
    found = ce.discover(FAULTS / "modifier.csv", resamples=6)
    cause, outcome = max(found.edge_list, key=lambda edge: len(found.segments(*edge[:2])))[:2]
    frame, answer = found.segments(cause, outcome), answer_to(found, Query("segments", Question(cause, outcome)))
    assert len(frame) > 1 and answer.charts[0].curves[0].middle == pytest.approx(list(frame.estimate), rel=1e-4)
    assert all(rule in sentence for rule, sentence in zip(frame.rule, answer.sentences, strict=True))


def test_the_methods_cite_what_was_run_and_list_what_they_cite():
    found = run("missing")
    text, references = methods_of(found, unasked_answers(found).all)
    assert "Shapley-PC (Russo and Toni 2025" in text and "multiply imputed" in text and "local projections" not in text
    cited = set(re.findall(r"([A-Z][\wöü]+)(?: et al\.| and [\w -]+)? (\d{4})[;)]", text))
    assert len(cited) == len(references) > 8
    assert all(any(name in full and f"({year})" in full for full in references) for name, year in cited)
    assert "Russo" not in methods_of(ce.discover(TABLES["missing"][0], experts="ges", resamples=2), []).text


def test_the_findings_explain_the_terms_that_they_use():
    told, _, explained = findings("demo").partition("What the words mean")
    used = [term.name for term in TERMS if re.search(term.pattern, told, re.I)]
    assert {"Plausible range", "Percentage points"} <= set(used) and all(name in explained for name in used)
    assert "Synthetic control" not in explained
