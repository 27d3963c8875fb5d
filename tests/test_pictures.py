"""Pictures of the evidence, and the findings in words."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from test_changes import plant
from test_series import market

import causal_ensemble as ce
from causal_ensemble.pages.pictures.pairs import PairPictures
from causal_ensemble.pages.report.labels import labels_of
from causal_ensemble.text import number

DOLLARS = r"cost in $\x and $y"  # which Matplotlib would take for a broken formula


@pytest.fixture(scope="module")
def shop():
    """Age confounds a voucher's effect on the cost, which is 2. The region shifts the chance of a return."""
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 70, 3000)
    voucher = rng.random(3000) < age / 80
    region = rng.choice(["north", "south", DOLLARS], 3000)
    frame = pd.DataFrame({"age": age, "voucher": np.where(voucher, "yes", "no"), "region": region})
    frame[DOLLARS] = 0.2 * age + 2 * voucher + rng.normal(size=3000)
    frame["returned"] = np.where(rng.random(3000) < 0.2 + 0.4 * (region == "north"), "yes", "no")
    knowledge = ce.Knowledge(tiers=[["age", "region"], ["voucher"], [DOLLARS, "returned"]])
    return ce.discover(frame, knowledge=knowledge, resamples=6)


def charts(result, a, b):
    return PairPictures(result.table, result.decision.dag).of(*map(result.variables.index, (a, b))).charts


def drawn(figure):
    assert isinstance(figure, Figure)
    figure.savefig(io.BytesIO(), format="png", dpi=40)
    return [axes.get_title() for axes in figure.axes]


def test_given_the_other_causes_a_confounded_gap_shrinks_to_the_effect(shop):
    plain, adjusted = charts(shop, "voucher", DOLLARS)
    assert (plain.labels, adjusted.title) == (["no", "yes"], "Adjusted for age")
    assert np.diff(plain.curves[0].middle)[0] > 4
    assert np.diff(adjusted.curves[0].middle)[0] == pytest.approx(2, abs=0.15)


def test_a_category_is_shown_by_its_shares(shop):
    (chart,) = charts(shop, "region", "returned")
    shares = dict(zip(chart.labels, chart.curves[0].middle))
    assert (chart.curves[0].label, [shares["north"], shares["south"]]) == ("yes", pytest.approx([0.6, 0.2], abs=0.04))
    by_age = charts(shop, "age", "voucher")[0]
    assert by_age.curves[0].middle == pytest.approx(np.array(by_age.xs) / 80, abs=0.1)


@pytest.mark.parametrize("pair", [("age", DOLLARS), ("region", DOLLARS), (DOLLARS, "region"), ("region", "returned")])
def test_each_pair_of_types_has_a_figure(shop, pair):
    assert drawn(shop.plot(*pair))[0] == "Unadjusted"


def test_an_effect_has_a_forest_plot_and_its_overlap(shop):
    effect = shop.effect("voucher", DOLLARS, by="region")
    figure = effect.plot()
    assert drawn(figure)[1].startswith("Overlap") and len(figure.axes[0].get_yticklabels()) == 4
    assert tuple(figure.axes[0].lines[0].get_xdata()) == effect.interval
    assert sum(effect.overlap.treated) + sum(effect.overlap.reference) == 3000
    assert len(drawn(shop.effect("age", DOLLARS).plot())) == 1
    assert len(drawn(shop.effect(DOLLARS, "age").plot())) == 1


def test_a_series_shows_its_traces_lags_and_response():
    figure = ce.discover(market(), time="day", resamples=3).plot("price", "sales")
    response = "Response to one more unit of price at one step"
    assert drawn(figure) == ["price over time", "sales over time", "Probability of each lag", response]
    assert figure.axes[3].lines[0].get_ydata()[2] == pytest.approx(-0.5, abs=0.15)


def test_bad_pairs_are_refused(shop):
    for pair, message in ((("age", "age"), "twice"), (("age", "agee"), "'agee'")):
        with pytest.raises(ce.InputError, match=message):
            shop.plot(*pair)


def test_the_findings_say_how_much_and_for_which_level(shop, tmp_path):
    shop.save(tmp_path / "run")
    text = re.sub(r"<[^>]+>", "", (tmp_path / "run/findings.html").read_text())
    assert re.search(r"Changing voucher from no to yes raises “cost in .*” by (1\.9|2\.0)\d* \(plausibly", text)
    assert re.search(r"from north to .* lowers the probability that returned is yes by [34]\d[.\d]* percentage", text)
    assert "We were told: tier 1" in text and "on 6 subsamples" in text and "Chickering" in text
    picture = Image.open(tmp_path / "run/graph.png")
    width = int(re.search(r'width="(\d+)"', (tmp_path / "run/graph.svg").read_text())[1])
    assert picture.width == 2 * width and len(picture.getcolors(1 << 20)) > 50


def test_the_png_shows_the_names_whatever_characters_they_have(chain, tmp_path):
    pictures = []
    for names in (["a\x01", "b\uffff", "<c>&", "d"], ["a\x01", "b\uffff", "<c>&", "e"]):
        ce.discover(chain.set_axis(names, axis=1), resamples=1).save(tmp_path / "run")
        pictures.append(Image.open(tmp_path / "run/graph.png").convert("L"))
    assert pictures[0].size == pictures[1].size and pictures[0].tobytes() != pictures[1].tobytes()


def test_a_report_holds_no_row(tmp_path):
    frame = plant(0).round(2)
    frame.loc[7, ["heat", "pressure"]] = [27.123, 6.789]
    frame.loc[:2, "line"] = "Mrs Rare's"
    ce.discover(frame, resamples=3).save(tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text()
    stored = json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', page)[1])["evidence"]
    assert stored["charts"] and all(len(chart["xs"]) <= 12 for pair in stored["charts"].values() for chart in pair)
    for file in ("report.html", "findings.html", "mechanisms.json"):
        assert not re.search(r"27\.12|6\.789|Rare", (tmp_path / "run" / file).read_text())


def test_a_stored_picture_does_not_name_the_many_values_of_a_column(tmp_path):
    patient = np.arange(600) % 12
    frame = pd.DataFrame(
        {"patient": [f"Patient {k}" for k in patient], "pulse": patient + np.random.default_rng(0).normal(size=600)}
    )
    result = ce.discover(frame, resamples=3)
    result.save(tmp_path / "run")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "run").iterdir())
    assert len(result.edges) == 1 and b"value 3" in stored and b"Patient 3" not in stored


def test_names_too_long_to_wrap_show_where_they_differ():
    around = "Thinking of the last twelve months, and of all that you have told us, "
    names = [f"{around}how is the {what} of your home? {around}" for what in ("size", "cost", "age")]
    labels = labels_of([*names, "income"])
    assert all(what in label and len(label) < 130 for what, label in zip(("size", "cost", "age", "income"), labels))


def test_numbers_are_written_out():
    assert [number(2460.0), number(-123456.7, "+"), number(0.0000123), number(0.5, "+")] == [
        "2,460",
        "-123,457",
        "0.0000123",
        "+0.5",
    ]


def test_a_contest_against_an_overwhelming_edge_is_contradicted_until_it_is_withdrawn(shop):
    assert shop.verdict == "no objection"
    assert shop.contest(separate=[("age", DOLLARS)]).verdict != "no objection"
    pair = [("age", DOLLARS)]
    contested = shop.contest(knowledge=ce.Knowledge(forbidden_adjacencies=pair, no_hidden_causes=pair))
    assert contested.verdict == "contradicted" and "A rule removed the link" in str(contested.record["verdict_reasons"])
    assert contested.contest(forbid=[("region", "voucher")]).verdict == "contradicted"
    withdrawn = contested.contest(knowledge=shop.knowledge, replace_knowledge=True)
    assert withdrawn.verdict == "no objection" and withdrawn.pairs.equals(shop.pairs)
    assert shop.contest(separate=[("age", "returned")]).verdict == "no objection"
