"""A real S3 server and a real web server, both on loopback."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pandas as pd
import pytest
import s3fs
from processes import free_port, run, running, wait_for

import causal_ensemble as ce


@pytest.fixture(scope="module")
def s3():
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    with running("moto_server", "-H", "127.0.0.1", "-p", port), pytest.MonkeyPatch.context() as patch:
        settings = {"ENDPOINT_URL": address, "ACCESS_KEY_ID": "k", "SECRET_ACCESS_KEY": "s"}
        for name, value in (settings | {"EC2_METADATA_DISABLED": "true", "DEFAULT_REGION": "us-east-1"}).items():
            patch.setenv(f"AWS_{name}", value)
        wait_for(lambda: httpx.get(address).is_success)
        store = s3fs.S3FileSystem(use_listings_cache=False)
        store.mkdir("lab")
        yield store
        s3fs.S3FileSystem.clear_instance_cache()


@pytest.mark.slow
def test_discovery_keeps_a_history_and_reports_drift(s3, small):
    frame, (_, effect) = small[0], small[1].edges[0]
    for table in (frame, frame.assign(**{effect: frame[effect].sample(frac=1, random_state=0).to_numpy()})):
        s3.pipe_file("lab/data.csv", table.to_csv(index=False).encode())
        options = ("--out", "s3://lab/history/", "--keep-history", "--resamples", 6, "--no-server")
        run("causal-ensemble", "discover", "s3://lab/data.csv", *options)
    first, second = sorted(s3.ls("lab/history"))
    drift = ce.load_run(f"s3://{second}/").record["drift"]
    assert (drift["previous"], drift["data_changed"]) == (first.split("/")[-1], True)
    assert any(own["change"] == "lost" and effect in (own["source"], own["target"]) for own in drift["changes"])


def test_a_run_is_replaced_and_other_commands_read_it(s3, small, small_run, cli, tmp_path):
    s3.call_s3("put_object", Bucket="lab", Key="run/", Body=b"")  # as a console makes a folder
    for _ in range(2):
        small_run.save("s3://lab/run")
    assert ce.evaluate("s3://lab/run/", small[1]) == ce.evaluate(small_run.graph, small[1])
    assert ce.aggregate("s3://lab/run").pairs.equals(small_run.pairs)
    for expert in ("one", "two"):
        s3.pipe_file(f"lab/votes/{expert}/0.csv", s3.cat_file("lab/run/edges.csv"))
    assert ce.aggregate("s3://lab/votes").graph.edges == small_run.graph.edges


def test_a_network_resumes_from_the_store(s3, small_csv, cli):
    command = ("network", small_csv, "--target", "x1", "--epochs", 2)
    assert cli(*command, "--out", "s3://lab/model")[0] == 0
    status, output, _ = cli(*command, "--resume", "s3://lab/model", "--threshold", 0.01, "--out", "s3://lab/model-2")
    assert (status, len(json.loads(output)["rounds"])) == (0, 2)


def test_a_broken_upload_is_no_run_and_can_be_repeated(s3, small_run, monkeypatch):
    def break_off(self, local, remote):
        self.pipe_file(remote, b"half")
        raise ConnectionError("the line went dead")

    with monkeypatch.context() as patch, pytest.raises(ce.RunError, match="the line went dead"):
        patch.setattr(s3fs.S3FileSystem, "put_file", break_off, raising=False)
        for instance in s3fs.S3FileSystem._cache.values():
            patch.setattr(instance, "put_file", partial(break_off, instance))
        small_run.save("s3://lab/broken")
    with pytest.raises(ce.InputError, match="not a run folder"):
        ce.load_run("s3://lab/broken")
    small_run.save("s3://lab/broken")
    assert ce.load_run("s3://lab/broken").graph == small_run.graph


def test_mistakes_are_one_clear_error(s3, small_csv, cli):
    status, _, errors = cli("discover", small_csv, "--out", "s3://lba/run")
    assert (status, "no bucket 'lba'" in errors, s3.exists("lba")) == (2, True, False)
    status, _, errors = cli("discover", "s3://not a bucket/data.csv", "--out", "s3://lab/new")
    assert (status, errors.startswith("error: ")) == (2, True)


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"127.0.0.1:{server.server_port}"
    server.shutdown()


def test_a_signed_url_is_read_by_its_ending_and_its_secrets_are_not_kept(web, small, tmp_path, cli):
    small[0].to_parquet(tmp_path / "data.parquet")
    ce.discover(f"http://ann:hunter2@{web}/data.parquet?X-Amz-Signature=sesame", resamples=3).save(tmp_path / "run")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "run").iterdir()).decode(errors="ignore")
    errors = cli("discover", f"http://ann:hunter2@{web}/gone.csv?sig=sesame", "--out", tmp_path / "other")[2]
    assert "data.parquet" in stored and "gone.csv" in errors
    assert not any(secret in stored + errors for secret in ("hunter2", "sesame"))
    assert "holds a password" in cli("serve", f"http://{web}/data.parquet?sig=sesame", "--cron", "@daily")[2]


def test_a_run_folder_names_no_rare_category_and_stays_private(small, tmp_path):
    wards = pd.Series([f"Patient {number % 12}" for number in range(600)])
    diagnosis = pd.Series(["flu", "cold"] * 300).mask(wards.index == 7, "kuru")
    (tmp_path / "run").mkdir(0o700)
    ce.discover(small[0].assign(patient=wards, diagnosis=diagnosis), resamples=3).save(tmp_path / "run")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "run").iterdir()).decode(errors="ignore")
    assert "diagnosis" in stored and "kuru" not in stored and "Patient 3" not in stored
    assert (tmp_path / "run").stat().st_mode & 0o777 == 0o700
