"""Spreading a step of training over processes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any

from threadpoolctl import threadpool_limits

from ..progress import Progress
from ..runs.workers.lifetime import collect_garbage_seldom, die_with_parent

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def _start_worker() -> None:
    die_with_parent()
    collect_garbage_seldom()
    threadpool_limits(1)


@contextmanager
def mapping(workers: int) -> Iterator[Map]:
    if workers == 1:
        with threadpool_limits(1):
            yield map
        return
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def with_progress(what: str, function: Callable[[Any], Any], items: Sequence[Any], mapped: Map) -> list[Any]:
    results: list[Any] = []
    with Progress() as progress:
        progress.show(what, 0, len(items))
        for result in mapped(function, items):
            results.append(result)
            progress.show(what, len(results), len(items))
    return results
