"""Why an edge is there or not."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...data.samples.views import ALL_VIEWS, GIVEN, View
from ...errors import InputError, require_known
from ...text import aligned, in_a_row, percent, printable
from ...vote.anchor.pair_statistics import DEPENDENCE, HIDDEN_BY_FCI
from ...vote.anchor.table_voters import MIXED_GRAPHS
from ...vote.ballot import Row
from ...vote.hidden import PROBABLE
from ...vote.phases import tally_of
from ...vote.states import FORWARD, HIDDEN, MIRRORED, NONE, State, pair_places, pair_states
from ...vote.voters.registry import VOTERS
from ...vote.votes import Votes
from .findings import Findings
from .names import IN_WORDS, NamesRole

ABOUT_PRIOR = {
    "prior (table)": "The prior is predicted from the table's statistics for this pair, before any vote is counted.",
    "prior": "The prior is how common edges are in this run, before the votes on this pair are counted.",
}
_DEPENDENT = 0.45  # on the scale of that statistic, a multiple correlation of 0.15
_LEAST_MENTIONED = 0.1


@dataclass(frozen=True)
class Voice:
    """The prior, an expert or another voter, over all its views. Some voting rules have no log-odds."""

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
    legend = "An expert's row gives the shares of its votes."
    if voices[0].edge_log_odds is not None:
        legend += " Log-odds are weighted by the trust that each row has earned, and are before prior knowledge."
        legend += f" Those of direction compare {a} -> {b} with {b} -> {a}."
        header += ["log-odds: edge", "log-odds: direction"]
        odds = [(voice.edge_log_odds or 0.0, voice.direction_log_odds or 0.0) for voice in voices]
        total = tuple(map(sum, zip(*odds)))
        for row, log_odds in zip(rows, [*odds, total]):
            row += [f"{value:+.2f}" for value in log_odds]
    rules = [f"Knowledge: {rule}" for rule in explanation.rules] or ["No rule of prior knowledge applies to this pair."]
    legend += f"\n{ABOUT_PRIOR[voices[0].name]}"
    legend += "".join(f"\n{voter.about}" for voter in VOTERS if any(voice.name == voter.name for voice in voices))
    signs = "".join(f" {sign}" for sign in explanation.signs_of_hidden)
    hidden = f"'No edge' includes a probability of {explanation.p_hidden:.3f} for a hidden cause of both.{signs}"
    lines = [explanation.verdict, *rules, "", aligned(header, rows), "", hidden, legend]
    if len(explanation.views) > 1:
        by_view = ", ".join(
            f"{1 - shares[NONE]:.0%} on {View.named(view).label}" for view, shares in explanation.views.items()
        )
        lines.append(f"Share of fits with an edge: {by_view}.")
    return printable("\n".join(lines))


def _verdict(result: Findings, i: int, j: int) -> str:
    decision, options = result.decision, result.options
    presence = decision.probability[i, j] + decision.probability[j, i]
    for source, target in ((i, j), (j, i)):
        edge = f"{result.variables[source]} -> {result.variables[target]}"
        chance = f"a probability of {percent(decision.probability[source, target])}"
        if decision.dropped[source, target]:
            return f"{edge} has {chance}, but was pruned because it is the least probable edge of a cycle."
        if result.constraints.required[source, target]:
            return f"{edge} is in the DAG because knowledge requires it."
        if decision.implied[source, target]:
            return f"{edge} is in the DAG, with {chance}. Its direction follows from knowledge about other edges."
        if decision.unresolved[source, target]:
            return (
                f"{edge} is in the DAG, with {chance}, but its direction is unresolved. "
                f"The probability of an edge in either direction is {percent(presence)}."
            )
        if decision.dag[source, target] and options.fdr is None and presence <= options.threshold < 1:
            return f"{edge} is in the DAG, with {chance}, because it is the likeliest lag of a probable link."
        if decision.dag[source, target]:
            return f"{edge} is in the DAG, with {chance}."
    if all(result.run.design.is_given(result.variables[end]) for end in (i, j)):
        return "There is no edge, because contexts and lagged variables are taken as given, and get no causes."
    for name in (result.variables[i], result.variables[j]):
        if terms := result.run.design.terms_of(name):
            return (
                f"There is no edge, because the design gives {name} none of its own. See those of {in_a_row(terms, 6)}."
            )
    allowed, rules = result.constraints.allowed, result.constraints.hidden
    if rules is not None and rules[i, j] > 0:
        return "There is no edge, because knowledge says that the two share a hidden cause."
    if not (allowed[i, j] or allowed[j, i]):
        return "There is no edge, because knowledge forbids both directions."
    if decision.hidden[i, j] > PROBABLE:
        chance = percent(decision.hidden[i, j])
        return f"There is no edge: the two probably share a hidden cause, or unmeasured confounder ({chance})."
    bar = f"the threshold of {options.threshold}" if options.fdr is None else f"a false discovery rate of {options.fdr}"
    if allowed[i, j] == allowed[j, i]:
        return f"There is no edge: its probability, {presence:.3f}, is too low for {bar}."
    a, b = (result.variables[end] for end in ((i, j) if allowed[i, j] else (j, i)))
    return f"There is no edge. {a} -> {b} is allowed, but its probability, {presence:.3f}, is too low for {bar}."


def _role_of_names(result: Findings, i: int, j: int) -> str:
    roles = result.roles_of_names
    return IN_WORDS[roles.get((i, j)) or roles.get((j, i)) or NamesRole.NONE]


def _signs_of_hidden(result: Findings, place: int) -> list[str]:
    """The evidence for a hidden cause, from the voters that can detect one."""
    signs = [
        f"{name} gave a hidden cause {shares[place]:.0%} of its votes."
        for name, shares in result.votes.hidden_shares.items()
    ]
    evidence = result.evidence.get(GIVEN)
    if evidence and place in evidence.places:
        pair = np.searchsorted(evidence.places, place)
        if (share := evidence.table_voters[MIXED_GRAPHS][pair, HIDDEN]) >= _LEAST_MENTIONED:
            signs.append(f"Of the linear graphs that fit the table, {share:.0%} have a hidden cause here.")
        if share := evidence.pairs[HIDDEN_BY_FCI][pair, 0]:
            signs.append(f"FCI's independence tests {'point to' if share == 1 else 'allow'} a hidden cause.")
        if evidence.pairs[DEPENDENCE][pair].min() > _DEPENDENT:
            signs.append("An additive-noise model fits in neither direction.")
    return signs


def _views(votes: Votes, places: np.ndarray) -> dict[str, np.ndarray]:
    """The experts' mean shares in each view that has any."""
    means = {}
    for view in ALL_VIEWS:
        if in_view := [shares[places] for voter, shares in votes.by_view.items() if voter.view == view]:
            means[str(view)] = np.mean(in_view, axis=0)
    return means


def _rules(result: Findings, i: int, j: int) -> list[str]:
    known = result.constraints
    is_ruled = not (known.allowed[i, j] and known.allowed[j, i]) or (known.hidden is not None and known.hidden[i, j])
    is_ruled = is_ruled or (known.beliefs is not None and not np.isnan(known.beliefs[i, j]))
    rules = result.rules_on(result.variables[i], result.variables[j]) if is_ruled else []
    return [*rules, "there are no hidden causes"] if result.options.no_hidden_causes else rules


def _as_asked(states: np.ndarray, is_mirrored: bool) -> tuple[float, ...]:
    """Pairs are stored with the earlier name first, and may be asked about in either order."""
    return tuple((states[MIRRORED] if is_mirrored else states[: len(State)]).tolist())


def _voice(row: Row, pair: int, is_mirrored: bool, has_odds: bool) -> Voice:
    shares = _as_asked(row.shares[pair], is_mirrored)
    if not has_odds:
        return Voice(row.name, shares, None, None)
    direction = float(row.direction[pair])
    return Voice(row.name, shares, float(row.edge[pair]), -direction if is_mirrored else direction)


def explain_pairs(result: Findings, pairs: list[tuple[int, int]]) -> list[Explanation]:
    options = result.options
    first, second = np.array(pairs, int).reshape(-1, 2).T
    places = pair_places(first, second, len(result.variables))
    ballot = result.competence.at(places).ballot(tally_of(result.votes, options.within_experts).at(places))
    # Other rules count the experts alone, and add up no log-odds.
    rows = ballot.rows if options.rule == "bayes" else [ballot.prior, *ballot.experts]
    has_odds = options.rule == "bayes" and not options.across_profiles
    outcomes = pair_states(result.decision.probability)[places]
    views = _views(result.votes, places)
    return [
        Explanation(
            a=result.variables[i],
            b=result.variables[j],
            probabilities=_as_asked(outcomes[pair], i > j),
            verdict=f"{_verdict(result, i, j)} {_role_of_names(result, i, j)}".rstrip(),
            rules=_rules(result, i, j),
            voices=[_voice(row, pair, i > j, has_odds) for row in rows],
            views={view: _as_asked(shares[pair], i > j) for view, shares in views.items()},
            p_hidden=float(result.decision.hidden[i, j]),
            signs_of_hidden=_signs_of_hidden(result, int(places[pair])),
        )
        for pair, (i, j) in enumerate(pairs)
    ]


def _at_best_lag(result: Findings, causes: list[str], effect: str) -> Explanation:
    pairs = [(result.places[cause], result.places[effect]) for cause in causes]
    found = explain_pairs(result, pairs)
    best = max(found, key=lambda at_lag: at_lag.probabilities[FORWARD])
    lags = ", ".join(
        f"{at_lag.probabilities[FORWARD]:.2f} at lag {result.run.design.origin(at_lag.a)[1]}" for at_lag in found
    )
    overall = result.link_probabilities[pairs[0]]
    return replace(best, verdict=f"{best.verdict} The link's probability is {overall:.2f} over all lags ({lags}).")


def explain(result: Findings, a: str, b: str) -> Explanation:
    whole_of = result.run.design.whole_of
    if a != b and whole_of(a) == whole_of(b):
        raise InputError(f"{a!r} and {b!r} are both part of the one variable {whole_of(a)!r}, so no edge joins them")
    a, b = whole_of(a), whole_of(b)
    if aside := [name for name in (a, b) if name in result.set_aside]:
        raise InputError(f"column {aside[0]!r} was set aside: {result.set_aside[aside[0]]}")
    causes = result.run.design.moments(a)
    b = result.run.design.moments(b)[0]
    require_known("variable", (causes[0], b), result.variables)
    if len(causes) > 1:
        return _at_best_lag(result, [cause for cause in causes if cause != b], b)
    a = causes[0]
    if a == b:
        raise InputError(f"an edge joins two different variables; got {a!r} twice")
    return explain_pairs(result, [(result.places[a], result.places[b])])[0]
