"""`findings.html`: the answers in words, for someone who knows no statistics."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from ...notices import Notice, Severity, Topic
from ...runs.results.findings import Findings
from ...runs.results.names import NamesRole
from ...text import in_a_row
from ..answers.answer import Answer
from ..answers.links import Link, claim_of, links_of, verb_for
from ..answers.queries import Answers
from .advice import in_words
from .drawing import as_svg
from .glossary import terms_in
from .methods import methods_of
from .scene import arrange
from .templating import render

_MOST_STATED = 8
_MOST_DRAWN = 12


class Statement(NamedTuple):
    claim: str
    remarks: list[str]
    answer: Answer | None


def _remarks(found: Findings, link: Link) -> Iterator[str]:
    if (link.cause, link.outcome) in (note.columns for note in found.run.notices if note.kind is Topic.CHANGING_LINK):
        yield "Its size differs between periods."
    if NamesRole(link.edges[0].names).sets_direction:
        yield "The direction rests on the columns' names."


def _by_cause(links: Sequence[Link], verb: Callable[[Link], str]) -> list[str]:
    """Names many links in few words."""
    outcomes: dict[tuple[str, str], list[str]] = {}
    for link in links:
        outcomes.setdefault((link.cause, verb(link)), []).append(link.outcome)
    return [f"{cause} {words} {', '.join(names)}" for (cause, words), names in outcomes.items()]


def _picture(found: Findings, links: Sequence[Link]) -> str:
    """A drawing of only a few links, so that it stays legible."""
    edges = [edge for link in links for edge in link.edges]
    named = {name for link in links for name in (link.cause, link.outcome)} | {edge.source for edge in edges}
    names = [name for name in found.variables if name in named]
    return as_svg(arrange(names, edges, found.run.design, has_captions=False)) if edges else ""


def _concerns(link: Link, answers: Sequence[Answer]) -> int:
    """How many of its ends the user asked about."""
    names = {name for answer in answers for part in (answer, *answer.parts) for name in (part.cause, part.outcome)}
    return (link.cause in names) + (link.outcome in names)


def _matters(notice: Notice) -> bool:
    """Whether a reader who relies on the result should know it."""
    return notice.severity is Severity.WARNING or notice.kind in (Topic.OUTLIERS, Topic.MISSING_CODE, Topic.BREAK)


def findings_values(found: Findings, answers: Answers) -> dict[str, Any]:
    """What `findings.html`, and any template that extends it, is filled with."""
    links = [link for link in links_of(found) if link.cause != link.outcome and not found.is_by_design(link.edges[0])]
    links.sort(key=lambda link: -_concerns(link, answers.asked))
    sizes = {(answer.cause, answer.outcome): answer for answer in answers.unasked}
    ranks = {pair: rank for rank, pair in enumerate(sizes)}
    likely = sorted((link for link in links if link.is_likely), key=lambda link: ranks.get(link[:2], len(ranks)))
    stated, others = likely[:_MOST_STATED], likely[_MOST_STATED:]
    doubtful = [link for link in links if not link.is_likely]
    statements = [Statement(claim_of(found, link), list(_remarks(found, link)), sizes.get(link[:2])) for link in stated]
    implied = set(found.implied.in_words())
    drawn = [*likely, *doubtful][:_MOST_DRAWN]
    values: dict[str, Any] = {
        "result": found,
        "record": found.run,
        "asked": answers.asked,
        "drawing": Markup(_picture(found, drawn)),
        "drawn": (len(drawn), len(links)),
        "stated": statements,
        "others": _by_cause(others, lambda link: "affects" if link.is_required else verb_for(found, link)),
        "weak": _by_cause([link for link in doubtful if not link.is_open], lambda _: "may affect"),
        "open": _by_cause([link for link in doubtful if link.is_open], lambda _: "with"),
        "hidden": [in_a_row(cause.members, 12) for cause in found.run.hidden_causes],
        "rules": [rule.replace(" -> ", " → ") for rule in found.knowledge.in_words() if rule not in implied],
        "cautions": [note.message for note in found.run.notices if _matters(note)],
        "methods": methods_of(found, answers.all),
        "advice": in_words,
        "voter_terms": {},
    }
    said = Markup(render("findings_body.html", **values)).striptags()
    return values | {"terms": terms_in(said)}


def render_findings(found: Findings, answers: Answers) -> str:
    return render("findings.html", **findings_values(found, answers))
