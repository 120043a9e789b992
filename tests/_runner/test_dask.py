"""A real scheduler on loopback, with workers in processes of their own."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest
from distributed import LocalCluster, Nanny
from support import NSBENCH, stored, wait_until

import nsbench
from nsbench._runner import cluster as backend

pytestmark = pytest.mark.slow
# It notes the Dask worker whose child runs it, waits while the file `hold` exists, and draws on two things
# that a process has one of.
NOTED = """
import os, random, time

class Noted:
    def __init__(self, n_arms, horizon, folder: str, crash=False):
        self.folder, self.crash = folder, crash

    def select(self, t, rng):
        if self.crash:
            os._exit(0)
        if t == 0:
            open(f"{self.folder}/pid-{os.getppid()}", "w").close()
            random.seed(rng.random())
        while os.path.exists(f"{self.folder}/hold"):
            time.sleep(0.05)
        time.sleep(0.001)
        from helper import ARMS
        return random.choice(ARMS)

    def update(self, t, arm, reward):
        pass
"""


@contextlib.contextmanager
def cluster_of(workers, threads):
    with LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "allowed_failures": 0},
        worker_class=Nanny,
    ) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def threaded(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("elsewhere")), cluster_of(1, threads=4) as cluster:
        yield f"backend=dask address={cluster.scheduler_address}"


def noted(folder=".", arms=(0, 1)):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "noted.py").write_text(NOTED)
    Path(folder, "helper.py").write_text(f"ARMS = {arms}")
    return f"{folder}/noted.py:Noted"


def grid(keys=""):
    return f"run env=static env.horizon=20 policy=custom policy.folder={Path.cwd()} cache=false {keys}"


def pids():
    return {int(path.name[4:]) for path in Path().glob("pid-*")}


def assert_as_local(cli, words, on_cluster):
    for keys in (f"{on_cluster} out=dask", "n_jobs=1 out=local"):
        status, _, err = cli(f"{words} {keys}")
        assert status == 0, err
    on_dask, local = nsbench.load("dask"), nsbench.load("local")
    assert on_dask.runs.equals(local.runs)
    assert on_dask.curves.equals(local.curves)


def test_threads_give_the_same_runs_without_seeing_the_users_data(cli, threaded):
    Path("means.csv").write_text("a,b,c\n" + "0.2,0.5,0.7\n0.9,0.1,0.3\n" * 25)
    words = "run env=table env.path=means.csv policy=ucb1,thompson,uep runs=4 cache=false"
    assert_as_local(cli, words, threaded)


def test_users_policies_do_not_interleave_on_a_threaded_worker(cli, threaded):
    targets = f"{noted('left', (0, 1))},{noted('right', (2, 3))}"
    assert_as_local(cli, grid(f"policy.target={targets} runs=6"), threaded)


def test_a_task_that_kills_its_worker_fails_alone(cli, threaded):
    status, _, err = cli(grid(f"policy.target={noted()} policy.crash=true,false runs=1 {threaded} out=o"))
    assert status == 1
    assert "seed 0: its worker died" in err
    assert ["crash=false" in label for label in stored("o").policy] == [True]


def test_a_cluster_is_used_as_it_grows_from_nothing():
    Path("hold").touch()
    with cluster_of(0, threads=1) as cluster, Path("log").open("w") as log:
        words = grid(f"policy.target={noted()} runs=12 backend=dask address={cluster.scheduler_address}")
        process = subprocess.Popen([*NSBENCH, *words.split()], stderr=log)
        try:
            wait_until(lambda: "has no workers" in Path("log").read_text())
            cluster.scale(1)
            wait_until(lambda: len(pids()) == 1)
            cluster.scale(3)
            wait_until(lambda: len(pids()) == 3)  # Each is held in its first run.
            Path("hold").unlink()
            assert process.wait(120) == 0
        finally:
            process.kill()
        assert pids() == {worker.pid for worker in cluster.workers.values()}


def test_one_thread_is_a_cluster_too(cli):
    with cluster_of(1, threads=1) as cluster:
        words = grid(f"policy.target={noted()} runs=2 compiled=false")
        assert cli(f"{words} backend=dask address={cluster.scheduler_address}")[0] == 0
        assert pids() == {cluster.workers[0].pid} != {os.getpid()}


def test_a_cluster_that_stays_empty_fails_the_command(cli, monkeypatch):
    monkeypatch.setattr(backend, "_PATIENCE_MINUTES", 0.01)
    with cluster_of(0, threads=1) as cluster:
        status, _, err = cli(f"run env=static policy=ucb1 backend=dask address={cluster.scheduler_address}")
    assert status == 1
    assert "has had no workers" in err


def test_a_scheduler_that_stops_fails_the_command():
    with cluster_of(0, threads=1) as cluster, Path("log").open("w") as log:
        words = f"run env=static policy=ucb1 backend=dask address={cluster.scheduler_address}"
        process = subprocess.Popen([*NSBENCH, *words.split()], stderr=log)
        wait_until(lambda: cluster.scheduler.tasks or process.poll() is not None)
    try:
        assert process.wait(60) == 1
    finally:
        process.kill()
    assert "the Dask cluster failed" in Path("log").read_text()
