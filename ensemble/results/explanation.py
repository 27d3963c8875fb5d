"""Why an edge is there or not."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import InputError, require_known
from ..samples.views import ALL_VIEWS, GIVEN
from ..text import aligned, printable
from ..votes.competence import Competence
from ..votes.evidence import PAIR_DEPENDENCE, PAIR_FCI_HIDDEN
from ..votes.states import FORWARD, HIDDEN, MIRRORED, NONE, State, pair_places, pair_states
from ..votes.votes import Votes
from ..voting.hidden import PROBABLE
from ..voting.phases import counted_shares, expert_shares
from ..voting.rules import bayes_ballot
from .findings import Findings

ABOUT_PRIOR = {
    "prior (table)": "The prior is what the table's own statistics say of this pair, before any vote is counted.",
    "prior": "The prior is how common edges are in this run, before the votes on this pair are counted.",
}
_DEPENDENT = 0.45  # on the scale of that statistic, a multiple correlation of 0.15
_WORTH_SAYING = 0.1


@dataclass(frozen=True)
class Voice:
    """The prior, an expert or a search, in all its views together. Log-odds are None under rules that have none."""

    name: str
    shares: tuple[float, ...]  # for a -> b, for b -> a, and for no edge
    edge_log_odds: float | None
    direction_log_odds: float | None  # of a -> b against b -> a


@dataclass(frozen=True)
class Explanation:
    """Before knowledge is applied, the voices' log-odds add up to the posterior's."""

    a: str
    b: str
    probabilities: tuple[float, ...]
    verdict: str
    rules: list[str]
    voices: list[Voice]
    views: dict[str, tuple[float, ...]] = field(default_factory=dict)  # the experts' mean shares in each view
    p_hidden: float = 0.0  # a part of the probability of no edge
    signs_of_hidden: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return _as_text(self)


def _as_text(explanation: Explanation) -> str:
    a, b, voices = explanation.a, explanation.b, explanation.voices
    header = ["", f"{a} -> {b}", f"{b} -> {a}", "no edge"]
    rows = [[voice.name, *(f"{share:.2f}" for share in voice.shares)] for voice in voices]
    rows.append(["posterior", *(f"{p:.3f}" for p in explanation.probabilities)])
    if voices[0].edge_log_odds is not None:
        header += ["log-odds: edge", "log-odds: direction"]
        odds = [(voice.edge_log_odds or 0.0, voice.direction_log_odds or 0.0) for voice in voices]
        for row, own in zip(rows, [*odds, tuple(map(sum, zip(*odds)))]):
            row += [f"{value:+.2f}" for value in own]
    rules = [f"Knowledge: {rule}" for rule in explanation.rules] or ["No rule of knowledge names this pair."]
    legend = f"Experts' rows are shares of their votes. Direction is {a} -> {b} against {b} -> {a}, before knowledge."
    legend += f"\n{ABOUT_PRIOR[voices[0].name]}"
    signs = "".join(f" {sign}" for sign in explanation.signs_of_hidden)
    hidden = f"Of 'no edge', {explanation.p_hidden:.3f} is for a hidden cause of both.{signs}"
    lines = [explanation.verdict, *rules, "", aligned(header, rows), "", hidden, legend]
    if len(explanation.views) > 1:
        seen = ", ".join(f"{view} {1 - shares[NONE]:.0%}" for view, shares in explanation.views.items())
        lines.append(f"Fits with an edge, in each view of the table: {seen}.")
    return printable("\n".join(lines))


def _verdict(result: Findings, i: int, j: int) -> str:
    decision, options = result.decision, result.options
    presence = decision.probability[i, j] + decision.probability[j, i]
    for source, target in ((i, j), (j, i)):
        edge = f"{result.variables[source]} -> {result.variables[target]}"
        if decision.dropped[source, target]:
            return f"{edge} won its vote, but was pruned as the least probable edge of a cycle."
        if result.constraints.required[source, target]:
            return f"{edge} is in the DAG because knowledge requires it."
        if decision.implied[source, target]:
            return f"{edge} is in the DAG. Its direction follows from knowledge about other edges."
        if decision.unresolved[source, target]:
            return f"{edge} is in the DAG, but its direction is unresolved: it was chosen to fit the other edges."
        if decision.dag[source, target]:
            return f"{edge} is in the DAG, and was not pruned."
    if all(result.run.design.is_given(result.variables[end]) for end in (i, j)):
        return "There is no edge, because causes are sought for neither a context nor the past."
    allowed, rules = result.constraints.allowed, result.constraints.hidden
    if rules is not None and rules[i, j] > 0:
        return "There is no edge, because knowledge says that the two share a hidden cause."
    if not (allowed[i, j] or allowed[j, i]):
        return "There is no edge, because knowledge forbids both directions."
    if decision.hidden[i, j] > PROBABLE:
        return (
            f"There is no edge: the two probably share a cause that is not in the table ({decision.hidden[i, j]:.2f})."
        )
    bar = f"the threshold of {options.threshold}" if options.fdr is None else f"a false discovery rate of {options.fdr}"
    if allowed[i, j] == allowed[j, i]:
        return f"There is no edge: its probability, {presence:.3f}, is too low for {bar}."
    a, b = (result.variables[end] for end in ((i, j) if allowed[i, j] else (j, i)))
    return f"There is no edge. {a} -> {b} is allowed, but the vote gives it {presence:.3f}, too low for {bar}."


def _signs_of_hidden(result: Findings, place: int) -> list[str]:
    """What the voters that can see a hidden cause said."""
    shares = {name: own[place] for name, own in result.votes.hidden_shares.items()}
    signs = [f"{name} gave it {share:.0%} of its votes." for name, share in shares.items()]
    if (seen := result.evidence.get(GIVEN)) and place in seen.places:
        statistics, mixed = (own[np.searchsorted(seen.places, place)] for own in (seen.pairs, seen.mixed))
        if mixed[HIDDEN] >= _WORTH_SAYING:
            signs.append(f"Of the linear graphs that fit the table, {mixed[HIDDEN]:.0%} have one.")
        if share := statistics[0, PAIR_FCI_HIDDEN]:
            signs.append("Independences point to one (FCI)." if share == 1 else "Independences allow one (FCI).")
        if statistics[:, PAIR_DEPENDENCE].min() > _DEPENDENT:
            signs.append("An edge either way leaves the residuals dependent.")
    return signs


def _searches(competence: Competence) -> dict[str, np.ndarray]:
    """The shares of each of the table's own searches, averaged over its views."""
    if not (worth := competence.worth):
        return {}
    names = worth.names[len(worth.of_experts) :]
    return {name: worth.searches[names == name].mean(axis=0)[worth.column] for name in dict.fromkeys(names.tolist())}


def _views(votes: Votes, places: np.ndarray) -> dict[str, np.ndarray]:
    shares = {view: [own[places] for (_, seen), own in votes.by_view.items() if seen == view] for view in ALL_VIEWS}
    return {view: np.mean(own, axis=0) for view, own in shares.items() if own}


def explain_pairs(result: Findings, pairs: list[tuple[int, int]]) -> list[Explanation]:
    options, competence, size = result.options, result.competence, len(result.variables)
    first, second = np.array(pairs, int).reshape(-1, 2).T
    places = pair_places(first, second, size)
    outcomes = pair_states(result.decision.probability)[places]
    competence = competence.at(places)
    ballot = bayes_ballot(counted_shares(result.votes, competence, options)[:, places], competence)
    has_odds = options.rule == "bayes" and not options.across_profiles
    has_prior = result.evidence if competence.worth else result.anchor and options.estimator == "anchored"
    searches = _searches(competence) if options.rule == "bayes" else {}
    names = ["prior (table)" if has_prior else "prior", *result.votes.experts, *searches]
    rows = np.array(
        [competence.prior, *expert_shares(result.votes, options.within_experts)[:, places], *searches.values()]
    )
    views = _views(result.votes, places)
    explanations = []
    for k, (i, j) in enumerate(pairs):
        a, b = result.variables[i], result.variables[j]
        order, sign = (list(State), 1) if i < j else (MIRRORED, -1)
        odds = [[None] * len(names)] * 2
        if has_odds:
            odds = [ballot.edge[:, k].tolist(), (sign * ballot.direction[:, k]).tolist()]
        voices = list(map(Voice, names, map(tuple, rows[:, k, order].tolist()), *odds))
        known = result.constraints
        is_ruled = not (known.allowed[i, j] and known.allowed[j, i]) or (
            known.hidden is not None and known.hidden[i, j]
        )
        rules = (result.rules_on(a, b) if is_ruled else []) + ["there are no hidden causes"] * options.no_hidden_causes
        states = tuple(outcomes[k, order].tolist())
        seen = {view: tuple(own[k, order].tolist()) for view, own in views.items()}
        hidden = float(result.decision.hidden[i, j]), _signs_of_hidden(result, int(places[k]))
        explanations.append(Explanation(a, b, states, _verdict(result, i, j), rules, voices, seen, *hidden))
    return explanations


def _at_best_lag(result: Findings, causes: list[str], effect: str) -> Explanation:
    pairs = [(result.variables.index(cause), result.variables.index(effect)) for cause in causes]
    found = explain_pairs(result, pairs)
    best = max(found, key=lambda own: own.probabilities[FORWARD])
    lags = ", ".join(f"{result.run.design.origin(own.a)[1]}: {own.probabilities[FORWARD]:.2f}" for own in found)
    return replace(best, verdict=f"{best.verdict} Its probability at each lag is {lags}.")


def explain(result: Findings, a: str, b: str) -> Explanation:
    if aside := [name for name in (a, b) if name in result.set_aside]:
        raise InputError(f"column {aside[0]!r} was set aside: {result.set_aside[aside[0]]}")
    causes, b = result.run.design.moments(a), result.run.design.moments(b)[0]
    require_known("variable", (causes[0], b), result.variables)
    if len(causes) > 1:
        return _at_best_lag(result, [cause for cause in causes if cause != b], b)
    a = causes[0]
    if a == b:
        raise InputError(f"an edge joins two different variables; got {a!r} twice")
    return explain_pairs(result, [(result.variables.index(a), result.variables.index(b))])[0]
