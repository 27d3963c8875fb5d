"""Why an edge is there or not."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError, require_known
from ..text import aligned, printable
from ..votes.competence import Competence
from ..votes.states import MIRRORED, State, pair_places, pair_states
from ..voting.phases import expert_shares
from ..voting.rules import bayes_ballot
from .findings import Findings


@dataclass(frozen=True)
class Voice:
    """The prior or one expert. Log-odds are None under rules that have none."""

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
    return printable("\n".join([explanation.verdict, *rules, "", aligned(header, rows), "", legend]))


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
    if not (result.constraints.allowed[i, j] or result.constraints.allowed[j, i]):
        return "There is no edge, because knowledge forbids both directions."
    bar = f"the threshold of {options.threshold}" if options.fdr is None else f"a false discovery rate of {options.fdr}"
    return f"There is no edge: its probability, {presence:.3f}, is too low for {bar}."


def explain_pairs(result: Findings, pairs: list[tuple[int, int]]) -> list[Explanation]:
    options, competence, size = result.options, result.competence, len(result.variables)
    first, second = np.array(pairs, int).reshape(-1, 2).T
    places = pair_places(first, second, size)
    outcomes = pair_states(result.decision.probability)[places]
    shares = expert_shares(result.votes, options.within_experts)[:, places]
    matrices = competence.matrices if competence.matrices.shape[1] == 1 else competence.matrices[:, places]
    ballot = bayes_ballot(shares, Competence(competence.prior[places], matrices, competence.exponents))
    has_odds = options.rule == "bayes" and not options.across_profiles
    rows = np.concatenate([competence.prior[places][None], shares])
    prior = "prior" if result.anchor is None or options.estimator != "anchored" else "prior (table)"
    explanations = []
    for k, (i, j) in enumerate(pairs):
        a, b = result.variables[i], result.variables[j]
        order, sign = (list(State), 1) if i < j else (MIRRORED, -1)
        voices = [
            Voice(
                name,
                tuple(rows[row, k, order].tolist()),
                float(ballot.edge[row, k]) if has_odds else None,
                float(sign * ballot.direction[row, k]) if has_odds else None,
            )
            for row, name in enumerate([prior, *result.votes.experts])
        ]
        is_ruled = not (result.constraints.allowed[i, j] and result.constraints.allowed[j, i])
        rules = result.knowledge.rules_on(a, b, result.variables) if is_ruled else []
        states = tuple(outcomes[k, order].tolist())
        explanations.append(Explanation(a, b, states, _verdict(result, i, j), rules, voices))
    return explanations


def explain(result: Findings, a: str, b: str) -> Explanation:
    if aside := [name for name in (a, b) if name in result.set_aside]:
        raise InputError(f"column {aside[0]!r} was set aside: {result.set_aside[aside[0]]}")
    require_known("variable", (a, b), result.variables)
    if a == b:
        raise InputError(f"an edge joins two different variables; got {a!r} twice")
    return explain_pairs(result, [(result.variables.index(a), result.variables.index(b))])[0]
