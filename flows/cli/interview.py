"""The questions of a run, in a terminal."""

import pandas as pd

from ...data.knowledge.rules import Knowledge
from ...errors import require_range
from ...result import Result
from ...runs.results.questions import MOST_QUESTIONS, answers_to, question_frame
from ...text import printable

_DONT_KNOW = ("", "?", "don't know", "dont know", "d")
_STOP = ("q", "quit")


def questions_text(frame: pd.DataFrame) -> str:
    if frame.empty:
        return "No edge's direction is in doubt, so there is nothing to ask."
    lines = [f"{number}. {text}" for number, text in enumerate(frame.text, 1)]
    return printable("\n".join([*lines, "To answer them in turn, add --out with a folder for the new run."]))


def _choices(a: str, b: str) -> tuple[str, dict[str, Knowledge]]:
    """The prompt, and what each reply means."""
    if not b:
        yes, no = answers_to(a, b).values()
        return "[y] yes  [n] no", {"y": yes, "yes": yes, "n": no, "no": no}
    a_first, b_first, neither = answers_to(a, b).values()
    replies = {a.casefold(): a_first, b.casefold(): b_first, "1": a_first, "2": b_first, "3": neither}
    return f"[1] {a}  [2] {b}  [3] neither can cause the other", replies


def _ask(a: str, b: str, text: str) -> Knowledge | None:
    """None if the user stops."""
    prompt, replies = _choices(a, b)
    print(printable(f"\n{text}"))
    while True:
        try:
            reply = input(printable(f"  {prompt}  [?] don't know  [q] stop: ")).strip().casefold()
        except EOFError:
            return None
        if reply in replies:
            return replies[reply]
        if reply in _DONT_KNOW + _STOP:
            return Knowledge() if reply in _DONT_KNOW else None


def interview(result: Result, count: int) -> Result | None:
    """The run under the user's answers, if they gave any. Each question is chosen in view of the earlier answers."""
    require_range("n", count, 1, MOST_QUESTIONS, whole=True)
    answers = Knowledge()
    asked: list[tuple[str, str]] = []
    latest = result
    while len(asked) < count and len(frame := question_frame(latest, 1, asked)):
        a, b, text = frame.loc[0, ["a", "b", "text"]]
        if (answer := _ask(a, b, text)) is None:
            break
        asked.append((a, b))
        if answer:
            answers = answers.merged(answer)
            latest = result.contest(knowledge=answers)
    print()
    return latest if answers else None
