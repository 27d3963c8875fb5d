"""A paragraph on how a run was made, for a paper or a colleague."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...data.series.detrending import detrending_in_words
from ...runs.results.findings import Findings
from ...text import in_a_row
from ...vote.voters.names import Names
from ..answers.answer import Answer
from .references import OF_EXPERTS, OF_METHODS, OF_RESAMPLING, OF_VOTING, Reference

_RULES = {"bayes": "Bayes voting", "linear": "a weighted sum", "plurality": "plurality", "rank": "their ranks"}
_STEPS = {
    "imputation": "Missing values were multiply imputed by chained equations",
    "response": "Effects at further lags are local projections",
    "segments": "Segments were chosen by a tree on half the rows, and estimated on the other half",
}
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


class Methods(NamedTuple):
    text: str
    references: list[str]  # all that it cites


class _Citations:
    def __init__(self) -> None:
        self.cited: set[Reference] = set()

    def __call__(self, references: Iterable[Reference]) -> str:
        references = list(references)
        self.cited.update(references)
        return f" ({'; '.join(reference.cited for reference in references)})" if references else ""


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
    for name, score in found.run.structure.scales.items():
        sentences.append(f"The scale {name} was formed from {len(score.items)} columns.")
    if design.context:
        sentences.append(f"{in_a_row(design.context)} entered as context, assumed to have no causes.")
    if weights := design.weights or design.survey_weights:
        sentences.append(f"Rows were weighted by {weights}.")
    if lags := found.run.design.lags:
        step = f"steps of {plan.pace.in_words()} and " if plan and plan.pace.in_words() != "1 step" else ""
        used = [str(lag) for lag in sorted(set().union(*lags.values()))]
        sentences.append(f"The rows were treated as a time series, with {step}these lags: {in_a_row(used)}.")
    if plan and (done := detrending_in_words(plan.detrending, is_panel=bool(design.group))):
        sentences.append(f"To detrend it, we {', and '.join(done)}.")
    if plan and plan.untimed:
        sentences.append(f"The edges of {in_a_row(list(plan.untimed))} were tested without lags or detrending.")
    if settings.get("transform") in ("log", "rank"):
        sentences.append(f"Numeric variables were put on the {settings['transform']} scale.")
    return sentences


def _voting(found: Findings, cite: _Citations) -> Iterator[str]:
    run, options, votes = found.run, found.options, found.votes
    algorithms = []
    for name in votes.experts:
        words, sources = (name, ()) if name in run.function_experts else OF_EXPERTS.get(name, (name, ()))
        algorithms.append(words + cite(sources))
    counts = sorted(set(votes.valid.sum(axis=1).tolist()))
    count = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
    if "resampling" in run.settings:
        resamples = _RESAMPLES[run.settings["resampling"]] + cite(OF_RESAMPLING)
        yield f"These algorithms were each fitted on {count} {resamples}: {'; '.join(algorithms)}."
        if run.data and run.data.rows > (most := run.settings.get("max_rows", run.data.rows)):
            yield f"Each resample had at most {most:,} rows."
    else:
        yield f"These algorithms each supplied {count} graphs: {'; '.join(algorithms)}."
    yield (
        f"Their competence was estimated {_ESTIMATORS[found.competence.estimator]}, and their votes were combined "
        f"by {_RULES[options.rule]}{cite(OF_VOTING)}."
    )
    if others := [name for name in found.competence.voters if name != Names.name]:
        yield f"Further evidence entered the vote under these headings: {in_a_row(others)}."
    if Names.name in found.competence.voters:
        yield "A model of the columns' names also voted on directions."
    if rules := len(found.knowledge.in_words()):
        yield f"The graph obeys {rules} {'rule' if rules == 1 else 'rules'} of design or prior knowledge."
    if options.fdr is None:
        yield f"A link was kept if its probability, in both directions together, was above {options.threshold:g}."
    else:
        yield f"Links were kept while their estimated false discovery rate stayed under {options.fdr:g}."


def _effects(answers: Sequence[Answer], cite: _Citations) -> Iterator[str]:
    parts = [part for answer in answers for part in (answer, *answer.parts)]
    questions: dict[tuple[str, str], dict[str, None]] = {}
    for part in parts:
        if part.method:
            questions.setdefault((part.methods[0], part.method), {})[f"{part.cause} on {part.outcome}"] = None
    for (estimator, method), names in questions.items():
        sources = () if method.startswith("least squares") else OF_METHODS[estimator]
        yield f"The method for the effect of {', '.join(names)} was: {method}{cite(sources)}."
    if questions:
        yield "Ranges are 95% confidence intervals, widened where plausible graphs call for different covariates."
    for step, words in _STEPS.items():
        if any(step in part.methods for part in parts):
            yield f"{words}{cite(OF_METHODS[step])}."


def methods_of(found: Findings, answers: Sequence[Answer]) -> Methods:
    run, cite = found.run, _Citations()
    size = len(found.variables) - len(run.design.past)
    rows = f"{run.data.rows:,} rows of " if run.data else ""
    version = f"causal-ensemble {run.versions['causal-ensemble']} (seed {found.options.seed})"
    opening = f"The graph was estimated from {rows}{size} variables with {version}."
    if run.audit:
        opening = (
            f"The graph was given by the user, and was compared with one from {rows}{size} variables by {version}."
        )
    sentences = [opening, *_design(found), *_voting(found, cite), *_effects(answers, cite)]
    return Methods(" ".join(sentences), sorted((reference.full for reference in cite.cited), key=str.casefold))
