"""What each command does. Each checks its input before it starts a server, and imports only what it needs."""

import json
import math
import time
import webbrowser
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ... import flows
from ...data.tables.options import TableOptions
from ...errors import InputError, RunError, require_range
from ...files import is_within

if TYPE_CHECKING:
    from ...result import Result
    from ..plans import Plan

Given = dict[str, Any]


def _run_flow(name: str, parameters: Given) -> Any:
    from ..server import prefect_api

    with prefect_api(meanwhile=lambda: getattr(flows, name)):
        return getattr(flows, name)(**parameters)


def _with_table_options(given: Given) -> Given:
    reading = {name: given.pop(name) for name in TableOptions.__dataclass_fields__ if name in given}
    return given | ({"table_options": reading} if reading else {})


def _print_result(result: Any) -> None:
    from ...pages.report.summary import result_text

    print(result_text(result), flush=True)


def _save(result: Any, out: str, executor: Any = None) -> None:
    """The answer comes first, since the folder's pictures take a while."""
    from ...progress import say

    try:
        _print_result(result)
    finally:  # also where the reader of the answer has gone
        from ...pages.saving import write_run

        write_run(result, out, executor)
        say(f"wrote {out}; open report.html there")


def _in_a_flow(name: str, parameters: Given, plan: "Plan") -> None:
    from ...progress import say
    from ..plans import handing_over

    say("starting Prefect and Dask")
    with handing_over(plan):
        _print_result(_run_flow(name, parameters))


def _without_server(plan: "Plan") -> None:
    from ...runs.job import Discovery
    from ...runs.observer import Observer
    from ...runs.runner import Runner
    from ...runs.running import threads_if_short
    from ...tasks.cache import Cache
    from ...tasks.cluster import Cluster
    from ..plans import carry_out

    execution = plan.execution
    assert isinstance(plan.job, Discovery)
    threads = threads_if_short(plan.job, execution.workers) if execution.suits_threads else None
    with threads or Cluster(execution) as executor:
        result, folder = carry_out(plan, Runner(executor, Cache(execution.cache), Observer()))
        _save(result, str(folder), executor)


def discover(given: Given) -> None:
    from ..plans import plan_discovery

    has_server = not given.pop("no_server", False)
    parameters = _with_table_options(given)
    plan = plan_discovery(**parameters)
    if has_server:
        _in_a_flow("discover", parameters, plan)
    else:
        _without_server(plan)


def open_app(given: Given) -> None:
    from ...pages.app.opening import open_session
    from ...pages.app.server import serve_app
    from ...tasks.cache import Cache

    port = given.pop("port", 0)
    opens_browser = not given.pop("no_browser", False)
    require_range("port", port, 0, 65_535, whole=True)
    store = Cache(given.pop("cache", None))

    def announce(address: str) -> None:
        print(address, flush=True)
        if opens_browser:
            webbrowser.open(address)

    with suppress(KeyboardInterrupt):
        serve_app(open_session(given.pop("source"), given, store), port, announce)


def mcp(given: Given) -> None:
    from ...pages.assistant.tools import serve_tools

    serve_tools(given["folder"])


def aggregate(given: Given) -> None:
    from ... import api
    from ...runs.folder import check_run_destination

    out = given.pop("out")
    check_run_destination(out)
    _save(api.aggregate(**given), out)


def evaluate(given: Given) -> None:
    from ... import api

    print(json.dumps(api.evaluate(**given), indent=1))


def explain(given: Given) -> None:
    from ...runs.folder import read_run
    from ...runs.results.explanation import explain

    explanation = explain(read_run(given["run"]), given["a"], given["b"])
    print(json.dumps(asdict(explanation), indent=1) if "json" in given else explanation)


def _response(result: "Result", given: Given, *, as_json: bool) -> None:
    from ...pages.report.summary import response_text

    if others := sorted(given.keys() - {"cause", "outcome", "horizon", "data"}):
        raise InputError(f"--horizon follows a change of one unit in all rows, so it goes with no --{others[0]}")
    steps = given.pop("horizon")
    frame = result.response(**given, horizon=int(steps) if steps.is_integer() else steps)
    print(
        frame.to_json(orient="records", indent=1) if as_json else response_text(frame, given["cause"], given["outcome"])
    )


def changes(given: Given) -> None:
    from ...pages.report.summary import shifts_text
    from ...runs.folder import read_run
    from ...runs.new_data import shifts_in_data

    shifts = shifts_in_data(read_run(given["run"]), given["data"])
    print(json.dumps([asdict(shift) for shift in shifts], indent=1) if "json" in given else shifts_text(shifts))


def effect(given: Given) -> None:
    from pydantic_core import to_json

    from ...result import load_run

    as_json = given.pop("json", False)
    result = load_run(given.pop("run"))
    if "horizon" in given and result.run.design.past:
        return _response(result, given, as_json=as_json)
    found = result.effect(**given)
    if as_json:
        text = to_json(found, indent=1, inf_nan_mode="null", fallback=lambda frame: frame.to_dict("records"))
        print(text.decode())
    else:
        print(found)


def segments(given: Given) -> None:
    from ...pages.report.summary import segments_text
    from ...result import load_run

    as_json = given.pop("json", False)
    frame = load_run(given.pop("run")).segments(**given)
    print(frame.to_json(orient="records", indent=1) if as_json else segments_text(frame))


def drivers(given: Given) -> None:
    from ...pages.report.summary import drivers_text
    from ...result import load_run

    as_json = given.pop("json", False)
    frame = load_run(given.pop("run")).drivers(**given)
    print(frame.to_json(orient="records", indent=1) if as_json else drivers_text(frame, given["outcome"]))


def audit(given: Given) -> None:
    from ... import api
    from ...runs.auditing import marked_question
    from ...runs.folder import check_run_destination

    out = given.pop("out")
    check_run_destination(out)
    question = given.pop("effect", None) or marked_question(given["graph"])
    result = api.audit(**given)
    _save(result, out)
    if question:
        print(f"\n{result.effect(*question)}")


def questions(given: Given) -> None:
    from ...result import load_run
    from ...runs.folder import check_run_destination
    from .interview import interview, questions_text

    result = load_run(given["run"])
    if "out" not in given:
        frame = result.questions(given["n"])
        print(frame.to_json(orient="records", indent=1) if "json" in given else questions_text(frame))
        return
    if is_within(given["out"], given["run"]):
        raise InputError("the old run stays untouched, so --out must be another folder")
    check_run_destination(given["out"])
    if answered := interview(result, given["n"]):
        _save(answered, given["out"])
    else:
        print("Nothing was answered, so no run is written.")


def suggest(given: Given) -> None:
    from ...vote.suggestions.suggesting import write_suggestion

    write_suggestion(**_with_table_options(given))


def contest(given: Given) -> None:
    from ...runs.running import run_job
    from ..plans import plan_contest

    plan = plan_contest(**given)
    if "refit" in given:
        _in_a_flow("contest", given, plan)
    else:
        _save(run_job(plan.job), given["out"])


def network(given: Given) -> None:
    from ...networks.workflow import run_network

    print(json.dumps(run_network(**_with_table_options(given)), indent=1))


def serve(given: Given) -> None:
    from ..schedules import serve_discovery

    serve_discovery(given.pop("cron"), given.pop("port"), given.pop("name", None), _with_table_options(given))


def ui(given: Given) -> None:
    from ..server import prefect_api

    with suppress(KeyboardInterrupt), prefect_api(given["port"]) as address:
        print(address, flush=True)
        if "no_browser" not in given:
            webbrowser.open(address)
        while True:  # on Windows, Ctrl-C ends a sleep, but no wait for a lock
            time.sleep(3600)


def cache(given: Given) -> None:
    from ...tasks.cache import Cache

    store = Cache(given.get("cache"))
    action = given["action"]
    limits = {key: given[key] for key in ("older_than", "max_size") if key in given}
    if bool(limits) != (action == "prune"):
        raise InputError("cache prune needs --older-than or --max-size, and only it takes them")
    for key, value in limits.items():
        require_range(key, value, 0, 10**9)
    days = 0 if action == "clear" else limits.get("older_than", math.inf)
    max_bytes = 1e6 * limits.get("max_size", math.inf)
    removed = {} if action == "info" else {"removed": store.prune(days, max_bytes)}
    print(json.dumps(store.usage() | removed, indent=1))


def check_gpu(given: Given) -> None:
    from ...gpu_check import compare_devices, comparison_text

    require_range("variables", given["variables"], 4, 100, whole=True)
    comparisons = compare_devices(given["variables"])
    print(comparison_text(comparisons))
    if failed := [row.path for row in comparisons if not row.agrees]:
        raise RunError(f"the GPU disagrees with the CPU on {', '.join(failed)}")


def experts(given: Given) -> None:
    from ...experts.registry import COMMITTEES, expert_names, find_expert

    for name in expert_names():
        expert = find_expert(name)
        mark = "*" if any(name in members for members in COMMITTEES["default"].values()) else " "
        options = " ".join(f"{key}={value:g}" for key, value in expert.options.items())
        print(f"{mark} {name:16} {', '.join(expert.kinds):31} {options}".rstrip())
    print("* in the default committee")


def simulate(given: Given) -> None:
    from ...lab.simulation.output import write_simulation

    write_simulation(given.pop("out"), given)


def simulate_votes(given: Given) -> None:
    from ...lab.experiments.vote_simulation import plan_grid

    plan_grid(given)
    print(_run_flow("simulate_votes", given))


def benchmark(given: Given) -> None:
    from ..plans import plan_benchmark

    plan_benchmark(**given)
    print(_run_flow("benchmark", given))
