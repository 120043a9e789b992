"""The Open Bandit Dataset (Saito et al. 2020): an arm per item, and its clicks."""

from pathlib import Path

from nsbench._common.errors import UsageError
from nsbench._data.datasets import Pools
from nsbench._data.importing.archives import is_archive, member
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.reader import read_log

_NOT_OBD = "Name a campaign's log, such as random/all/all.csv, or use 'nsbench data log'."


def read_obd(path: Path, campaign: str | None, periods: int | None) -> Pools:
    """`path` is a campaign's file or folder, or the whole dataset, as a folder or a zip."""
    form = LogFormat("item_id", "click", "timestamp" if periods else None, periods=periods)
    if not is_archive(path):
        if campaign:
            raise UsageError(f"--campaign picks from the dataset's folder or zip, but {path} is one file.")
        return read_log([path], form, _NOT_OBD)
    chosen = campaign or "random/all"
    names = [f"{chosen}/{chosen.partition('/')[2]}.csv"]
    if not campaign and path.is_dir() and path.resolve().name in ("all", "men", "women"):
        names = [f"{path.resolve().name}.csv"]
    with member(path, names[0], f"{names[0]}.gz") as source:
        return read_log([source], form, _NOT_OBD)
