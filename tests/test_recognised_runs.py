"""What a run does with the design that it recognised."""

import json
import shlex
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_recognition import SEEDS, ratings, real, related, walks

import causal_ensemble as ce
from causal_ensemble.data.knowledge.editing import without
from causal_ensemble.pages.report.summary import result_text

FAULTS = Path(__file__).with_name("faults")


@cache
def run(name):
    return ce.discover(FAULTS / name, resamples=12)


def links(result, least=0.5):
    edges = result.edges.query("p_adjacent > @least and source != target")
    return {frozenset(pair) for pair in zip(edges.source, edges.target)}


def with_a_total(seed=0):
    rng = np.random.default_rng(seed)
    paid = rng.integers(2, size=600)
    likes, shares = (rng.poisson(mean + gain * paid) for mean, gain in ((20, 6), (10, 3)))
    reach = (likes + rng.uniform(-3, 3, 600)).round(2)
    return pd.DataFrame({"paid": paid, "likes": likes, "shares": shares, "total": likes + shares, "reach": reach})


@pytest.fixture(scope="module")
def totalled():
    return ce.discover(with_a_total(), randomised="paid", resamples=6)


@pytest.fixture(scope="module")
def bfi():
    return ce.discover(real("psych", "bfi"), resamples=12)


def test_a_plain_table_has_an_empty_design(small_run):
    assert small_run.design.empty and list(small_run.design) == ["kind", "columns", "evidence", "undo"]


@pytest.mark.parametrize("seed", SEEDS)
def test_dated_random_walks_have_no_sure_edge(seed):
    frame = walks(seed).assign(date=pd.date_range("2020-01-01", periods=300))
    assert not links(ce.discover(frame, resamples=6), 0.9)
    assert links(ce.discover(frame, design="none", resamples=6), 0.9)


@pytest.mark.parametrize("seed", SEEDS)
def test_repeated_measures_of_unrelated_traits_have_no_sure_edge(seed):
    rng = np.random.default_rng(seed)
    person = rng.permutation(np.repeat(np.arange(40), 25))
    frame = pd.DataFrame(rng.normal(size=(40, 5))[person] + 0.3 * rng.normal(size=(1000, 5)), columns=list("abcde"))
    result = ce.discover(frame.assign(patient=person), resamples=6)
    assert list(result.design.kind) == ["unit"] and not links(result, 0.9)
    assert links(ce.discover(frame, resamples=6), 0.9)


def test_shares_have_no_edges_from_their_sum():
    assert links(run("shares.csv")) == {frozenset(("diet", "taxon1"))}
    assert run("shares.csv").effect("diet", "taxon1").estimate == pytest.approx(12, abs=1)


def test_a_cutoff_and_a_policy_have_their_known_causes_and_keep_their_effect():
    assert set(run("cutoff.csv").graph.edges) == {("score", "grant"), ("score", "result"), ("grant", "result")}
    causes = [("pilot_area", "treated"), ("post", "treated")]
    assert set(run("two-by-two.csv").graph.edges) == {
        *causes,
        ("pilot_area", "wage"),
        ("post", "wage"),
        ("treated", "wage"),
    }


def test_repeated_cross_sections():
    result = run("cross-sections.csv")
    assert list(result.design.kind) == ["unit", "time", "adoption"]
    low, high = result.effect("law", "wage").interval
    assert ("law", "wage") in result.graph.edges and low < 1 < high


def test_nothing_causes_an_earlier_wave():
    assert set(run("wide-years.csv").graph.edges) == {(str(year), str(year + 1)) for year in range(2008, 2017)}


def test_a_follow_up_time_is_never_adjusted_for_and_gives_no_edge():
    effect = run("follow-up.csv").effect("rx", "status")
    assert "time" not in effect.adjustment and effect.interval[0] < -0.12 < effect.interval[1] < 0
    assert run("censored-unequal.csv").graph.edges == [("age", "died")]
    assert run("censored-unequal.csv").effect("drug", "died").estimate == pytest.approx(0, abs=0.04)


def test_five_scales_and_nothing_causes_age_or_gender(bfi):
    assert bfi.variables == ("A", "C", "E", "N", "O", "age", "education", "gender")
    assert not set(bfi.edges.target) & {"age", "gender"}
    assert "alpha 0.76" in bfi.design.evidence[2] and "E1, E2 reversed" in bfi.design.evidence[2]
    assert bfi.effect("gender", "N").estimate == pytest.approx(0.33, abs=0.03)


def test_the_design_does_not_make_other_directions_certain(bfi):
    assert not bfi.decision.implied.any()


def test_a_question_may_name_an_item(bfi, tmp_path):
    frame = real("psych", "bfi")
    bfi.save(tmp_path / "run")
    effect = ce.load_run(tmp_path / "run").effect("gender", "N5", data=frame)
    assert effect.outcome == "N5"
    assert effect.estimate == pytest.approx(frame.groupby("gender").N5.mean().diff().iloc[1], abs=0.06)
    assert bfi.explain("gender", "N5").b == "N" and bfi.plot("gender", "N5").axes
    assert "gender" in set(bfi.drivers("N5").variable)
    assert ("gender", "N") not in bfi.contest(separate=[("gender", "N5")]).graph.edges
    with pytest.raises(ce.InputError, match="--without scale=N1"):
        bfi.effect("N1", "N2")


def test_a_question_may_name_a_dummy_or_a_recoding():
    frame = with_a_total().drop(columns="total").assign(arm=lambda table: np.where(table.paid, "ad", "none"))
    result = ce.discover(frame, resamples=6)
    assert result.effect("paid", "likes").estimate == pytest.approx(6, abs=1)
    assert abs(result.effect("arm", "likes").estimate) == pytest.approx(
        result.effect("paid", "likes").estimate, abs=0.2
    )
    rng = np.random.default_rng(0)
    dummies = pd.get_dummies(rng.choice(list("nsw"), 600), prefix="side", dtype=int)
    result = ce.discover(
        dummies.assign(y=2 * dummies.side_s + rng.uniform(-1, 1, 600)), exogenous="side_s", resamples=3
    )
    assert result.effect("side_s", "y").estimate == pytest.approx(2, abs=0.15)


def test_a_table_that_is_one_scale_keeps_its_items():
    rng = np.random.default_rng(0)
    result = ce.discover(ratings(rng, rng.normal(size=300), "calm"), resamples=3)
    assert set(result.graph.edges) == {("calm", f"calm{k}") for k in range(1, 6)}


def test_a_total_is_the_effect_of_its_parts_and_does_not_disturb_the_rest(totalled):
    rest = ce.discover(with_a_total().drop(columns="total"), randomised="paid", resamples=6)
    assert links(totalled) == links(rest) | {frozenset((part, "total")) for part in ("likes", "shares")}
    effect = totalled.effect("paid", "total")
    assert effect.estimate == pytest.approx(9, abs=1) and not {"likes", "shares"} & set(effect.adjustment)
    assert totalled.effect("likes", "total").estimate == pytest.approx(1, abs=0.1)
    assert list(totalled.drivers("total").query("role == 'direct cause'").variable) == ["likes", "shares", "paid"]
    assert "likes" not in " ".join(axes.get_title() for axes in totalled.plot("paid", "total").axes)


def test_a_total_in_a_series_is_detrended_with_its_parts():
    frame = walks(0).assign(day=range(300))
    frame["b"] = 2 * frame.a.shift(fill_value=0) + frame.b.diff().fillna(0)
    frame["c"] = frame.c.diff().fillna(0) + frame.day / 10
    result = ce.discover(frame.assign(total=frame.b + frame.c), resamples=6)
    assert {("b", "total"), ("c", "total")} <= set(result.graph.edges) and "total[t-1]" not in result.variables
    assert result.effect("a", "total").estimate == pytest.approx(2, abs=0.3)
    low, high = result.effect("d", "total").interval
    assert low <= 0 <= high


def test_it_is_said_first_and_drawn_as_known(totalled, tmp_path):
    assert result_text(totalled).startswith("Recognised in the table\n  formula: total is likes + shares")
    assert "known" in result_text(totalled).split("likes -> total")[1].splitlines()[0]
    totalled.save(tmp_path / "run")
    for page in ("report.html", "findings.html"):
        text = (tmp_path / "run" / page).read_text()
        assert text.index("total is likes + shares") < text.index('id="verdict"')
        assert ("--without formula=total" in text) == (page == "report.html")
    assert ce.load_run(tmp_path / "run").design.equals(totalled.design)


def test_names_stay_text_in_the_page_and_in_the_command(cli, tmp_path):
    name = "<b>all's $(x)</b>"
    with_a_total().rename(columns={"total": name}).round().to_csv(tmp_path / "data.csv", index=False)
    common = ("discover", tmp_path / "data.csv", "--no-server", "--resamples", 2, "--out")
    assert cli(*common, tmp_path / "run")[0] == 0
    assert name not in (tmp_path / "run" / "findings.html").read_text()
    (undo,) = ce.load_run(tmp_path / "run").design.undo
    assert cli(*common, tmp_path / "undone", *shlex.split(undo))[0] == 0
    assert ce.load_run(tmp_path / "undone").design.empty


@pytest.mark.parametrize("name", ["shares.csv", "cutoff.csv", "two-by-two.csv", "wide-years.csv", "follow-up.csv"])
def test_each_finding_has_the_option_that_undoes_it(name):
    ((kind, undo),) = run(name).design[["kind", "undo"]].values
    assert kind not in set(ce.discover(FAULTS / name, without=shlex.split(undo)[1], resamples=1).design.kind)


def test_a_rule_of_the_design_can_be_withdrawn_and_stays_so(totalled):
    fewer = totalled.contest(
        knowledge=without(totalled.knowledge, "likes -> total is required"), replace_knowledge=True
    )
    forbidden = totalled.contest(forbid=[("likes", "total")])
    for result in (fewer, forbidden, fewer.contest(threshold=0.6)):
        assert ("likes", "total") not in result.graph.edges and ("shares", "total") in result.graph.edges
        assert "your rules have changed" in result.design.evidence[0]


def test_what_the_user_states_wins():
    waves = related(0).set_axis(["2001", "2002", "2003"], axis=1)
    backwards = ce.Knowledge([["2003"], ["2002"]])
    for result in (
        ce.discover(waves, knowledge=backwards, resamples=3),
        ce.discover(waves, resamples=3).contest(knowledge=backwards),
    ):
        # Under the user's order, only an edge of their own can explain why 2001 and 2003 are associated.
        assert set(result.graph.edges) - {("2001", "2003")} == {("2001", "2002"), ("2003", "2002")}
    assert ("wage", "post") in run("two-by-two.csv").contest(
        require=[("wage", "post")], forbid=[("treated", "wage")]
    ).graph.edges
    assert "grant" not in set(ce.discover(FAULTS / "cutoff.csv", randomised="grant", resamples=2).edges.target)
    required = ce.Knowledge(required=[("customer_id", "a")])
    frame = pd.read_csv(FAULTS / "repeated-customers.csv").assign(
        customer_id=lambda table: table.customer_id.factorize()[0] % 8
    )
    assert ("customer_id", "a") in ce.discover(frame, knowledge=required, resamples=2).graph.edges


def test_declared_scales_and_survival(cli, tmp_path):
    frame = pd.read_csv(FAULTS / "follow-up.csv").rename(columns={"time": "u", "status": "v"})
    frame.to_csv(tmp_path / "data.csv", index=False)
    options = ("--survival", "u", "v", "--scale", "frailty=age,nodes", "--design", "none", "--resamples", 2)
    assert cli("discover", tmp_path / "data.csv", "--no-server", "--out", tmp_path / "run", *options)[0] == 0
    result = ce.load_run(tmp_path / "run")
    assert result.design[["kind", "columns"]].values.tolist() == [["survival", ["u", "v"]], ["scale", ["age", "nodes"]]]
    assert result.variables == ("frailty", "rx", "sex", "u", "v") and "u" not in result.effect("rx", "v").adjustment


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"survival": ["time"]}, "two different columns"),
        ({"survival": ["status", "time"]}, "event flag 'time', which comes second"),
        ({"survival": ["tme", "status"]}, "tme"),
        ({"scales": {"age": ["sex", "nodes"]}}, "already named 'age'"),
        ({"scales": {"s": ["rx", "nodes"]}}, "no known order"),
        ({"scales": {"s": ["age"]}}, "at least 2"),
        ({"without": "survive"}, "survival"),
        ({"without": "survival=tme"}, "tme"),
    ],
)
def test_a_mistaken_option_is_named(options, message):
    with pytest.raises(ce.InputError, match=message):
        ce.discover(FAULTS / "follow-up.csv", **options)


def test_an_identifier_is_never_a_cause():
    frame = related(0).sort_values("c").assign(patient=np.arange(400) * 7 + 1000)
    result = ce.discover(frame, resamples=2)
    assert result.set_aside == {"patient": "it is an identifier"} and result.design.empty


def test_rows_without_their_unit_are_left_out_and_unusable_units_give_a_warning():
    frame = pd.read_csv(FAULTS / "repeated-customers.csv")
    result = ce.discover(frame.assign(customer_id=frame.customer_id.mask(frame.index < 5)), resamples=2)
    assert list(result.design.kind) == ["unit"] and "rows that have no 'customer_id' are left out: 5" in result.notices
    two_columns = ce.discover(pd.read_csv(FAULTS / "treated-sites.csv").iloc[:, [0, -1]], resamples=2)
    assert two_columns.design.empty and any("--context site fails" in notice for notice in two_columns.notices)


def test_doubts_about_the_design_are_the_first_questions():
    result = ce.discover(related(0).set_axis(["exam1", "exam2", "z"], axis=1), resamples=2)
    assert "--without waves=exam1" in result.questions().text[0] and len(result.questions(1)) == 1


def test_aggregate_and_changes_keep_the_design(tmp_path):
    with_a_total().to_csv(tmp_path / "data.csv", index=False)
    result = ce.discover(tmp_path / "data.csv", resamples=4)
    result.save(tmp_path / "run")
    for again in (ce.aggregate(tmp_path / "run", data=tmp_path / "data.csv"), result.contest(refit=True)):
        assert again.design.equals(result.design) and again.graph.edges == result.graph.edges
    new = with_a_total(1)
    assert not result.changes(new).changed.any()
    assert set(result.changes(new.assign(total=new.total + new.reach)).query("changed").variable) == {"total"}


def test_a_history_keeps_its_design_and_says_when_it_no_longer_fits(cli, tmp_path):
    frames = with_a_total(0), with_a_total(1), with_a_total(2).assign(total=np.random.default_rng(0).normal(size=600))
    for frame in frames:
        frame.to_csv(tmp_path / "data.csv", index=False)
        options = ("--out", tmp_path / "history", "--keep-history", "--no-server", "--resamples", 2)
        assert cli("discover", tmp_path / "data.csv", *options)[0] == 0
    records = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("history/*/run.json"))]
    assert records[0]["structure"] == records[2]["structure"] and records[2]["drift"]
    assert [any("no longer show" in notice for notice in record["notices"]) for record in records] == [
        False,
        False,
        True,
    ]


def test_an_audit_takes_the_columns_of_its_graph_as_they_are():
    rng = np.random.default_rng(0)
    frame = ratings(rng, rng.normal(size=300), "calm").assign(z=rng.normal(size=300))
    assert ce.audit([("calm1", "calm2")], frame, resamples=2).graph.edges == [("calm1", "calm2")]


@pytest.mark.parametrize("seed", SEEDS)
def test_codes_with_many_levels_are_no_units_and_show_their_links(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(40, size=(8, 1000))
    for child in range(1, 6):  # the last two columns are unrelated
        codes[child] = np.where(rng.random(1000) < 0.5, codes[child - 1], codes[child])
    result = ce.discover(pd.DataFrame(codes.T).map("k{}".format).add_prefix("c"), resamples=6)
    assert result.design.empty and links(result) == {frozenset((f"c{k}", f"c{k + 1}")) for k in range(5)}


def test_an_equation_that_can_be_read_either_way_is_asked_about_and_solved_as_the_user_says():
    frame = related(0).assign(z=lambda table: table.a + table.c)
    result = ce.discover(frame, resamples=2)
    assert result.design.evidence[0].startswith("z is a + c") and "Was `z` computed" in result.questions().text[0]
    assert any("Was z computed" in warning for warning in result.effect("z", "a").warnings)
    told = ce.discover(frame, knowledge=ce.Knowledge([["z", "c"], ["a"]]), resamples=2)
    assert told.design.evidence[0].startswith("a is z - c") and not told.set_aside


def test_undoing_an_exact_formula_costs_no_measured_column():
    frame = related(0).assign(a_change=lambda table: table.c - table.b)
    assert list(ce.discover(frame, without="formula=a_change", resamples=1).set_aside) == ["a_change"]


def test_equal_replicates_of_an_experiment_are_kept():
    assert ce.discover(real("MASS", "cabbages"), resamples=1).table.rows == 60


def test_months_run_forwards_in_a_series_of_years():
    months = np.random.default_rng(0).normal(size=(200, 4)).cumsum(axis=0).cumsum(axis=1)
    result = ce.discover(
        pd.DataFrame(months, columns=["Jan", "Feb", "Mar", "Apr"]).assign(year=range(1800, 2000)), resamples=4
    )
    assert {("Jan", "Feb"), ("Feb", "Mar"), ("Mar", "Apr")} <= set(result.graph.edges)
    assert result.constraints.allowed[result.places["Apr[t-1]"], result.places["Jan"]]


def test_a_trial_with_visits_and_patients_within_centres_can_be_saved(tmp_path):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(80), 5)
    arm = rng.integers(2, size=80)[patient]
    frame = related(0).assign(patient=patient, centre=patient % 4 + 1, visit=np.tile(range(5), 80), arm=arm)
    result = ce.discover(frame.assign(a=frame.a + 2 * arm), resamples=4)
    assert list(result.design.kind) == ["unit", "site", "time"] and frozenset(("arm", "a")) in links(result)
    result.save(tmp_path / "run")


def yearly_samples(persistence):
    """Each year has more rows than the last, numbered from 1."""
    rng = np.random.default_rng(0)
    ids = np.concatenate([np.arange(1, size) for size in range(80, 200, 15)])
    schooling = persistence * rng.normal(size=200)[ids] + rng.normal(size=len(ids))
    columns = {
        "schooling": schooling,
        "income": schooling + rng.normal(size=len(ids)),
        "hours": rng.normal(size=len(ids)),
    }
    return pd.DataFrame({"id": ids, "year": 2000 + np.cumsum(ids == 1), **columns})


def test_respondents_that_are_numbered_anew_each_year_are_no_panel_unless_they_stay_alike(tmp_path):
    for persistence in (0, 2):
        yearly_samples(persistence).to_csv(tmp_path / f"{persistence}.csv", index=False)
    survey, panel = (ce.discover(tmp_path / f"{persistence}.csv", resamples=3) for persistence in (0, 2))
    assert "unit" not in set(survey.design.kind) and "id" in survey.set_aside and not survey.run.design.past
    assert "unit" in set(panel.design.kind)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_column_that_no_row_with_all_its_lags_has_is_named_and_gets_no_cause(tmp_path):
    frame = yearly_samples(2)
    rng = np.random.default_rng(1)
    frame["smokes"] = pd.Series(rng.choice(["yes", "no"], len(frame))).where(frame.year <= 2002)
    frame["height"] = frame.hours.sample(frac=1, random_state=0).set_axis(frame.index).where(frame.year <= 2002)
    result = ce.discover(frame, group="id", time="year", lags=2, resamples=3)
    result.save(tmp_path / "run")
    assert any("no causes can be found for 'height', 'smokes'" in notice.message for notice in result.run.notices)
    assert not [edge for edge in result.edge_list if edge.target == "smokes"]


def test_a_long_lag_is_not_chosen_at_the_cost_of_a_column_that_was_only_measured_early():
    rng = np.random.default_rng(0)
    visits = np.tile(np.arange(16), 150)
    dose, salt, noise, error = rng.normal(size=(4, len(visits)))
    columns = {"dose": dose, "response": np.roll(dose, 4) + noise, "salt": salt, "pressure": salt + error}
    frame = pd.DataFrame({"id": np.repeat(np.arange(150), 16), "visit": visits, **columns})
    early = frame.assign(pressure=frame.pressure.where(visits < 4))
    whole, partial = (ce.discover(table, group="id", time="visit", resamples=3) for table in (frame, early))
    assert ("dose[t-4]", "response") in {(edge.source, edge.target) for edge in whole.edge_list}
    assert frozenset(("salt", "pressure")) in links(partial)
    assert not [edge for edge in partial.edge_list if edge.source.startswith("pressure[")]
    assert not [notice for notice in partial.run.notices if "structural break" in notice.message]
