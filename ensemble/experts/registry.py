"""Experts by name, and the committee that a table gets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from ..errors import InputError, require_choice, require_range, unknown_name
from ..tables.table import CATEGORICAL, CONTINUOUS, KINDS, MIXED
from . import causal_learn, ges, hc, lingam, neural, orders, pc, score_matching
from .expert import Expert
from .plugins import from_callable

ENTRY_POINTS = "causal_ensemble.experts"
ExpertChoice = str | Callable[..., Any]

_registered = {
    expert.name: expert
    for expert in (
        pc.PC,
        pc.PC_CONSERVATIVE,
        pc.PC_MAJORITY,
        pc.PC_MAX,
        pc.SHAPLEY_PC,
        causal_learn.PC_KERNEL,
        ges.GES,
        hc.HC,
        orders.BOSS,
        causal_learn.GRASP,
        orders.CAM,
        orders.ANM,
        score_matching.SCORE,
        lingam.ICA_LINGAM,
        lingam.DIRECT_LINGAM,
        neural.NOTEARS,
        neural.DAGMA,
        neural.CASTLE,
    )
}
_BUILT_IN = frozenset(_registered)
_ANY_DATA = ("shapley-pc", "ges", "hc", "boss")
COMMITTEES: dict[str, Mapping[str, tuple[str, ...]]] = {
    "default": {
        CONTINUOUS: (*_ANY_DATA, "anm"),
        MIXED: (*_ANY_DATA, "anm"),
        CATEGORICAL: _ANY_DATA,
    },
    "paper": {
        CONTINUOUS: ("pc", "ges", "ica-lingam", "notears", "dagma", "score"),
        MIXED: ("pc", "ges", "hc"),
        CATEGORICAL: ("pc", "ges", "hc"),
    },
    "linear": dict.fromkeys(KINDS, _ANY_DATA),
}


def register_expert(
    name: str, function: Callable[..., Any], *, kinds: Sequence[str] = KINDS, version: str | None = None
) -> None:
    """Make `function(frame)` or `function(frame, seed)` available as an expert.

    It gets a resample as a standardised DataFrame, and returns a `Graph`, a networkx graph, or a
    matrix in the frame's column order. Cached fits are renewed when its code or `version` changes.
    """
    if name in _BUILT_IN or name in COMMITTEES:
        raise InputError(f"the name {name!r} is taken by a built-in expert or committee")
    for kind in kinds:
        require_choice("kinds", kind, KINDS)
    _registered[name] = from_callable(name, function, kinds=tuple(kinds), version=version)


def expert_names() -> list[str]:
    return list(dict.fromkeys([*_registered, *entry_points(group=ENTRY_POINTS).names]))


def find_expert(choice: ExpertChoice) -> Expert:
    """By registered name, entry point, `module:function`, or the function itself."""
    if callable(choice):
        return from_callable(getattr(choice, "__name__", type(choice).__name__), choice)
    if choice in _registered:
        return _registered[choice]
    points = list(entry_points(group=ENTRY_POINTS, name=choice))
    if not points and ":" not in choice:
        raise InputError(f"{unknown_name('expert', choice, expert_names())}; known: {', '.join(expert_names())}")
    try:
        loaded = (points[0] if points else EntryPoint(choice, choice, ENTRY_POINTS)).load()
    except (ImportError, AttributeError, AssertionError, ValueError) as error:
        raise InputError(f"cannot load the expert {choice!r}: {error}") from error
    return replace(loaded, name=choice) if isinstance(loaded, Expert) else from_callable(choice, loaded)


def with_options(expert: Expert, options: Mapping[str, float]) -> Expert:
    for option, value in options.items():
        if option not in expert.options:
            raise InputError(unknown_name(f"option of {expert.name}", option, expert.options))
        require_range(f"{expert.name}.{option}", value, 0, 1 if option == "alpha" else 1_000_000)
    return replace(expert, options={key: float(value) for key, value in {**expert.options, **options}.items()})


def form_committee(
    choices: Sequence[ExpertChoice], options: Mapping[str, Mapping[str, float]], kind: str, rows: int, variables: int
) -> tuple[list[Expert], dict[str, str]]:
    """The experts that can fit such a table, in name order, and why each other one cannot."""
    wanted: dict[str, Expert] = {}
    for choice in dict.fromkeys(choices):
        members = COMMITTEES[choice][kind] if isinstance(choice, str) and choice in COMMITTEES else (choice,)
        for expert in map(find_expert, members):
            if wanted.setdefault(expert.name, expert).version != expert.version:
                raise InputError(f"two experts are named {expert.name!r}; name them with register_expert")
    for name in options.keys() - wanted.keys():
        raise InputError(f"options are given for {name!r}, which is not among the experts: {', '.join(wanted)}")
    skipped = {name: why for name, expert in wanted.items() if (why := expert.objection(kind, rows, variables))}
    if len(skipped) == len(wanted):
        reasons = "; ".join(f"{name}: {why}" for name, why in skipped.items())
        raise InputError(f"no chosen expert can fit this table. {reasons}")
    able = [with_options(wanted[name], options.get(name, {})) for name in sorted(wanted.keys() - skipped.keys())]
    return able, skipped
