"""Our flows as Prefect records them: with telling names, and without the secrets in their URLs."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any, ParamSpec, TypeVar

from coolname.data import config as word_lists
from prefect import Flow
from prefect.context import FlowRunContext
from prefect.runtime import flow_run

from ..errors import without_secrets

P = ParamSpec("P")
R = TypeVar("R")


def _words(name: str) -> Iterator[str]:
    entry: Any = word_lists[name]
    yield from entry.get("words", ())
    for inner in entry.get("lists", ()):
        yield from _words(inner)


def _is_made_up(name: str) -> bool:
    """Prefect does not record who named a run. Its names are an adjective and an animal, and a server's lists vary."""
    words = re.fullmatch(r"([a-z]+)-([a-z]+)", name)
    return words is not None and (words[1] in _words("adj_any") or words[2] in _words("subj"))


def run_name() -> str:
    """The user's own; or the flow, what it works on and Prefect's name, as "discover sachs/data.csv (brave-otter)"."""
    parameters = flow_run.parameters
    name = flow_run.name or ""
    context = FlowRunContext.get()
    is_scheduled = context and context.flow_run and context.flow_run.auto_scheduled
    if not (_is_made_up(name) or (is_scheduled and "(" not in name)):
        return name
    location = parameters.get("run") or parameters.get("data") or parameters.get("out")
    subject = PurePath(without_secrets(str(location)))
    return f"{flow_run.flow_name} {'/'.join(subject.parts[-2:])} ({name})"


class _DiscreetFlow(Flow[P, R]):
    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """These go to the API; a flow that is called directly runs on the originals."""
        serialized = super().serialize_parameters(parameters)
        return {name: without_secrets(value) if isinstance(value, str) else value for name, value in serialized.items()}


def named_flow(name: str) -> Callable[[Callable[P, R]], Flow[P, R]]:
    return lambda function: _DiscreetFlow(function, name=name, flow_run_name=run_name, persist_result=False)
