"""MovieLens-1M as in the FDSW-UCB paper: an arm is a cluster of users, and its pool is their ratings.

The steps are in order: download the zip, read it, cluster the users, and draw the elbow plot.
"""

import hashlib
import http.client
import logging
import re
import shutil
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from nsbench._common.errors import UsageError
from nsbench._common.files import atomic, require_writable
from nsbench._common.types import Floats, Ints
from nsbench._common.wording import quoted
from nsbench._data.datasets import Pools
from nsbench._data.formats.streams import Readable, open_text, reading
from nsbench._data.importing.archives import is_archive, member
from nsbench._data.pool_counter import PoolCounter

URL = "https://files.grouplens.org/datasets/movielens/ml-1m.zip"
MD5 = "c4d9eecfca2ab87c1945afe126590906"

_USER = re.compile(r"(\d{1,9})::([MF])::(\d{1,9})::(\d{1,9})::[^:]*", re.ASCII)
_RATING = re.compile(r"(\d{1,9})::\d+::([1-5])::\d+", re.ASCII)
_ELBOW_CLUSTERS = 15

_log = logging.getLogger("nsbench")


class MovieLens(NamedTuple):
    """Each user's standardised features, and each rating's user (as a row of `features`) and stars."""

    features: Floats
    user: Ints
    stars: Floats


def download_movielens(path: Path, url: str | None = None) -> Path:
    """Saves the zip as `path`, or in it if it is a folder. A good copy that is there already is kept."""
    url = url or URL
    if path.is_dir() or not (path.is_file() or path.suffix.lower() == ".zip"):
        path /= "ml-1m.zip"
    if path.exists():
        if _md5(path) != MD5:
            raise UsageError(f"{path} exists, and is not MovieLens-1M. Delete it, or name another path.")
        return path
    require_writable("--download", path.parent)
    path.parent.mkdir(parents=True, exist_ok=True)
    _log.info(f"Downloading {url}. GroupLens allows research use, and no redistribution.")
    with atomic(path) as scratch:
        try:
            with urllib.request.urlopen(url, timeout=30) as response, scratch.open("wb") as file:
                shutil.copyfileobj(response, file)
        except (OSError, ValueError, http.client.HTTPException) as error:
            advice = "Try again, or fetch it yourself and name the zip."
            raise UsageError(f"cannot download {url} ({error}). {advice}") from None
        if (found := _md5(scratch)) != MD5:
            raise UsageError(f"{url} came truncated or changed: its MD5 is {found}, not {MD5}. Try again.")
    return path


def _md5(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def read_movielens(path: Path) -> MovieLens:
    if not is_archive(path):
        problem = "is not a folder or a zip" if path.exists() else "does not exist"
        raise UsageError(f"{path} {problem}. Name the ml-1m folder or ml-1m.zip, or add --download.")
    with member(path, "users.dat") as source:
        users = _read_users(source)
    row_of = {user: row for row, user in enumerate(users)}
    rows, stars = [], []
    with member(path, "ratings.dat") as source:
        for line, match in _records(source, _RATING, "UserID::MovieID::Rating::Timestamp, with 1 to 5 stars"):
            if (row := row_of.get(int(match[1]))) is None:
                raise UsageError(f"{source}, line {line}: user {match[1]} is not in users.dat.")
            rows.append(row)
            stars.append(int(match[2]))
    male, age, occupation = np.array(list(users.values())).T
    features = np.column_stack([male, _one_hot(age), _one_hot(occupation)]).astype(np.float64)
    return MovieLens(StandardScaler().fit_transform(features), np.array(rows), np.array(stars, np.float64))


def _one_hot(codes: Ints) -> Ints:
    return codes[:, None] == np.unique(codes)


def _read_users(source: Readable) -> dict[int, tuple[bool, int, int]]:
    users = {}
    for line, match in _records(source, _USER, "UserID::Gender::Age::Occupation::Zip, with M or F"):
        if int(match[1]) in users:
            raise UsageError(f"{source}, line {line}: user {match[1]} appears twice. Delete one row.")
        users[int(match[1])] = match[2] == "M", int(match[3]), int(match[4])
    return dict(sorted(users.items()))


def _records(source: Readable, pattern: re.Pattern[str], form: str) -> Iterator[tuple[int, re.Match[str]]]:
    empty = True
    with open_text(source) as stream:
        for line, text in enumerate(map(str.strip, stream), 1):
            if match := pattern.fullmatch(text):
                empty = False
                yield line, match
            elif text:
                raise UsageError(f"{source}, line {line}: {quoted(text)} is not {form}.")
    if empty:
        raise UsageError(f"{source} is empty. Unpack or download it again.")


def cluster_pools(data: MovieLens, clusters: int, seed: int) -> Pools:
    if clusters > (kinds := _kinds_of_user(data)):
        raise UsageError(f"--clusters {clusters} is too many: there are {kinds} different kinds of user.")
    arm = _fit(data, clusters, seed).labels_[data.user]
    for empty in np.flatnonzero(np.bincount(arm, minlength=clusters) == 0)[:1]:
        raise UsageError(
            f"no user of cluster {empty} has a rating. Use fewer --clusters, or all the ratings."
        )
    counter = PoolCounter()
    counter.add(0, arm, data.stars)
    return counter.pools([str(cluster) for cluster in range(clusters)], np.arange(clusters))


def _fit(data: MovieLens, clusters: int, seed: int) -> KMeans:
    with threadpool_limits(1):  # Threads sum in any order, which could tip a tie.
        return KMeans(clusters, n_init=10, random_state=seed).fit(data.features)


def _kinds_of_user(data: MovieLens) -> int:
    return len(np.unique(data.features, axis=0))


def squared_errors(data: MovieLens, clusters: int, seed: int) -> dict[int, float]:
    """The k-means objective for each number of clusters on the elbow plot."""
    sizes = {*range(1, min(_ELBOW_CLUSTERS, _kinds_of_user(data)) + 1), clusters}
    return {size: _fit(data, size, seed).inertia_ for size in sorted(sizes)}


def draw_elbow(errors: dict[int, float], chosen: int, path: Path) -> None:
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(list(errors), list(errors.values()), marker="o")
    axes.axvline(chosen, color="0.4", linestyle="--", label=f"K = {chosen}, as used")
    axes.set_title("Elbow method for the MovieLens users")
    axes.set_xlabel("Number of clusters, K")
    axes.set_ylabel("Sum of squared errors")
    axes.xaxis.set_major_locator(MaxNLocator(16, integer=True))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, format="png", dpi=150, metadata={"Software": None})
