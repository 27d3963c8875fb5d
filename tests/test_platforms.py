"""Paths that other systems, GPUs and storage drivers take, reached here through stand-ins for them."""

import os
import subprocess
import sys
from types import SimpleNamespace

import fsspec
import psutil
import pytest
import torch
from markdown_it import MarkdownIt
from processes import alive, wait_for

import causal_ensemble as ce
from causal_ensemble import devices
from causal_ensemble.files import read_bytes, without_file_scheme
from causal_ensemble.runs.workers import lifetime

SLEEPER = (
    "import sys, time; from causal_ensemble.runs.workers.lifetime import die_with_parent; "
    "sys.platform = 'darwin'; die_with_parent(); print(flush=True); time.sleep(100)"
)


def test_without_linux_a_busy_child_still_ends_with_its_parent():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        environment = os.environ | {lifetime._PARENT: str(parent.pid)}
        with subprocess.Popen([sys.executable, "-c", SLEEPER], env=environment, stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            assert child.poll() is None
            parent.kill()
            assert child.wait(20) == 1


def test_without_process_groups_a_childs_own_programs_are_killed_too(monkeypatch):
    monkeypatch.delattr(os, "killpg", raising=False)
    starter = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import time; time.sleep(100)'])"
    with psutil.Popen([sys.executable, "-c", starter]) as child:
        family = [child, *wait_for(child.children)]
        lifetime.kill_with_children(child.pid)
        wait_for(lambda: not alive(family), 20)


def test_a_file_url_of_windows_is_a_path():
    assert [without_file_scheme(url) for url in ("file:///C:/runs", "file:///runs")] == ["C:/runs", "/runs"]


@pytest.fixture
def listed_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_has_driver", lambda: True)
    devices.gpu_trouble.cache_clear()
    yield
    devices.gpu_trouble.cache_clear()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine on which CUDA fails")
def test_a_gpu_that_torch_cannot_use_gives_the_cpus_result_and_a_notice(small, small_run, listed_gpu):
    result = ce.discover(small[0], resamples=6)
    assert result.pairs.equals(small_run.pairs)
    assert any("cannot use the GPU" in notice and "the CPU is used" in notice for notice in result.notices)
    with pytest.raises(ce.InputError, match="cannot use the GPU"):
        ce.discover(small[0], device="cuda")


def test_a_full_gpu_is_passed_over(listed_gpu, monkeypatch):
    def compute(device):
        if device == "cuda":
            raise torch.OutOfMemoryError
        return device

    monkeypatch.setattr(torch, "ones", lambda *shape, device: torch.zeros(shape))
    for free, why in ((2**20, "the GPU has only 1 MiB of free memory"), (2**33, "the GPU ran out of memory")):
        devices.gpu_trouble.cache_clear()
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda free=free: (free, 2**34))
        assert devices.on_best_device("auto", compute) == ("cpu", why)


def error_with(cause=None, kind=Exception, **attributes):
    error = kind("no")
    vars(error).update(attributes)
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "message"),
    [
        pytest.param(PermissionError("Access Denied"), "permission denied", id="s3fs"),
        pytest.param(OSError("Forbidden: b/lab/o"), "permission denied", id="gcsfs 403"),
        pytest.param(error_with(code=401), "permission denied", id="gcsfs 401"),
        pytest.param(error_with(error_with(status_code=403), RuntimeError), "permission denied", id="adlfs"),
        pytest.param(error_with(error_with(status=403), FileNotFoundError), "permission denied", id="http 403"),
        pytest.param(error_with(error_with(status=404), FileNotFoundError), "does not exist", id="http 404"),
        pytest.param(error_with(code=500), "data.csv: no$", id="gcsfs 500"),
    ],
)
def test_each_drivers_refusal_is_a_lack_of_permission(monkeypatch, error, message):
    def size(path):
        raise error

    store = SimpleNamespace(invalidate_cache=lambda: None, size=size)
    monkeypatch.setattr(fsspec, "url_to_fs", lambda url: (store, "lab/data.csv"))
    with pytest.raises(ce.InputError, match=message):
        read_bytes("store://lab/data.csv")


def test_an_artifacts_text_stays_text_without_entities():
    from causal_ensemble.tasks.artifacts import _as_markdown

    plain = "'blood_pressure' (mm Hg) is 3.5% higher; add --group id."
    assert _as_markdown(plain) == plain
    marked = "# *a* _b_ [c](d) <i>e</i> `f` &amp; \\ ~~g~~ ![h](i)"
    (inline,) = [token for token in MarkdownIt().parse(_as_markdown(marked)) if token.type == "inline"]
    assert [(token.type, token.content) for token in inline.children] == [("text", marked)]


def test_a_name_that_prefect_made_up_is_known_from_either_word():
    from causal_ensemble.flows.naming import _is_made_up

    names = ("quick-fox", "zzz-fox", "brave-zzz", "my-check", "nightly")
    assert [_is_made_up(name) for name in names] == [True, True, True, False, False]
