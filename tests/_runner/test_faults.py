"""After any fault, finished runs survive, and the same command gives the undisturbed results."""

import multiprocessing
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import NSBENCH, command, stored, wait_until

import nsbench
from nsbench._common.process_pool import ProcessPool
from nsbench._usercode.exits import try_in_worker

pytestmark = pytest.mark.slow

# Waits while the file `hold` exists, once any run is in the cache, so that a fault lands mid-grid.
SLOW = """
import glob, os, time

class Slow:
    def __init__(self, n_arms, horizon, crash=False):
        self.crash = crash

    def select(self, t, rng):
        if self.crash:
            os._exit(9)
        while t == 0 and os.path.exists("hold") and glob.glob("outputs/.cache/*/*.npz"):
            open(f"waiting-{os.getpid()}", "w").close()
            time.sleep(0.05)
        return int(rng.random() * 3)

    def update(self, t, arm, reward):
        pass
"""
GRID = "run env=piecewise_1 env.horizon=20000 policy=custom policy.target=slow.py:Slow runs=12"
SMALL = "run env=abrupt policy=ucb1 n_jobs=1"


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def undisturbed(cli):
    Path("slow.py").write_text(SLOW)
    assert cli(f"{GRID} n_jobs=1 cache_dir=elsewhere out=undisturbed")[0] == 0
    return nsbench.load("undisturbed")


def assert_same(folder, expected):
    assert nsbench.load(folder).runs.equals(expected.runs)
    assert nsbench.load(folder).curves.equals(expected.curves)


@pytest.mark.parametrize(("fault", "status"), [("ctrl-c", 130), ("kill -9", -9), ("killed worker", 0)])
def test_a_signal_mid_grid(cli, undisturbed, fault, status):
    Path("hold").touch()
    with Path("log").open("w") as log:
        process = subprocess.Popen(
            [*NSBENCH, *GRID.split(), "n_jobs=2", "out=o"],
            stderr=log,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background shell ignores it.
        )
    try:
        wait_until(lambda: len(list(Path().glob("waiting-*"))) == 2)
        children = psutil.Process(process.pid).children(recursive=True)
        if fault == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        elif fault == "kill -9":
            process.kill()
        else:
            os.kill(int(next(Path().glob("waiting-*")).name[8:]), signal.SIGKILL)
            Path("hold").unlink()
        assert process.wait(120) == status
        wait_until(lambda: all(map(is_gone, children)), 20)
    finally:
        Path("hold").unlink(missing_ok=True)
        process.kill()
    assert "Traceback" not in Path("log").read_text()

    status, _, err = cli(f"{GRID} n_jobs=1 out=o")
    assert status == 0
    assert int(re.search(r"(\d+) cached", err)[1]) > 0
    assert_same("o", undisturbed)


def test_a_policy_that_kills_its_worker_fails_alone():
    Path("slow.py").write_text(SLOW)
    done = command(f"{GRID} runs=1 policy.crash=true,false n_jobs=2 out=o")
    assert done.returncode == 1
    assert "custom[crash=true] on piecewise_1, seed 0: its worker died" in done.stderr
    assert list(stored("o").policy) == ["custom[crash=false]"]


def test_a_full_disk(cli):
    """A limit on file size makes writes fail midway, as a full disk does."""

    def limited(size):
        return command(
            f"{words} out=o", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        )

    words = "run env=abrupt policy=ucb1 policy.alpha=range(1,21) runs=5 n_jobs=1"
    cli(f"{words} cache_dir=elsewhere out=undisturbed")
    for size, cached in ((20_000, 0), (100_000, 100)):  # In the cache, then in the output folder.
        done = limited(size)
        assert done.returncode == 1
        assert "cannot store results" in done.stderr
        assert "Traceback" not in done.stderr
        assert len(list(Path("outputs").rglob("*.npz"))) == cached / 5
        assert not [*Path().rglob("*.tmp"), *Path().glob("o/*")]
    assert "100 cached" in cli(f"{words} out=o")[2]
    assert_same("o", nsbench.load("undisturbed"))


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:5000] + bytes([b[5000] ^ 1]) + b[5001:]],
    ids=["empty", "cut short", "one bit"],
)
def test_a_damaged_cache_entry_is_recomputed_with_a_warning(cli, damage):
    cli(f"{SMALL} out=first")
    (entry,) = Path("outputs").rglob("*.npz")
    entry.write_bytes(damage(entry.read_bytes()))
    assert "warning: the cache entry" in cli(f"{SMALL} out=second")[2]
    assert_same("second", nsbench.load("first"))


def test_damaged_compiled_code_is_recompiled(tmp_path):
    env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "home")}
    command(f"{SMALL} out=first", env=env)
    files = list(Path("home").rglob("*.nbc"))
    assert files
    for path in files:
        path.write_bytes(path.read_bytes()[:100])
    assert command(f"{SMALL} cache=false out=second", env=env).returncode == 0
    assert_same("second", nsbench.load("first"))


def test_two_commands_share_a_cache(undisturbed):
    both = [
        subprocess.Popen([*NSBENCH, *GRID.split(), "n_jobs=1"], stderr=subprocess.DEVNULL) for _ in range(2)
    ]
    assert [process.wait(120) for process in both] == [0, 0]
    folders = list(Path("outputs").glob("2*"))
    assert len(folders) == 2
    for folder in folders:
        assert_same(folder, undisturbed)


def test_nothing_writable_but_out():
    """Folders under a file cannot be made even by root, for whom permissions mean nothing."""
    shutil.copytree(Path(nsbench.__file__).parent, "nsbench", ignore=shutil.ignore_patterns("__pycache__"))
    Path("outputs").touch()
    home = str(Path("outputs/home").absolute())
    env = {**os.environ, "HOME": home, "XDG_CACHE_HOME": home, "PYTHONDONTWRITEBYTECODE": "1"}
    installed = set(Path("nsbench").rglob("*"))
    done = command(f"{SMALL} out=o", env=env)
    assert (done.returncode, len(stored("o"))) == (0, 25)
    assert "cannot cache" in done.stderr
    assert set(Path("nsbench").rglob("*")) == installed


def test_the_cache_can_be_inspected_and_pruned(cli, tmp_path, monkeypatch):
    cli(f"{SMALL} runs=7")
    (old,) = Path("outputs/.cache").iterdir()
    cli(f"{SMALL} env=static")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    Path("outputs/.cache/mine").mkdir()
    assert re.search(r"abrupt +ucb1 +7 ", cli("cache")[1])
    os.utime(old, (0, 0))
    assert "pruned results: 1 entries" in cli("cache prune")[1]
    assert not old.exists()
    cli("cache prune --all")
    assert [path.name for path in Path("outputs/.cache").iterdir()] == ["mine"]


FOREVER = """
from typing import NamedTuple

class Forever(NamedTuple):
    n_arms: int

    def select(self, t, rng):
        print("looping")
        while rng.random() < self.n_arms:
            pass
        return 0

    def update(self, t, arm, reward):
        pass
"""
# It has no main guard.
FOREVER_FROM_PYTHON = f"""{FOREVER}
import nsbench, psutil
try:
    nsbench.run("static", Forever, runs=1, n_jobs=1)
except KeyboardInterrupt:
    assert not [child for child in psutil.Process().children() if "LokyProcess" in str(child.cmdline())]
    raise SystemExit(130)
"""


@pytest.mark.parametrize("source", [FOREVER, FOREVER_FROM_PYTHON], ids=["command", "python"])
def test_ctrl_c_stops_a_compiled_policy_that_loops_forever(source):
    Path("forever.py").write_text(source)
    words = "run env=static policy=custom policy.target=forever.py:Forever runs=1 n_jobs=1"
    with Path("log").open("w") as log:
        process = subprocess.Popen(
            [*NSBENCH, *words.split()] if source is FOREVER else [sys.executable, "forever.py"],
            stdout=log,
            stderr=log,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        wait_until(lambda: "looping" in Path("log").read_text() or process.poll() is not None)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    finally:
        process.kill()
    assert "Traceback" not in Path("log").read_text()


def policy_that(select="pass", init="pass"):
    Path("mine.py").write_text(
        "import os\n"
        "class Mine:\n"
        f"    def __init__(self, n_arms, horizon): {init}\n"
        f"    def select(self, t, rng): {select}; return 0\n"
        "    def update(self, t, arm, reward): pass\n"
    )
    return "run env=static env.horizon=1 policy=custom policy.target=mine.py:Mine runs=1"


@pytest.mark.parametrize("keys", ["n_jobs=1", "n_jobs=1 compiled=false"])
def test_a_policy_that_exits_with_status_0_is_a_failed_run(keys):
    one_core = {**os.environ, "LOKY_MAX_CPU_COUNT": "1"}
    done = command(f"{policy_that('os._exit(0)')} {keys}", env=one_core)
    assert done.returncode == 1
    assert "1 of 1 runs failed" in done.stderr
    assert "worker died" in done.stderr


def test_a_policy_that_exits_as_it_is_built_is_refused():
    done = command(policy_that(init="os._exit(0)"))
    assert done.returncode == 2
    assert "cannot set up policy=custom: it ended the process" in done.stderr


def test_a_file_that_exits_as_it_is_imported_is_refused():
    Path("mine.py").write_text("from os import _exit\n_exit(0)\n")
    done = command("run env=static policy=custom policy.target=mine.py:Mine")
    assert done.returncode == 2
    assert "cannot load mine.py: it ended the process" in done.stderr


def test_an_installed_policy_that_exits_is_refused():
    policy_that(init="os._exit(0)")
    Path("site-packages").mkdir()
    Path("mine.py").rename("site-packages/installed.py")
    env = {**os.environ, "PYTHONPATH": str(Path("site-packages").absolute())}
    done = command("run env=static policy=custom policy.target=installed:Mine runs=1", env=env)
    assert done.returncode == 2 and "it ended the process" in done.stderr


def test_a_file_is_not_blamed_for_an_idle_worker_that_was_killed():
    with ProcessPool(1) as pool:
        worker = psutil.Process(pool.submit(os.getpid).result())
    worker.kill()
    try_in_worker("cannot load mine.py", Path("called").absolute().touch)
    assert Path("called").exists()


def test_print_and_breakpoint_work_in_plain_python():
    words = policy_that("print('round', t); breakpoint()")
    done = command(f"{words} compiled=false n_jobs=1", input="p t + 4242\ncontinue\n")
    assert done.returncode == 0
    assert "round 0" in done.stdout
    assert "4242" in done.stdout


def test_a_worker_is_kept_until_the_current_directory_changes(cli, monkeypatch):
    def worker():
        assert cli(policy_that("open('pid', 'w').write(str(os.getpid()))") + " n_jobs=1 cache=false")[0] == 0
        return int(Path("pid").read_text())

    first = worker()
    assert worker() == first != os.getpid()
    Path("other").mkdir()
    monkeypatch.chdir("other")
    assert worker() != first
    wait_until(lambda: not psutil.pid_exists(first), 30)


def test_a_process_that_may_have_no_children_runs_a_users_policy_itself(cli, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert cli(f"{policy_that()} n_jobs=1")[0] == 0
