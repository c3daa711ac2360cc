from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import uqbook
from uqbook.measures import streaming
from uqbook.measures.threads import map_on_cores

LOGITS = torch.from_numpy(np.random.default_rng(0).standard_normal((101, 4, 5)))


@pytest.fixture(autouse=True)
def _two_threads_and_small_chunks(monkeypatch):
    monkeypatch.setattr(streaming, "CHUNK_ON_CPU", 200)
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize("rule", ["log", "brier"])
def test_the_number_of_threads_changes_no_digit(rule, mode):
    with mode():
        together = uqbook.decompose(logits=LOGITS.clone(), rule=rule)
    torch.set_num_threads(1)
    alone = uqbook.decompose(logits=LOGITS, rule=rule)
    assert all(torch.equal(together[name], alone[name]) for name in alone)


def test_the_first_fault_is_reported_and_the_users_setting_survives():
    logits = LOGITS.clone()
    logits[40:, 1, 2] = torch.nan
    with pytest.raises(ValueError, match=r"logits\[40, 1, 2\]"):
        uqbook.decompose(logits=logits)
    with ThreadPoolExecutor(1) as new_thread:
        assert torch.get_num_threads() == new_thread.submit(torch.get_num_threads).result() == 2


def test_jobs_are_not_taken_far_ahead():
    jobs = iter(range(1000))
    results = map_on_cores(abs, jobs)
    assert next(results) == 0
    results.close()
    assert next(jobs) < 20
