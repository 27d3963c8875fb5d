"""From a file as exported to downloaded findings, in Chromium and Firefox, with no option on the command line."""

import csv
import json
import re
import shutil

import numpy as np
import pytest
from browsing import opened, user_of
from processes import ROOT

import causal_ensemble as ce

pytestmark = pytest.mark.slow
RATINGS = ["Meh", "Decent", "Superb"]
FLAG = re.compile(r"(?<![\w-])--[a-z]")


@pytest.fixture(params=["chromium", "firefox"])
def user(request, browser, tmp_path):
    with user_of(request.param, browser, tmp_path / "downloads") as user:
        yield user


def write_survey(path):
    """As a survey tool exports it, with three header rows. Coaching raises contentment by 6."""
    rng = np.random.default_rng(0)
    age, is_coached = rng.integers(20, 65, 600), rng.random(600) < 0.5
    sleep = np.digitize(rng.normal(size=600) - (age - 42) / 20, [-0.5, 0.5])
    content = np.round(45 + 6 * is_coached + 8 * sleep + rng.normal(0, 6, 600))
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        names = ["ResponseId", "Q1", "Q2", "Q3", "Q4", "Q5"]
        rows.writerow(names)
        rows.writerow(
            ["Response ID", "Your age?", "Were you coached?", "How do you sleep?", "How content?", "Shoe size?"]
        )
        rows.writerow(json.dumps({"ImportId": name}) for name in names)
        answers = zip(age, np.where(is_coached, "Yes", "No"), np.take(RATINGS, sleep), content, rng.normal(40, 2, 600))
        rows.writerows([f"R_{k:08x}", *row] for k, row in enumerate(answers))


def ask(user, cause, outcome):
    user.go_to("Your questions")
    user.choose("#option-cause", cause)
    user.choose("#option-outcome", outcome)
    user.click("#ask-effect")
    return user.sees(".answer:not(.pending) .lead", outcome)


def estimate_in(file):
    return float(re.search(r'data-estimate="([^"]+)"', file.read_text())[1])


def test_from_a_survey_export_over_a_changed_column_and_a_restart(user, tmp_path):
    write_survey(tmp_path / "survey.csv")
    with opened("survey.csv", folder=tmp_path) as address:
        user.tab.goto(address)
        user.sees("main", "600 rows")
        user.choose('[aria-label="Use Q3 as"]', "ordinal")
        user.click('[aria-label="Move Meh lower"]')
        assert [text.strip("◂▸\n ") for text in user.texts(".order .chip")] == RATINGS

        user.go_to("What you know")
        user.drag("#board .chip", "Q4", ".tier:nth-child(3)")
        user.press("#board .chip", "Q1", "1")
        user.press("#board .chip", "Q3", "1")
        user.press("#board .chip", "Q3", "ArrowDown")
        user.press("#board .chip", "Q5", "1")
        user.click('[aria-label="Randomised: Q2"]')
        user.sees("#rules", "Q2 was assigned by chance")
        rules = user.texts("#rules span")
        assert "Q1" in rules[0] and "Q3" in rules[1] and "Q4" in rules[2]

        user.click("#run")
        user.sees("#canvas")
        assert user.texts("#rules span") == rules
        assert "from No to Yes raises Q4 by" in ask(user, "Q2", "Q4")
        user.go_to("Table")
        user.choose('[aria-label="Use Q5 as"]', "drop")
        user.sees("#outdated", "You have changed settings")

    with opened("survey.csv", folder=tmp_path) as address:
        user.tab.goto(address)
        user.click("#run", "Run again")
        user.sees("#runs", "survey-run-2")
        assert user.texts("#rules span") == rules and "Q5 is not used" in user.sees("#idle-rules")
        lead = user.sees(".answer:not(.pending) .lead", "Q4")
        for step in ("Table", "What we recognised", "What you know", "Graph", "Your questions", "Findings"):
            user.go_to(step)
            assert not FLAG.search(user.sees("main")), step
        findings, report = user.download("findings.html"), user.download("report.html")

    run = ce.load_run(tmp_path / "survey-run-2")
    assert run.variables == ("Q1", "Q2", "Q3", "Q4") and run.record["columns"]["used"]["Q3"]["levels"] == RATINGS
    assert estimate_in(findings) == estimate_in(report) == run.effect("Q2", "Q4").estimate == pytest.approx(6, abs=1.5)
    user.tab.goto(findings.as_uri())
    assert user.sees("#answers .lead") == lead and "Q2 was assigned by chance" in user.sees("#assumed")


def test_from_a_panel_with_a_policy_to_its_event_study(user, tmp_path):
    shutil.copy(ROOT / "tests/faults/staggered-law.csv", tmp_path / "law.csv")
    with opened("law.csv", folder=tmp_path) as address:
        user.tab.goto(address)
        user.go_to("What we recognised")
        assert all(kind in user.sees("#recognised") for kind in ("Time:", "Unit:", "Adoption:"))
        user.click("#run")
        user.sees("#canvas")
        assert "raises l_homicide by" in ask(user, "post", "l_homicide")
        user.sees(".answer .chart", "vent study")
        user.go_to("Findings")
        user.sees(".findings", "What does post do to l_homicide?")
        findings = user.download("findings.html")
    wanted = ce.load_run(tmp_path / "law-run").effect("post", "l_homicide")
    assert estimate_in(findings) == wanted.estimate and 0 < wanted.interval[0] < 0.21 < wanted.interval[1]
    user.tab.goto(findings.as_uri())
    user.sees(".chart", "vent study")
    assert "Borusyak" in user.sees("#references") and "Difference in differences" in user.sees(".appendix dl")
