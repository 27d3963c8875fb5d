"""What a language model at an OpenAI-compatible endpoint suggests. It is sent names and descriptions, never rows."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import Future
from itertools import combinations, product
from threading import Thread
from urllib.parse import urlsplit

from ...data.knowledge.rules import Knowledge
from ...errors import InputError, RunError, without_secrets
from ...progress import say
from ...text import listed, printable
from ..names.model import Heading
from .draft import Draft

KEY = "OPENAI_API_KEY"
_MOST_COLUMNS = 100
_BELIEF = 0.8  # its answers are unchecked, so the data must be able to overrule them
_QUOTED = 120  # characters of a reply
_TASK = (
    "Sort the columns of a table into tiers, from causes to effects, so that no column can cause one in an earlier "
    "tier. Write one tier on each line, earliest first, with commas between its names. Columns whose order is unclear "
    "share a tier. Copy names exactly, use each once, and write nothing else."
)
_EXAMPLE = [
    {"role": "user", "content": "Columns:\nharvest\nsoil\nplant_height\nrain"},
    {"role": "assistant", "content": "soil, rain\nplant_height\nharvest"},
]


def _reply(headings: Sequence[Heading], url: str, model: str, timeout: float) -> str:
    import openai

    columns = [heading.name + (f": {heading.description}" if heading.description else "") for heading in headings]
    messages = [
        {"role": "system", "content": _TASK},
        *_EXAMPLE,
        {"role": "user", "content": "\n".join(["Columns:", *columns])},
    ]
    key = os.environ.get(KEY) or "none"  # the client wants one, and a local server does not
    client = openai.OpenAI(base_url=url, api_key=key, timeout=timeout, max_retries=0)
    answer: Future[str] = Future()

    def ask() -> None:
        try:
            completion = client.chat.completions.create(
                model=model,
                messages=messages,  # type: ignore[arg-type]
                temperature=0,
                max_tokens=100 + sum(len(heading.name) + 2 for heading in headings),
            )
            answer.set_result(str(completion.choices[0].message.content or ""))
        except Exception as error:
            answer.set_exception(error)

    # The client's limit is on each read, which a server that sends slowly never reaches.
    Thread(target=ask, daemon=True).start()
    try:
        return answer.result(timeout)
    except (TimeoutError, openai.APITimeoutError):
        raise RunError(f"the model at {url} did not answer within {timeout:g} seconds; raise --timeout") from None
    except openai.APIConnectionError:
        raise InputError(f"no server answers at {url}; check --model-url") from None
    except openai.AuthenticationError:
        raise InputError(f"the server at {url} needs a valid API key; set {KEY}") from None
    except openai.APIStatusError as error:
        said = " ".join(error.message.replace(key, "(the key)").split())[: 2 * _QUOTED]
        raise InputError(f"the server at {url} refused the model {model!r}: {said}") from None
    except (openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError):
        raise InputError(f"{url} is not an OpenAI-compatible endpoint; such addresses often end in /v1") from None


def tiers_in(reply: str, names: Sequence[str]) -> list[list[str]]:
    """The columns on each line. A column that appears on several lines is left out."""
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    answer = reply.rpartition("</think>")[2]
    lines = [
        list(dict.fromkeys(re.findall(rf"(?<!\w)(?:{longest_first})(?!\w)", line))) for line in answer.splitlines()
    ]
    placed = [name for line in lines for name in line]
    return [tier for line in lines if (tier := [name for name in line if placed.count(name) == 1])]


def from_language_model(headings: Sequence[Heading], url: str, model: str, timeout: float) -> Draft:
    try:
        is_web = urlsplit(url).scheme in ("http", "https") and urlsplit(url).port != 0
    except ValueError:
        is_web = False
    if not is_web:
        raise InputError(f"--model-url must be an address such as http://127.0.0.1:8000/v1; got {url!r}")
    if len(headings) > _MOST_COLUMNS:
        raise InputError(f"a language model can order at most {_MOST_COLUMNS} columns; choose them with --columns")
    say(f"sending the names and descriptions of {len(headings)} columns, and no rows, to {without_secrets(url)}")
    reply = _reply(headings, url, model, timeout)
    names = [heading.name for heading in headings]
    tiers = tiers_in(reply, names)
    left_out = [name for name in names if not any(name in tier for tier in tiers)]
    if len(tiers) < 2 or len(left_out) > len(names) / 2:
        raise RunError(f"the model {model!r} gave no order of the columns; it replied {printable(reply[:_QUOTED])!r}")
    pairs = [pair for earlier, later in combinations(tiers, 2) for pair in product(earlier, later)]
    remarks = ["Its order: " + " | ".join(", ".join(tier) for tier in tiers)]
    if left_out:
        remarks.append(f"It did not place {listed(left_out, 20)}.")
    return Draft(Knowledge(beliefs=[(a, b, _BELIEF) for a, b in pairs]), f"the language model {model}", remarks)
