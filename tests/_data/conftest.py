from pathlib import Path

import numpy as np
import pytest
from data_forms import saved

from nsbench._data import pool_counter
from nsbench._data.formats import delimited, json_lines, streams
from nsbench._data.pools_file import read_pools


@pytest.fixture(params=["csv module", "arrow, in small chunks"])
def each_parser(request, monkeypatch):
    """Runs a test with each CSV parser, by having small files read as large ones are, too."""
    if request.param != "csv module":
        monkeypatch.setattr(delimited, "WORTH_ARROW", 0)
        monkeypatch.setattr(delimited, "CHUNK", 30)
        monkeypatch.setattr(pool_counter, "_FIRST_MERGE", 2)
        monkeypatch.setattr(json_lines, "ROWS", 2)
        monkeypatch.setattr(streams, "BLOCK", 8)


@pytest.fixture
def data_log(cli, tmp_path):
    """Imports files with these contents. Gives each arm's (pulls, total reward), and the messages."""

    def run(options, *contents, status=0):
        names = [saved(tmp_path, content, f"{i}.csv").name for i, content in enumerate(contents)]
        found, _, err = cli(f"data log {' '.join(names)} {options} --out pools.csv --overwrite")
        assert found == status, err
        if status:
            return err
        pools = read_pools(Path("pools.csv"))
        sums = [np.bincount(pools.arm, weights) for weights in (pools.count, pools.count * pools.reward)]
        return dict(zip(pools.arms, zip(*sums, strict=True), strict=True)), err

    return run
