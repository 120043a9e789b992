"""What a manifest of nsbench 0.1 does not say is worked out when it is read."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import nsbench
from nsbench._report.build import write_report

DATA = Path(__file__).parents[1] / "data"


def oracles(folder):
    return {cell["policy"] for cell in nsbench.load(folder).manifest["cells"] if cell["oracle"]}


def test_the_built_in_oracles_are_known_by_their_parts():
    assert oracles(DATA / "release_0_1/every_policy") == {"best_fixed_arm", "restart_oracle"}
    assert oracles(DATA / "release_0_1/own") == set()


def test_a_users_class_that_asked_for_the_oracle_is_one():
    path = Path(shutil.copytree(DATA / "release_0_1/own", "own"), "manifest.json")
    path.write_text(path.read_text().replace("nothing much", "the means and change points"))
    assert oracles("own") == {"careful"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["format_1", "release_0_1/every_policy", "release_0_1/tuned/tuning", "release_0_1/uep"]
)
def test_folders_of_earlier_releases_report(name, figures):
    write_report([DATA / name], Path("r"))
    assert pd.read_csv("r/tables/regret.csv")["policy"].nunique() > 1
    assert not Path("r/tables/timing.csv").exists()
