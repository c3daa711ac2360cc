"""A real scheduler and two worker processes, all on 127.0.0.1."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import torch
from distributed import Client, LocalCluster

from uqbook.lab.datasets.images import Split
from uqbook.lab.engine import scheduling
from uqbook.lab.engine.jobs import closure
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.sampling import EnsembleSamples, Logits
from uqbook.lab.models.training import Trained

MEMBERS = tuple(
    Trained(Network("lenet"), Recipe(20, 50, 0.005, "adam"), Split("mnist", "train", 200, packed=True), seed)
    for seed in range(3)
)
LOGITS = Logits(EnsembleSamples(MEMBERS), Split("mnist", "test", 50, packed=True))


@pytest.fixture
def serial(fresh_workspace):
    """On one thread, like a worker, so that every sum is taken in the same order."""
    threads, workspace = torch.get_num_threads(), fresh_workspace("serial")
    torch.set_num_threads(1)
    assert [left for _, left in scheduling.run(workspace, [LOGITS])] == [3, 2, 1, 0]
    torch.set_num_threads(threads)
    return workspace.get(LOGITS)["logits"]


def test_a_cluster_gives_the_serial_result_though_a_worker_is_killed(fresh_workspace, serial):
    workspace = fresh_workspace()
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        processes = client.run(os.getpid)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(lambda: list(scheduling.run(workspace, [LOGITS], cluster.scheduler_address)))
            while not (running.done() or any(workspace.cache.folder.glob("*-progress.safetensors"))):
                time.sleep(0.005)
            busy = next(worker for worker, tasks in client.processing().items() if tasks)
            psutil.Process(processes[busy]).kill()
            finished = [job for job, _ in running.result()]
    assert set(finished) == {*MEMBERS, LOGITS}
    assert all(workspace.has(job) for job in closure([LOGITS]) if job.stored)
    assert torch.equal(workspace.get(LOGITS)["logits"], serial)
    assert list(scheduling.run(workspace, [LOGITS], "local")) == []


def test_local_workers_give_the_serial_result(fresh_workspace, serial):
    workspace = fresh_workspace()
    assert len(list(scheduling.run(workspace, [LOGITS], "local:1"))) == 4
    assert torch.equal(workspace.get(LOGITS)["logits"], serial)


def test_each_local_worker_sees_one_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    assert scheduling.worker_environments("cuda") == [{"CUDA_VISIBLE_DEVICES": "2"}, {"CUDA_VISIBLE_DEVICES": "5"}]
