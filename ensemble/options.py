"""Declaring an option once. Its check, flag, form field, docstring line and cache keys all follow from that."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from enum import IntEnum
from functools import cache
from typing import Any, Literal, TypeVar, get_type_hints

from .errors import InputError, require_choice, require_known, require_range

F = TypeVar("F", bound=Callable[..., Any])
Group = TypeVar("Group", bound="Options")
_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)


class Step(IntEnum):
    """The steps after the fits, in order."""

    ANCHOR = 0
    COMPETENCE = 1
    DECISION = 2
    NONE = 3


@dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    default: Any
    description: str
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None
    metavar: str | None = None
    flag: str | None = None  # where it is not the name with hyphens
    form: Any = None  # the type in a flow's form, where JSON cannot hold all that Python takes
    # The first step whose outcome it can change. Left at the earliest, it costs a recomputation, never a stale result.
    changes: Step = Step.ANCHOR

    @property
    def is_whole(self) -> bool:
        return self.annotation in (int, int | None)

    @property
    def is_optional(self) -> bool:
        return self.default in (None, "", (), {})

    @property
    def help(self) -> str:
        is_plain = self.is_optional or self.default is False
        return self.description if is_plain else f"{self.description} (default {self.default})"

    def check(self, value: object) -> None:
        if self.is_optional and value == self.default:
            return
        if self.choices:
            require_choice(self.name, value, self.choices)
        if self.annotation == str | None and not isinstance(value, str):
            raise InputError(f"{self.name} must be text; got {value!r}")
        if self.bounds:
            require_range(self.name, value, *self.bounds, whole=self.is_whole)

    def parameter(self, *, in_form: bool) -> inspect.Parameter:
        plain_type = self.form if in_form and self.form else self.annotation
        annotation = Literal[self.choices] if self.choices else plain_type
        return inspect.Parameter(
            self.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None if self.is_optional else self.default,
            annotation=annotation | None if self.is_optional else annotation,
        )


def option(default: Any, description: str, **details: Any) -> Any:
    """A field of an `Options` dataclass. `details` are the further fields of `Option`."""
    # Prefect's form finds the description of a nested field under this key.
    metadata = {"description": description, "details": details}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Options:
    """A group of options, checked when it is made."""

    def __post_init__(self) -> None:
        for declared in self.declared():
            declared.check(getattr(self, declared.name))

    @classmethod
    def declared(cls, *names: str) -> list[Option]:
        """The group's options, or those named."""
        hints = _hints(cls)
        found = {
            item.name: Option(
                item.name,
                hints[item.name],
                {} if item.default is MISSING else item.default,
                item.metadata["description"],
                **item.metadata["details"],
            )
            for item in fields(cls)
        }
        return [found[name] for name in names or found]

    @classmethod
    def among(cls: type[Group], values: Mapping[str, Any]) -> Group:
        """From those of `values` that belong to this group. None stands for the default."""
        return cls(**{item.name: values[item.name] for item in fields(cls) if values.get(item.name) is not None})

    def key(self, step: Step) -> dict[str, Any]:
        """The values on which the outcome of `step` may depend."""
        return {option.name: getattr(self, option.name) for option in self.declared() if option.changes <= step}


def take_options(values: Mapping[str, Any], *groups: type[Options]) -> list[Any]:
    """Sort flat keyword options into one object of each group, and refuse any other."""
    require_known("option", values, (item.name for group in groups for item in fields(group)))
    return [group.among(values) for group in groups]


def unset(options: Iterable[Option]) -> list[Option]:
    """The same options with None as their default, for callers that must tell given from not given."""
    return [replace(option, default=None) for option in options]


def with_parameters(*groups: Sequence[Option], in_form: bool = False, is_open: bool = False) -> Callable[[F], F]:
    """Show options in place of a function's `**options`: in its signature, and under its closing `Args:`.

    With `in_form`, types are those that JSON can hold. With `is_open`, the function takes yet other keywords.
    """

    def decorate(function: F) -> F:
        options = [option for group in groups for option in group]
        signature = inspect.signature(function)
        *named, rest = signature.parameters.values()
        parameters = [*named, *(option.parameter(in_form=in_form) for option in options)]
        vars(function)["__signature__"] = signature.replace(parameters=[*parameters, rest] if is_open else parameters)
        function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        function.__annotations__["return"] = signature.return_annotation
        lines = [f"    {option.name}: {option.help}" for option in options]
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or "Args:"), *lines])
        return function

    return decorate
