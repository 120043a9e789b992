"""Kills, full disks and rival processes. Each runs in a process of its own, whose children are forks."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from nsbench import Bandit

pytestmark = pytest.mark.slow

PRELUDE = """
import os, random, resource, signal, threading, time
from nsbench import Bandit

acknowledged = os.open("acknowledged", os.O_WRONLY | os.O_APPEND | os.O_CREAT)

def opened():
    return Bandit("a.db", "thompson", ["a", "b", "c"], wait=0.02)

def visit(bandit):
    choice = bandit.choose()
    os.write(acknowledged, f"choice {choice.id} {choice.arm}\\n".encode())
    for _ in range(random.randrange(3)):
        if bandit.reward(choice.id, reward := random.random() * (choice.arm < "c" or 0.9)):
            os.write(acknowledged, f"reward {choice.id} {reward}\\n".encode())

def forked(work):
    if pid := os.fork():
        return pid
    status = 1
    try:
        work()
        status = 0
    finally:
        os._exit(status)
"""
KILLS = """
def serve():
    bandit = opened()
    def forever():
        try:
            while True:
                visit(bandit)
        finally:
            os._exit(1)
    threads = [threading.Thread(target=forever) for _ in range(8)]
    for thread in threads:
        thread.start()
    threads[0].join()

Bandit(policy="thompson")
moments = random.Random(0)
for kill in range(50):
    size, child = os.path.getsize("acknowledged"), forked(serve)
    while kill % 5 and os.path.getsize("acknowledged") == size:  # The others may catch it as it starts.
        assert os.waitpid(child, os.WNOHANG) == (0, 0)
        time.sleep(0.002)
    time.sleep(moments.random() / 20)
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
"""
WORKERS = """
def work(bandit):
    for _ in range(500):
        visit(bandit)

Bandit(policy="thompson")
children = [forked(lambda: work(opened())) for _ in range(3)]  # They race to make the file.
preloaded = opened()
visit(preloaded)
children += [forked(lambda: work(preloaded)) for _ in range(2)]
preloaded.close()
assert [os.waitpid(child, 0)[1] for child in children] == [0] * 5
"""
FULL_DISK = """
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
bandit, errors = opened(), 0
for room in range(100_000, 200_000, 9_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    for _ in range(30):
        try:
            visit(bandit)
        except OSError as error:
            errors += 1
            assert "nothing has changed" in str(error)
assert errors > 100
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
for _ in range(100):
    visit(bandit)
"""

INTERRUPTS = """
signal.signal(signal.SIGALRM, signal.default_int_handler)
bandit, interrupts = opened(), 0
while interrupts < 200:
    visit(bandit)
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-6, 2e-4))
        visit(bandit)
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        interrupts += 1
"""
COPY = """
import shutil, subprocess, sys
bandit = opened()
visit(bandit)
shutil.copy("a.db", "copy.db")
reader = "import sqlite3; c = sqlite3.connect('a.db'); c.execute('SELECT * FROM plans').fetchall(); c.close()"
subprocess.run([sys.executable, "-c", reader], check=True)
for _ in range(10):
    visit(bandit)
os._exit(0)
"""


def played(script):
    """The log, after checking that it has all that was acknowledged, and what one Bandit would choose."""
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + script], capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr) == (0, "")
    lines = [line.split() for line in Path("acknowledged").read_text().splitlines()]
    assert Counter((kind, id) for kind, id, _ in lines).most_common(1)[0][1] == 1
    with Bandit("a.db") as bandit:
        log, learnt = bandit.log().set_index("id"), bandit._journal.table()["learnt"]
        assert bandit._journal.rows("PRAGMA integrity_check") == [("ok",)]
    stored = {"choice": log["arm"].to_dict(), "reward": log["reward"].astype(str).to_dict()}
    assert [line for line in lines if stored[line[0]].get(int(line[1])) != line[2]] == []

    twin, given = Bandit(None, "thompson", ["a", "b", "c"]), 0
    rewards = log["reward"].mask(log["late"], 0).tolist()
    for arm, due in zip(log["arm"], learnt, strict=True):
        for id in range(given + 1, (given := due) + 1):
            twin.reward(id, rewards[id - 1])
        assert twin.choose().arm == arm
    return log, pd.DataFrame(lines, columns=["kind", "id", "value"])


def test_50_kills_under_8_threads_lose_nothing_and_count_nothing_twice():
    log, acknowledged = played(KILLS)
    choices = (acknowledged["kind"] == "choice").sum()
    assert 40 <= choices <= len(log) <= choices + 8 * 50


def test_processes_share_a_journal_also_after_a_fork():
    log, _ = played(WORKERS)
    assert len(log) == 2501


def test_an_interrupt_at_any_moment_leaves_it_usable():
    assert len(played(INTERRUPTS)[0]) >= 200


def test_copying_the_file_from_the_serving_process_loses_nothing():
    assert len(played(COPY)[0]) == 11


def test_a_full_disk_gives_errors_and_loses_nothing():
    log, acknowledged = played(FULL_DISK)
    assert len(log) == (acknowledged["kind"] == "choice").sum() > 100
    assert ((log["reward"] > 0) & ~log["late"]).sum() == (acknowledged["kind"] == "reward").sum()
