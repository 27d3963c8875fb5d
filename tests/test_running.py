"""The one function that runs a job: what its observer sees, cancelling, and the progress that it shows."""

import threading
import time

import pytest
from processes import PLUGINS, alive, wait_for
from psutil import Process

from causal_ensemble import progress
from causal_ensemble.runs.observer import Cancelled, Observer
from causal_ensemble.runs.preparing import prepare_discovery
from causal_ensemble.runs.running import run_job
from causal_ensemble.runs.workers.local import Processes, Threads
from causal_ensemble.settings import TimeLimits
from causal_ensemble.tasks.cache import Cache


class Listing(Observer):
    def __init__(self):
        super().__init__()
        self.was_cached = {}

    def step(self, name, work):
        value, self.was_cached[name] = work()
        return value


def test_a_second_run_finds_every_step_in_the_cache_and_gives_the_same(small, small_run, tmp_path):
    job = prepare_discovery(small[0], None, None, {"resamples": 6})
    for workers, is_cached in ((2, False), (1, True)):
        found = run_job(job, Threads(workers), Cache(tmp_path), observer := Listing())
        assert (found.decision.probability == small_run.decision.probability).all()
        assert {"estimate competence", "check the DAG"} < observer.was_cached.keys()
        assert set(observer.was_cached.values()) == {is_cached}
        assert found.run.fits.cached == 30 * is_cached


def test_a_job_is_cancelled_between_its_steps(small):
    class Impatient(Listing):
        def step(self, name, work):
            self.cancel()
            return super().step(name, work)

    with pytest.raises(Cancelled):
        run_job(prepare_discovery(small[0], None, None, {"resamples": 1}), observer=(observer := Impatient()))
    assert len(observer.was_cached) == 1


@pytest.mark.slow
def test_cancelling_stops_a_fit_that_hangs(small, monkeypatch):
    monkeypatch.syspath_prepend(PLUGINS)
    job = prepare_discovery(small[0], None, None, {"experts": "troubled:hangs", "resamples": 1})
    observer, earlier, children = Observer(), set(Process().children()), []

    def cancel_once_it_fits():
        children.extend(wait_for(lambda: set(Process().children()) - earlier))
        observer.cancel()

    threading.Thread(target=cancel_once_it_fits).start()
    with pytest.raises(Cancelled), Processes(1, TimeLimits()) as executor:
        run_job(job, executor, observer=observer)
    wait_for(lambda: not alive(children), 10)


@pytest.mark.parametrize("is_first_use", [True, False])
def test_compiling_is_named_only_where_it_happens(small, monkeypatch, capsys, is_first_use):
    monkeypatch.setattr("causal_ensemble.runs.runner.is_first_use", lambda: is_first_use)
    run_job(prepare_discovery(small[0], None, None, {"experts": "pc", "resamples": 3}), observer=Observer())
    said = capsys.readouterr().err
    assert "fitting: 0/3" in said and ("compiling" in said) == is_first_use


def test_a_log_gets_whole_lines_with_the_time_left(monkeypatch, capsys):
    clock = [time.time()]
    monkeypatch.setattr("tqdm.std.time", lambda: clock[0])
    with progress.Progress() as shown:
        for done in (0, 1, 2, 3, 4):
            with progress._Bar.get_lock():  # no tick may come between the two
                clock[0] += 5.05 * (done > 0)
                shown.show("fitting", done, 10)
    lines = capsys.readouterr().err.split("\n")
    assert lines[4:] == ["fitting: 4/10, 00:20 so far, 00:30 left", ""] and "\r" not in "".join(lines)
    assert lines[0] == "fitting: 0/10"


def test_the_time_left_counts_the_ticks_between_slow_steps(monkeypatch, capsys):
    clock = [time.time()]
    monkeypatch.setattr("tqdm.std.time", lambda: clock[0])
    shown = progress.Progress()
    for done in (0, 0, 0, 0, 1, 1, 1, 1, 2):
        shown.show("fitting", done, 10)
        clock[0] += 5.01
    shown.close()
    assert capsys.readouterr().err.endswith("fitting: 2/10, 00:40 so far, 02:40 left\n")


def test_a_long_step_keeps_saying_that_it_works(monkeypatch, capsys):
    clock = [time.time()]
    monkeypatch.setattr("tqdm.std.time", lambda: clock[0])
    said = ""
    with progress.shown_if_long("reading"):
        for lines in (1, 2):
            clock[0] += 4.5
            for _ in range(600):
                said += capsys.readouterr().err
                if said.count("\n") == lines:
                    break
                time.sleep(0.1)
    assert said == "reading... 00:04\nreading... 00:09\n"


def test_nothing_ticks_outside_a_block():
    before = set(threading.enumerate())
    shown = progress.Progress(quiet_seconds=3600)
    with shown, shown:
        tickers = set(threading.enumerate()) - before
    shown.show("a stage that no block encloses")
    for ticker in tickers:
        ticker.join(60)
    assert tickers and set(threading.enumerate()) <= before


def test_short_work_shows_nothing(capsys):
    with progress.Progress(quiet_seconds=3600) as shown:
        shown.show("fitting", 1, 2)
        shown.show("checking")
    assert capsys.readouterr().err == ""


def test_a_bar_on_a_terminal_leaves_nothing_on_the_lines_that_follow(monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with progress.Progress() as shown:
        shown.show("fitting", 0, 10)
        progress.say("a")
        shown.show("checking")
    written, screen = capsys.readouterr().err, []
    for line in written.split("\n"):
        screen.append("")
        for part in line.split("\r"):
            screen[-1] = part + screen[-1][len(part) :]
    assert "fitting: 0/10" in written and [line.strip() for line in screen] == ["a", ""]
