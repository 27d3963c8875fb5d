"""The learned estimator: each voter's worth on each pair, from a network that was trained on simulated tables."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load

from ..devices import one_torch_thread, resolve_device
from ..samples.views import GIVEN, LEVELS, VIEWS
from ..votes.competence import Competence, Worth, stances
from ..votes.evidence import ANCHOR, Evidence
from ..votes.states import HIDDEN, NONE, STATES, logistic, pair_states, to_states
from ..votes.votes import Anchor, Votes
from .anchored import confusion_matrices, consensus, shares_of_say
from .briefing import KNOWN_EXPERTS, OTHERS, Briefing, Voter, brief, directed, search_votes, seat_of
from .network import Batch, Judge

WEIGHTS = "learned.safetensors"
_UNFORCED_HIDDEN_ODDS = 2 / 3  # against an edge, at most


def judges_from(content: bytes) -> list[Judge]:
    """Several networks, trained apart. Their log-odds are averaged, so the vote stays a sum."""
    judges = torch.nn.ModuleList()
    weights = load(content)
    with torch.random.fork_rng(devices=[]):  # making a layer draws numbers, and the user's stream is not ours
        judges.extend(Judge() for _ in {name.split(".")[0] for name in weights})
    judges.load_state_dict(weights)
    return list(judges.double().eval())  # type: ignore[arg-type]


@cache
def _shipped(device: str) -> list[Judge]:
    return [judge.to(device) for judge in judges_from(files(__package__).joinpath(WEIGHTS).read_bytes())]


class _Judged(NamedTuple):
    prior: np.ndarray
    worth: np.ndarray
    total: np.ndarray  # the posterior log-odds
    hidden: np.ndarray
    membership: np.ndarray


def _judged(briefing: Briefing, judges: Sequence[Judge]) -> _Judged:
    batch = Batch.of([briefing], str(next(judges[0].parameters()).device), torch.float64)
    with torch.no_grad(), one_torch_thread():
        found = [
            (own.prior, own.worth, own.prior + own.terms(batch).sum(dim=1), own.hidden, own.membership)
            for own in (judge(batch) for judge in judges)
        ]
        return _Judged(*(torch.stack(part).mean(dim=0).cpu().numpy() for part in zip(*found)))


def _searches(evidence: Mapping[str, Evidence], anchor: Anchor | None, places: np.ndarray) -> dict[Voter, np.ndarray]:
    if evidence or anchor is None:
        return search_votes(evidence)
    return {(ANCHOR, GIVEN): directed(pair_states(anchor.edges)[places])}


def _parts_of_seat(guests: Mapping[Voter, np.ndarray], reference: np.ndarray) -> dict[Voter, float]:
    """Experts that the network does not know share a seat in each view, by how few mistakes they seem to make."""
    parts: dict[Voter, float] = {}
    for view in VIEWS:
        if voters := [voter for voter in guests if voter[1] == view]:
            shares = torch.tensor(np.array([guests[voter] for voter in voters]))
            parts |= dict(zip(voters, shares_of_say(shares, torch.tensor(reference)).mean(dim=1).tolist()))
    return parts


def _preferring_edges(judged: _Judged, ends: np.ndarray, walked: np.ndarray) -> _Judged:
    """Where nothing else points at a variable, no independence tells its edge from a hidden cause.

    Only the shapes of noises can, and `walked` is the share of mixed graphs that have a hidden cause. Without either,
    the network goes by the strengths that our simulator gives hidden causes, which is no reason to drop an edge.
    """
    states, if_apart = to_states(*judged.total[:-1].T), logistic(judged.hidden)
    has_head = directed(states)[:, ::-1] + (states[:, NONE] * if_apart)[:, None] > 0.5
    is_unforced = (np.bincount(ends.ravel(), has_head.ravel())[ends] == has_head).any(axis=1)
    most = _UNFORCED_HIDDEN_ODDS * np.exp(judged.total[:-1, 0]) / if_apart
    odds = np.where(is_unforced & (walked < 0.5), np.minimum(most, 1), 1.0)
    shift = np.zeros_like(judged.prior)
    shift[:-1, 0] = -np.log1p(-if_apart * (1 - odds))
    return judged._replace(prior=judged.prior + shift, total=judged.total + shift, hidden=judged.hidden + np.log(odds))


class _Level(NamedTuple):
    prior: np.ndarray  # pairs x 2, in log-odds
    total: np.ndarray  # likewise, with all terms
    hidden: np.ndarray  # pairs: the log-odds of a hidden cause, if there is no edge
    worth: Worth


def _weigh(votes: Votes, evidence: Mapping[str, Evidence], anchor: Anchor | None, judges: Sequence[Judge]) -> _Level:
    size, fits = len(votes.variables), votes.fits_per_voter
    places = evidence[GIVEN].places if evidence else votes.proposed
    searches = _searches(evidence, anchor, places)
    column = np.full(votes.permitted.shape[-1], len(places))
    column[places] = np.arange(len(places))

    guests = {voter: shares for voter, shares in votes.by_view.items() if voter[0] not in KNOWN_EXPERTS}
    seated = {voter: directed(own[places]) for voter, own in votes.by_view.items() if voter not in guests} | searches
    parts: dict[Voter, float] = {}
    if guests:
        if seated:
            reference = to_states(*_judged(brief(seated, evidence, places, size, fits), judges).total[column].T)
        else:
            reference = consensus(torch.tensor(votes.shares)).numpy()
        parts = _parts_of_seat(guests, reference)
        for voter, part in parts.items():
            seated[OTHERS, voter[1]] = seated.get((OTHERS, voter[1]), 0) + part * directed(guests[voter][places])
    briefing = brief(seated, evidence, places, size, fits)
    walked = evidence[GIVEN].mixed[:, HIDDEN] if evidence else np.zeros(len(places))
    prior, by_seat, total, of_proposed, membership = _preferring_edges(_judged(briefing, judges), briefing.ends, walked)
    hidden = membership[np.array(np.triu_indices(size, 1))].sum(axis=0)
    hidden[places] = of_proposed

    taken = [((OTHERS, own[1]), parts[own]) if own in guests else (own, 1.0) for own in votes.by_view]
    taken += [(own, 1.0) for own in searches]
    values = np.array([part * by_seat[:, seat_of(voter)] for voter, part in taken])
    said = np.zeros((len(searches), len(places) + 1, STATES))
    for own, shares in zip(said, searches.values()):
        own[:-1, :NONE] = shares
    said[..., NONE] = np.maximum(1 - said.sum(axis=-1), 0)
    names, views = np.array([*votes.by_view, *searches]).T
    worth = Worth(names, views, column, values, said)
    return _Level(prior[column], total[column], hidden, worth)


def _surer_level(votes: Votes, levels: Mapping[int, _Level]) -> _Level:
    """An edge may show between units or within them, so each pair is left to the level that finds it likelier."""
    totals = np.array([own.total for own in levels.values()])
    chosen = totals[..., 0].argmax(axis=0)
    columns = np.array([own.worth.column for own in levels.values()])
    _, examples, column = np.unique(columns, axis=1, return_index=True, return_inverse=True)
    experts, searches, said = dict[Voter, np.ndarray](), dict[Voter, np.ndarray](), []
    for number, (level, (*_, worth)) in enumerate(levels.items()):
        voters = [(name, LEVELS[level][VIEWS.index(view)]) for name, view in zip(worth.names, worth.views)]
        values, count = (
            worth.values[:, worth.column[examples]] * (chosen[examples, None] == number),
            len(worth.of_experts),
        )
        experts |= dict(zip(voters[:count], values))
        searches |= dict(zip(voters[count:], values[count:]))
        said.append(worth.searches[:, worth.column[examples]])
    values = np.array([*(experts[voter] for voter in votes.by_view), *searches.values()])
    names, views = np.array([*votes.by_view, *searches]).T
    worth = Worth(names, views, column.ravel(), values, np.vstack(said))
    picked = chosen, np.arange(len(chosen))
    hidden = np.max([own.hidden for own in levels.values()], axis=0)
    return _Level(np.array([own.prior for own in levels.values()])[picked], totals[picked], hidden, worth)


def _says(votes: Votes, worth: Worth) -> np.ndarray:
    """Experts x 2: the mean size of an expert's terms on the proposed pairs."""
    says, places = np.full((len(votes.experts), 2), 1e-6), votes.proposed
    for ((name, _), shares), values in zip(votes.by_view.items(), worth.values):
        says[votes.experts.index(name)] += np.abs(values[worth.column[places]] * stances(shares[places])).sum(axis=0)
    return says / max(len(places), 1)


def estimate_learned(
    votes: Votes,
    evidence: Mapping[str, Evidence],
    anchor: Anchor | None = None,
    device: str = "cpu",
    judges: Sequence[Judge] | None = None,
) -> Competence:
    """Without `evidence` it goes by the votes, and by the `anchor` of an older run if there is one."""
    judges, levels = judges or _shipped(resolve_device(device)), {}
    for level, names in enumerate(LEVELS):
        if cast := votes.at_level(level):
            seen = {view: evidence[name] for view, name in zip(VIEWS, names) if name in evidence}
            levels[level] = _weigh(cast, seen, None if level else anchor, judges)
    prior, total, hidden, worth = levels[0] if list(levels) == [0] else _surer_level(votes, levels)
    matrices = confusion_matrices(torch.tensor(votes.shares), torch.tensor(to_states(*total.T))).numpy()
    return Competence(to_states(*prior.T), matrices[:, None], _says(votes, worth), worth, logistic(hidden))
