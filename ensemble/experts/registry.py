"""Experts by name, and the committee that a table gets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from ..data.tables.table import CATEGORICAL, CONTINUOUS, KINDS, MIXED
from ..errors import InputError, require_choice, require_range, unknown_name
from . import causal_learn, fci, ges, hc, latent_lingam, lingam, neural, orders, pc, score_matching, var_lingam
from .expert import Expert
from .plugins import from_callable, import_path

ENTRY_POINTS = "causal_ensemble.experts"
ExpertChoice = str | Callable[..., Any] | Expert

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
        var_lingam.VAR_LINGAM,
        fci.FCI,
        latent_lingam.RCD,
        latent_lingam.PARCE_LINGAM,
        latent_lingam.CAM_UV,
        neural.NOTEARS,
        neural.DAGMA,
        neural.MASKED_CSL,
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

    Args:
        name: The name by which the option `experts` selects it.
        function: Gets a resample as a standardised DataFrame. Returns a `Graph`, a networkx or causal-learn
            graph, or a matrix in the frame's column order.
        kinds: The tables that it can take: continuous, categorical or mixed.
        version: Cached fits are recomputed when this changes. By default it is a hash of the function's
            code and default arguments.
    """
    if name in _BUILT_IN or name in COMMITTEES:
        raise InputError(f"the name {name!r} is taken by a built-in expert or committee")
    for kind in kinds:
        require_choice("kinds", kind, KINDS)
    _registered[name] = from_callable(name, function, kinds=tuple(kinds), version=version)


def expert_names() -> list[str]:
    return list(dict.fromkeys([*_registered, *entry_points(group=ENTRY_POINTS).names]))


def _name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def given_functions(choices: Sequence[ExpertChoice]) -> dict[str, str | None]:
    """The experts that were given as functions and not by name, with the path of each that can be imported."""
    return {_name_of(choice): import_path(choice) for choice in choices if callable(choice)}


def find_again(name: str, functions: Mapping[str, str | None]) -> Expert:
    """An expert of a stored run. A user's function is never taken for the built-in expert of its name."""
    if name not in functions or (name in _registered and name not in _BUILT_IN):
        return find_expert(name)
    path = functions[name]
    if path is None:
        raise InputError(
            f"the expert {name!r} was a function that cannot be imported, so it cannot be fitted again from a "
            "stored run; contest the result in the program that made it, or run discover with the knowledge"
        )
    return replace(find_expert(path), name=name)


def has_options(name: str) -> bool:
    return name in _BUILT_IN and bool(_registered[name].options)


def find_expert(choice: ExpertChoice) -> Expert:
    """By registered name, entry point, `module:function`, or the function itself."""
    if isinstance(choice, Expert):
        return choice
    if callable(choice):
        return from_callable(_name_of(choice), choice)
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
    choices: Sequence[ExpertChoice],
    options: Mapping[str, Mapping[str, float]],
    kinds: Sequence[str],
    rows: int,
    variables: int,
    has_lags: bool = False,
) -> tuple[list[Expert], dict[str, str]]:
    """The experts that can fit a view of one of these kinds, in name order, and why each other one cannot."""
    wanted: dict[str, Expert] = {}
    distinct = {id(choice): choice for choice in choices}
    for choice in distinct.values():
        members: Sequence[ExpertChoice] = [choice]
        if isinstance(choice, str) and choice in COMMITTEES:
            members = [name for kind in kinds for name in COMMITTEES[choice][kind]]
        for expert in map(find_expert, members):
            if wanted.setdefault(expert.name, expert).version != expert.version:
                raise InputError(f"two experts are named {expert.name!r}; name them with register_expert")
    if absent := sorted(options.keys() - wanted.keys()):
        raise InputError(f"options are given for {absent[0]!r}, which is not among the experts: {', '.join(wanted)}")
    objections = {
        name: [expert.objection(kind, rows, variables, has_lags) for kind in kinds] for name, expert in wanted.items()
    }
    skipped = {name: str(by_kind[-1]) for name, by_kind in objections.items() if all(by_kind)}
    if len(skipped) == len(wanted):
        reasons = "; ".join(f"{name}: {why}" for name, why in skipped.items())
        raise InputError(f"no chosen expert can fit this table. {reasons}")
    able = [with_options(wanted[name], options.get(name, {})) for name in sorted(wanted.keys() - skipped.keys())]
    return able, skipped
