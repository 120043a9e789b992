"""From a source to a saved pools file."""

import functools
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nsbench._data.datasets import Pools
from nsbench._data.importing.destination import check_out, save
from nsbench._data.importing.obd import read_obd
from nsbench._data.logs.log_format import LogFormat
from nsbench._data.logs.reader import read_log
from nsbench._data.pools_file import write_pools

_log = logging.getLogger("nsbench")


class Imported(NamedTuple):
    pools: Pools
    figures: Sequence[Path] = ()

    def ranking(self) -> list[tuple[str, float, float]]:
        """Each arm with its pulls and its mean reward, best first."""
        pools = self.pools
        pulls = np.bincount(pools.arm, pools.count)
        means = np.bincount(pools.arm, pools.count * pools.reward) / pulls
        return [(pools.arms[arm], pulls[arm], means[arm]) for arm in np.argsort(-means, kind="stable")]


def import_log(sources: list[Path], form: LogFormat, out: Path, overwrite: bool) -> Imported:
    for source in sources:
        check_out(out, source, overwrite)
    return _saved(read_log(sources, form), {}, out, overwrite)


def import_obd(
    source: Path, campaign: str | None, periods: int | None, out: Path, overwrite: bool
) -> Imported:
    check_out(out, source, overwrite)
    return _saved(read_obd(source, campaign, periods), {}, out, overwrite)


def import_movielens(
    source: Path, download: bool, url: str | None, clusters: int, seed: int, out: Path, overwrite: bool
) -> Imported:
    check_out(out, source, overwrite)
    from nsbench._data.importing import movielens  # Slow to import.

    data = movielens.read_movielens(movielens.download_movielens(source, url) if download else source)
    _log.info(f"Clustering {len(data.features):,} users.")
    pools = movielens.cluster_pools(data, clusters, seed)
    draw = functools.partial(movielens.draw_elbow, movielens.squared_errors(data, clusters, seed), clusters)
    return _saved(pools, {out.with_name(f"{out.stem}_elbow.png"): draw}, out, overwrite)


def _saved(pools: Pools, figures: dict[Path, Callable[[Path], None]], out: Path, overwrite: bool) -> Imported:
    save({out: functools.partial(write_pools, pools), **figures}, overwrite)
    return Imported(pools, list(figures))
