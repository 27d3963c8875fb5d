"""A paragraph on how a run was made, for a paper or a colleague."""

from ...data.series.detrending import detrending_in_words
from ...runs.results.findings import Findings
from ...text import in_a_row
from ...vote.voters.names import Names

_REFERENCES = {
    "pc": "Spirtes, Glymour and Scheines (2000). Causation, Prediction, and Search. MIT Press.",
    "ges": "Chickering (2002). Optimal structure identification with greedy search. JMLR 3.",
    "boss": (
        "Andrews, Ramsey, Sanchez-Romero, Camchong and Kummerfeld (2023). Fast scalable and accurate discovery of DAGs "
        "using the best order score search and grow-shrink trees. NeurIPS."
    ),
    "anm": "Hoyer, Janzing, Mooij, Peters and Schölkopf (2008). Nonlinear causal discovery with additive noise models.",
    "lingam": (
        "Shimizu, Hoyer, Hyvärinen and Kerminen (2006). A linear non-Gaussian acyclic model for causal discovery. "
        "JMLR 7."
    ),
}
_ON_VOTING = "Vo, Li and Gong. Causal discovery in the wild: a voting-theoretic ensemble approach."
_ON_RESAMPLING = (
    "Friedman, Goldszmidt and Wyner (1999). Data analysis with Bayesian networks: a bootstrap approach. UAI."
)
_RESAMPLES = {
    "subsample": "subsamples of 70% of the rows",
    "bootstrap": "bootstrap samples",
    "partition": "disjoint parts of the rows",
    "block": "block bootstrap samples",
}
_ESTIMATORS = {
    "learned": "by a model trained on simulated and real tables",
    "anchored": "by comparison with a score-based search of the data",
    "ot": "from their agreement, by optimal transport",
}


def _design(found: Findings) -> list[str]:
    settings, plan = found.run.settings, found.run.series
    design = found.run.design_options
    sentences = []
    if recognised := [finding.kind for finding in found.run.structure.used if not finding.declared_by]:
        sentences.append(
            f"These parts of the design were recognised from the table: {in_a_row(sorted(set(recognised)))}."
        )
    if design.group:
        sentences.append(f"Rows with the same {design.group} were treated as one unit.")
    if design.context:
        sentences.append(f"{in_a_row(design.context)} entered as context, assumed to have no causes.")
    if weights := design.weights or design.survey_weights:
        sentences.append(f"Rows were weighted by {weights}.")
    if lags := found.run.design.lags:
        step = f"steps of {plan.pace.in_words()} and " if plan and plan.pace.in_words() != "1 step" else ""
        sentences.append(
            f"The rows were treated as a time series, with {step}lags of up to {max(map(max, lags.values()))}."
        )
    if plan and (done := detrending_in_words(plan.detrending, is_panel=bool(design.group))):
        sentences.append(f"To detrend it, we {', and '.join(done)}.")
    if plan and plan.untimed:
        sentences.append(f"The edges of {in_a_row(list(plan.untimed))} were tested without lags or detrending.")
    if settings.get("transform") in ("log", "rank"):
        sentences.append(f"Numeric variables were put on the {settings['transform']} scale.")
    return sentences


def methods_text(found: Findings) -> str:
    run, options, votes = found.run, found.options, found.votes
    size = len(found.variables) - len(run.design.past)
    rows = f"{run.data.rows:,} rows of " if run.data else ""
    resamples = _RESAMPLES.get(run.settings.get("resampling", ""), "resamples")
    bar = f"its probability was above {options.threshold:g}"
    if options.fdr is not None:
        bar = f"the estimated false discovery rate stayed under {options.fdr:g}"
    rules = len(found.knowledge.in_words())
    sentences = [
        f"The graph was estimated from {rows}{size} variables with causal-ensemble {run.versions['causal-ensemble']} "
        f"(seed {options.seed}).",
        *_design(found),
        f"{len(votes.experts)} algorithms ({in_a_row(votes.experts)}) were each fitted on up to "
        f"{votes.valid.sum(axis=1).max()} {resamples}.",
        f"Their competence was estimated {_ESTIMATORS[found.competence.estimator]}, and their votes were combined "
        f"by the rule '{options.rule}'.",
        "A model of the columns' names also voted on directions." * (Names.name in found.competence.voters),
        f"Rules of prior knowledge: {rules}." * bool(rules),
        f"A link was kept if {bar}.",
        "Effect sizes are least-squares slopes adjusted for the outcome's other direct causes, with robust 95% "
        "intervals that assume the graph is correct.",
    ]
    return " ".join(filter(None, sentences))


def references_of(found: Findings) -> list[str]:
    families = {part for name in found.votes.experts for part in name.split("-")}
    return [_ON_VOTING, _ON_RESAMPLING, *(text for family, text in _REFERENCES.items() if family in families)]
