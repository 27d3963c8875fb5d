"""`check-gpu`. Without a GPU, the CPU stands in for it."""

import numpy as np
import pytest
import torch

from causal_ensemble import gpu_check


@pytest.mark.slow
@pytest.mark.long
def test_every_path_runs_and_gives_something_to_compare():
    comparisons = gpu_check.compare_devices(6, "cuda" if torch.cuda.is_available() else "cpu", steps=2000)
    assert {"the ot estimator", "the expert dagma", "the expert castle"} <= {row.path for row in comparisons}
    assert all(row.agrees for row in comparisons), gpu_check.comparison_text(comparisons)


@pytest.mark.parametrize(("on_gpu", "status"), [(1.001, 0), (1.5, 1), (np.nan, 1)])
def test_the_command_fails_where_the_devices_disagree(cli, monkeypatch, on_gpu, status):
    path = "a path", lambda device: np.array([on_gpu if device == "cuda" else 1.0]), 0.01
    monkeypatch.setattr(gpu_check, "_paths", lambda *_: [path])
    monkeypatch.setattr(gpu_check, "resolve_device", str)
    found, output, errors = cli("check-gpu")
    assert (found, "speed-up" in output, "disagrees with the CPU on a path" in errors) == (status, True, bool(status))


@pytest.mark.skipif(torch.cuda.is_available(), reason="has one")
def test_without_a_gpu_it_says_so(cli):
    status, _, errors = cli("check-gpu")
    assert status == 2 and "no CUDA GPU" in errors
