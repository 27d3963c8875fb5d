"""What a language model at an OpenAI-compatible endpoint suggests. It is sent names and descriptions, never rows."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import Future
from ipaddress import ip_address
from itertools import combinations, product
from threading import Thread
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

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


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def proxy_for(url: str) -> str | None:
    """The proxy that the environment names for this address. A loopback address has none."""
    address, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or _is_loopback(address.hostname or "") or proxy_bypass(address.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _answer_in(reply: str, finish_reason: str | None, model: str) -> str:
    """What follows the thoughts. They name the columns too, in orders that the model may go on to reject."""
    if finish_reason == "length":
        raise RunError(
            f"the model {model!r} ran out of tokens before it finished; "
            "raise the server's limit, or choose fewer columns with --columns"
        )
    answer = reply.rpartition("</think>")[2].strip()
    if not answer or "<think>" in answer:
        raise RunError(f"the model {model!r} stopped before it answered; try again, or try another model")
    return answer


def _reply(headings: Sequence[Heading], url: str, model: str, timeout: float) -> tuple[str, str | None]:
    """The model's text, and why it ended."""
    import httpx
    import openai

    proxy = proxy_for(url)
    # A password may hold any character, so all before the last @ goes.
    through = f" through the proxy {re.sub('://.*@', '://', proxy)}" if proxy else ""
    try:
        transport = httpx.HTTPTransport(proxy=proxy)
    except (ValueError, ImportError, httpx.InvalidURL):  # their messages may quote the password
        raise InputError(
            f"cannot reach {url}{through}; a proxy needs a valid http(s):// address, or socks5:// and httpx[socks]"
        ) from None
    # With a transport of its own, the client picks no proxy. So the request goes only where it is announced to go.
    http = httpx.Client(transport=transport, follow_redirects=False)
    route = without_secrets(url) + through
    say(f"sending the names and descriptions of {len(headings)} columns, and no rows, to {route}")

    columns = [heading.name + (f": {heading.description}" if heading.description else "") for heading in headings]
    messages = [
        {"role": "system", "content": _TASK},
        *_EXAMPLE,
        {"role": "user", "content": "\n".join(["Columns:", *columns])},
    ]
    key = os.environ.get(KEY) or "none"  # the client wants one, and a local server does not
    client = openai.OpenAI(
        base_url=url,
        api_key=key,
        timeout=timeout,
        max_retries=0,
        http_client=http,  # type: ignore[arg-type]  # openai 3 names only httpx2's client, but takes this one too
    )
    answer: Future[tuple[str, str | None]] = Future()

    def ask() -> None:
        try:
            # Reasoning models refuse a temperature. Nor is there a limit on tokens: thoughts count towards it, and one
            # with room for them is refused by models with a short context.
            completion = client.chat.completions.create(model=model, messages=messages)  # type: ignore[arg-type]
            choice = completion.choices[0]
            answer.set_result((str(choice.message.content or ""), choice.finish_reason))
        except Exception as error:
            answer.set_exception(error)

    # The client's limit is on each read, which a server that sends slowly never reaches.
    Thread(target=ask, daemon=True).start()
    try:
        return answer.result(timeout)
    except (TimeoutError, openai.APITimeoutError):
        raise RunError(f"the model at {url} did not answer within {timeout:g} seconds; raise --timeout") from None
    except openai.APIConnectionError:
        raise InputError(f"no server answers at {route}; check --model-url") from None
    except openai.AuthenticationError:
        raise InputError(f"the server at {url} needs a valid API key; set {KEY}") from None
    except openai.APIStatusError as error:
        if error.response.has_redirect_location:
            target = printable(error.response.headers["Location"][: 2 * _QUOTED])
            raise InputError(f"{url} redirects to {target}; if you trust that server, name it in --model-url") from None
        said = " ".join(error.message.replace(key, "(the key)").split())[: 2 * _QUOTED]
        raise InputError(f"the server at {url} refused the model {model!r}: {said}") from None
    except (openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError):
        raise InputError(f"{url} is not an OpenAI-compatible endpoint; such addresses often end in /v1") from None


def tiers_in(reply: str, names: Sequence[str]) -> list[list[str]]:
    """The columns on each line. A column that appears on several lines is left out."""
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    lines = [list(dict.fromkeys(re.findall(rf"(?<!\w)(?:{longest_first})(?!\w)", line))) for line in reply.splitlines()]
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
    reply = _answer_in(*_reply(headings, url, model, timeout), model)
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
