"""MovieLens-1M as in the FDSW-UCB paper: an arm is a cluster of users, and its pool is their ratings."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from nsbench._commands.data.archives import is_archive, member
from nsbench._common.errors import UsageError
from nsbench._common.types import Floats, Ints
from nsbench._data.columns import quoted
from nsbench._data.counter import PoolCounter
from nsbench._data.model import Pools
from nsbench._data.streams import Readable, open_text

_USER = re.compile(r"(\d{1,9})::([MF])::(\d{1,9})::(\d{1,9})::[^:]*", re.ASCII)
_RATING = re.compile(r"(\d{1,9})::\d+::([1-5])::\d+", re.ASCII)
_ELBOW_CLUSTERS = 15


class MovieLens(NamedTuple):
    """Each user's standardised features, and each rating's user (as a row of `features`) and stars."""

    features: Floats
    user: Ints
    stars: Floats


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


def squared_errors(data: MovieLens, clusters: int, seed: int) -> dict[int, float]:
    """The k-means objective for each number of clusters on the elbow plot."""
    sizes = {*range(1, min(_ELBOW_CLUSTERS, _kinds_of_user(data)) + 1), clusters}
    return {size: _fit(data, size, seed).inertia_ for size in sorted(sizes)}


def _fit(data: MovieLens, clusters: int, seed: int) -> KMeans:
    with threadpool_limits(1):  # Threads sum in any order, which could tip a tie.
        return KMeans(clusters, n_init=10, random_state=seed).fit(data.features)


def _kinds_of_user(data: MovieLens) -> int:
    return len(np.unique(data.features, axis=0))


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
