"""How long the app takes to redraw after an objection, and a wide report to open. Needs Chromium on PATH.

python benchmarks/app.py
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

import causal_ensemble as ce

ACTIONS = 10


def saved_run(variables: int, folder: Path) -> Path:
    ce.simulate(variables=variables, rows=2000)[0].to_csv(folder / f"{variables}.csv", index=False)
    ce.discover(folder / f"{variables}.csv", workers=2).save(folder / f"run-{variables}")
    return folder / f"run-{variables}"


def redraws(page: Page, run: Path, causes: list[str]) -> list[float]:
    """From the click until the new page has loaded. Answers and objections take turns.

    The effects of `causes` are asked, and so are still being estimated at each click.
    """
    command = [Path(sys.executable).with_name("causal-ensemble"), "open", run, "--no-browser"]
    environment = os.environ | {"XDG_STATE_HOME": str(run.parent / f"state-{len(causes)}")}
    seconds = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as app:
        address = app.stdout.readline().strip()
        for cause in causes:
            query = {"kind": "effect", "question": {"cause": cause, "outcome": "x4"}}
            page.request.post(f"{address}ask", data={"query": query})
        page.goto(address)
        for number in range(ACTIONS):
            page.locator('.edge[display="inline"]').nth(3 * number).dispatch_event("click")
            page.wait_for_selector("#evidence .chart")
            button = page.locator("#question button" if number % 2 else ".choices button").nth(1)
            start = time.monotonic()
            with page.expect_navigation():
                button.dispatch_event("click")
            seconds.append(time.monotonic() - start)
        app.send_signal(signal.SIGINT)
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        run = saved_run(20, Path(folder))
        for causes in ([], ["x1", "x2", "x3"]):
            seconds = redraws(page, run, causes)
            case = f"20 columns, {len(causes)} questions"
            print(f"{case}: redrawn in {median(seconds):.2f} s (slowest {max(seconds):.2f})")
        report = saved_run(100, Path(folder)) / "report.html"
        start = time.monotonic()
        page.goto(report.as_uri())
        print(f"100 columns: {report.stat().st_size / 1e6:.1f} MB, open in {time.monotonic() - start:.2f} s")
