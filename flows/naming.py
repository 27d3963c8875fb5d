"""The names of flow runs."""

from collections.abc import Iterator
from pathlib import PurePath

from coolname.data import config as word_lists
from prefect.runtime import flow_run


def _words(name: str) -> Iterator[str]:
    yield from word_lists[name].get("words", ())
    for inner in word_lists[name].get("lists", ()):
        yield from _words(inner)


def _is_made_up(name: str) -> bool:
    """Prefect does not record who named a run. Its own names are an adjective and an animal from these lists."""
    adjective, _, animal = name.partition("-")
    return adjective in _words("adj_any") and animal in _words("subj")


def run_name() -> str:
    """The user's own; or the flow, what it works on and Prefect's name, as "discover sachs/data.csv (brave-otter)"."""
    parameters, name = flow_run.parameters, flow_run.name or ""
    if not _is_made_up(name):
        return name
    subject = PurePath(str(parameters.get("run") or parameters.get("data") or parameters.get("out")))
    return f"{flow_run.flow_name} {'/'.join(subject.parts[-2:])} ({name})"
