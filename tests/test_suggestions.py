"""Drafts of knowledge, from the shipped model and from language models on loopback."""

import json
import os
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from processes import free_port, running, wait_for

import causal_ensemble as ce
from causal_ensemble.data.knowledge.formats import read_knowledge
from causal_ensemble.vote.suggestions import language_model

NHEFS = Path(__file__).parents[1] / "examples/nhefs/data.csv"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def completion(content, finish_reason="stop", **fields):
    choice = {"message": {"content": content, **fields}, "finish_reason": finish_reason}
    return json.dumps({"choices": [choice]}).encode()


@contextmanager
def endpoint(reply, status=200, seconds_per_byte=0, location=None):
    """Yields its address, and the requests that it got. A `reply` in bytes is the whole body."""
    requests = []
    body = reply if isinstance(reply, bytes) else completion(reply)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.headers, self.rfile.read(int(self.headers["Content-Length"])).decode()))
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            if location:
                self.send_header("Location", location)
            self.end_headers()
            with suppress(OSError):
                for byte in body:
                    self.wfile.write(bytes([byte]))
                    time.sleep(seconds_per_byte)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", requests
        server.shutdown()


@pytest.fixture
def ask(cli, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=["age", "wage", "v3"])
    frame.assign(town=["Secretville", "Hiddenham"] * 25).to_csv(tmp_path / "data.csv", index=False)

    def run(url, *options, model="m"):
        arguments = ("--out", tmp_path / "k.toml", "--model-url", url, "--model", model, *options)
        return cli("suggest", tmp_path / "data.csv", *arguments)

    return run


@pytest.fixture
def proxy(monkeypatch):
    """The address and the requests of a proxy that answers in the model's place. The environment names no other."""
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    with endpoint("age\nwage\nv3") as (url, requests):
        yield url.removesuffix("/v1"), requests


def test_the_shipped_model_drafts_a_file_that_a_run_takes_and_never_replaces_one(cli, tmp_path):
    assert cli("suggest", NHEFS, "--out", tmp_path / "k.toml")[0] == 0
    knowledge = read_knowledge(tmp_path / "k.toml")
    assert set(knowledge.exogenous) == {"age", "sex"} and "died_by_1992" in knowledge.tiers[-1]
    assert ("weight_1971", "weight_1982") in [belief[:2] for belief in knowledge.beliefs]
    assert ("age", "died_by_1992") in ce.discover(NHEFS, knowledge=knowledge, resamples=2).graph.edges
    status, _, error = cli("suggest", NHEFS, "--out", tmp_path / "k.toml")
    assert status == 2 and "already exists" in error


def test_unknown_and_awkward_names_give_a_valid_file(cli, tmp_path, small):
    names = ['age "years"\\', "death\nrequired = 1", "x1", 'zq\nforbidden = [["x1", "x2"]]', "x2", "]"]
    small[0].set_axis(names, axis=1).to_csv(tmp_path / "data.csv", index=False)
    assert cli("suggest", tmp_path / "data.csv", "--out", tmp_path / "k.toml")[0] == 0
    knowledge = read_knowledge(tmp_path / "k.toml")
    assert not knowledge.constraints(names).allowed[1, 0] and not knowledge.forbidden
    assert "unknown to it" in (tmp_path / "k.toml").read_text()


def test_a_language_model_gets_no_rows_and_its_reply_becomes_beliefs(ask, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sesame")
    (tmp_path / "book.csv").write_text("name,description\nv3,hours worked\n")
    with endpoint("Sure!\n1. age, luck\n2. `v3`\n3. wage") as (url, requests):
        status, _, error = ask(url, "--codebook", tmp_path / "book.csv")
    ((headers, sent),) = requests
    assert status == 0 and error.startswith("sending the names and descriptions of 4 columns, and no rows")
    assert "v3: hours worked" in sent and "Secretville" not in sent and headers["Authorization"] == "Bearer sesame"
    beliefs = [("age", "v3", 0.8), ("age", "wage", 0.8), ("v3", "wage", 0.8)]
    assert read_knowledge(tmp_path / "k.toml") == ce.Knowledge(beliefs=beliefs)
    assert "sesame" not in (tmp_path / "k.toml").read_text() + error


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({"reply": "As a table, I like age\nage\nage"}, "gave no order of the columns"),
        ({"reply": completion("Perhaps age\nthen wage\nor v3", "length")}, "ran out of tokens"),
        ({"reply": completion(None, "length", reasoning_content="age\nwage\nv3")}, "ran out of tokens"),
        ({"reply": "<think>Perhaps age\nthen wage\nor v3"}, "stopped before it answered"),
        ({"reply": "<think>age\nwage\nv3</think>\n"}, "stopped before it answered"),
        ({"reply": completion("", reasoning_content="age\nwage\nv3")}, "stopped before it answered"),
        ({"reply": b"<html>"}, "not an OpenAI-compatible endpoint"),
        ({"reply": b"{}"}, "not an OpenAI-compatible endpoint"),
        ({"reply": b'{"error": "sesame may not use m"}', "status": 404}, "refused the model 'm'"),
        ({"reply": b"{}", "status": 401}, "set OPENAI_API_KEY"),
        ({"reply": "age\nwage\nv3", "seconds_per_byte": 0.2}, "did not answer within 2 seconds"),
    ],
)
def test_a_bad_server_gets_one_error_and_no_file(ask, tmp_path, monkeypatch, server, cause):
    monkeypatch.setenv("OPENAI_API_KEY", "sesame")
    with endpoint(**server) as (url, _):
        status, _, error = ask(url, "--timeout", 2 if "seconds_per_byte" in server else 60)
    assert status in (1, 2) and error.count("error:") == 1 and cause in error and "sesame" not in error
    assert not (tmp_path / "k.toml").exists()


@pytest.mark.parametrize("opening", ["<think>", ""])  # some chat templates open the thoughts in the prompt
def test_a_reasoning_model_gets_no_limit_or_temperature_and_only_its_answer_counts(ask, tmp_path, opening):
    with endpoint(f"{opening}wage\nage\ntown</think>\nage\nwage") as (url, requests):
        assert ask(url)[0] == 0
    assert json.loads(requests[0][1]).keys() == {"model", "messages"}
    assert read_knowledge(tmp_path / "k.toml") == ce.Knowledge(beliefs=[("age", "wage", 0.8)])


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_proxy_gets_nothing_that_is_meant_for_loopback(ask, proxy, monkeypatch, variable, host):
    address, proxied = proxy
    monkeypatch.setenv(variable, address)
    with endpoint("age\nwage\nv3") as (url, requests):
        status, _, error = ask(url.replace("127.0.0.1", host))
    assert not proxied and status == 0 and len(requests) == 1 and "proxy" not in error.splitlines()[0]


def test_the_proxy_follows_the_scheme_and_spares_all_of_loopback_and_no_proxy(proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy[0])
    monkeypatch.setenv("NO_PROXY", "near.invalid")
    direct = ["https://127.8.9.10", "https://[::1]:8000", "https://LOCALHOST", "https://near.invalid:8000"]
    assert not any(map(language_model.proxy_for, [*direct, "http://far.invalid"]))
    assert language_model.proxy_for("https://localhost.invalid") == proxy[0]


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_proxy_that_is_used_is_announced_without_its_credentials(ask, proxy, monkeypatch, scheme):
    address, proxied = proxy
    monkeypatch.setenv("HTTP_PROXY", address.replace("http://", f"{scheme}alibaba:sesame@"))
    status, _, error = ask("http://model.invalid/v1")
    assert status == 0 and f"to http://model.invalid/v1 through the proxy {address}\n" in error
    assert "alibaba" not in error and "sesame" not in error
    ((headers, _),) = proxied
    assert headers["Host"] == "model.invalid" and headers["Proxy-Authorization"]


@pytest.mark.parametrize("setting", ["ftp://me:sesame@{}", "http://me:sesame/1@{}", "http://me:sesame@{}"])
def test_a_proxy_that_is_malformed_or_has_stopped_gets_one_error(ask, proxy, monkeypatch, setting):
    monkeypatch.setenv("HTTP_PROXY", setting.format(f"127.0.0.1:{free_port()}"))
    status, _, error = ask("http://model.invalid/v1")
    assert status == 2 and "the proxy" in error.partition("error:")[2] and "sesame" not in error


def test_a_redirect_is_not_followed(ask):
    with endpoint("age\nwage\nv3") as (elsewhere, requests), endpoint(b"", 307, location=elsewhere) as (url, _):
        status, _, error = ask(url)
    assert not requests and status == 2 and f"redirects to {elsewhere}" in error


def test_a_server_that_has_stopped_and_a_bad_address(ask):
    with endpoint("") as (url, _):
        pass
    assert "no server answers" in ask(url)[2]
    assert "must be an address" in ask("my model")[2]


@pytest.mark.slow
@pytest.mark.long
def test_a_real_server_with_a_small_model_is_understood(ask, tmp_path):
    """The model is too small to be right, so this holds only that its reply is read, and checked."""
    port = free_port()
    with running("transformers", "serve", "--host", "127.0.0.1", "--port", port, "--device", "cpu"):
        wait_for(lambda: httpx.get(f"http://127.0.0.1:{port}/health").is_success)
        status, _, error = ask(f"http://127.0.0.1:{port}/v1", "--timeout", 300, model=SMALL_MODEL)
    if status == 0:
        knowledge = read_knowledge(tmp_path / "k.toml")
        assert knowledge.beliefs and knowledge == ce.Knowledge(beliefs=knowledge.beliefs)
        knowledge.constraints(["age", "wage", "v3", "town"])
    else:
        assert "gave no order of the columns; it replied '" in error and "replied ''" not in error
