"""When a repeat of `nsbench run` writes its folder again."""

import os
from pathlib import Path

import pytest

RUN = "run env=static env.horizon=20 policy=ucb1 runs=2 compiled=false n_jobs=1 out=o"


def test_a_current_folder_is_left_alone_until_its_runs_are_recomputed(cli):
    def rewritten():
        os.utime("o/runs.csv", (0, 0))
        assert cli(RUN)[0] == 0
        return Path("o/runs.csv").stat().st_mtime > 0

    cli(RUN)
    assert not rewritten()
    cli(RUN.replace("out=o", "out=other cache=false"))
    assert [rewritten(), rewritten()] == [True, False]


@pytest.mark.parametrize("name", ["runs.csv", "summary.csv", "curves.parquet"])
def test_a_repeat_mends_a_folder(cli, name):
    cli(RUN)
    path = Path("o", name)
    whole = path.read_bytes()
    path.write_bytes(whole[:70] + bytes([whole[70] ^ 1]) + whole[71:])
    assert (cli(RUN)[0], path.read_bytes()) == (0, whole)
    path.unlink()
    assert (cli(RUN)[0], path.read_bytes()) == (0, whole)
