"""nsbench data log, obd and movielens."""

import functools
import gzip
import hashlib
import http.server
import random
import shutil
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data_forms import saved, table
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

from nsbench._cli.main import main
from nsbench._data.importing import movielens
from nsbench._data.pool_counter import PoolCounter
from nsbench._data.readers import BUNDLED

LOG = "data log data.csv --arm ad --reward click --out pools.csv"
CLICKS = "day,ad,click\n1,b,yes\n1,a,no\n2,b,yes\n4,b,no\n"


@pytest.fixture
def nsbench(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, checks its status, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


def test_log(nsbench, tmp_path):
    saved(tmp_path, CLICKS)
    out, err = nsbench(LOG)
    assert Path("pools.csv").read_text() == "arm,reward,count\na,0,1\na,1,0\nb,0,1\nb,1,2\n"
    assert "4 rows as 2 arms" in out and "b       3  0.6667" in out
    assert "2 of 2 pools are thin" in err and "too thin to tell the arms apart" in err


def test_log_in_periods(nsbench, tmp_path):
    saved(tmp_path, CLICKS)
    _, err = nsbench(f"{LOG} --time day --periods 2")
    expected = "period,arm,reward,count 0,a,0,1 0,a,1,0 0,b,0,0 0,b,1,2 1,b,0,1 1,b,1,0"
    assert Path("pools.csv").read_text().split() == expected.split()
    assert "'a' has no rows in 1 of 2 periods" in err and "latest earlier pool" in err


@pytest.mark.parametrize(("clicks", "warned"), [(62, True), (66, False)])
def test_thin_means_that_chance_explains_the_gaps(nsbench, tmp_path, clicks, warned):
    # Against 50 in 100, the two-sample t statistics are 1.71 and 2.31; the 5% point is 1.97.
    rows = [f"{ad},{int(i < k)}" for ad, k in (("a", 50), ("b", clicks)) for i in range(100)]
    saved(tmp_path, "\n".join(["ad,click", *rows]))
    assert ("thin" in nsbench(LOG).err) == warned


def test_decimal_option(nsbench, tmp_path):
    saved(tmp_path, "ad;click\na;1.250\nb;3")
    assert "could be 1.25 or 1250. Give --decimal" in nsbench(LOG, 2).err
    nsbench(f"{LOG} --decimal comma")
    assert Path("pools.csv").read_text() == "arm,reward,count\na,1250,1\nb,3,1\n"


def test_other_content_is_replaced_only_on_request(nsbench, tmp_path):
    saved(tmp_path, CLICKS)
    nsbench(LOG)
    nsbench(LOG)
    before = Path("pools.csv").read_text()
    saved(tmp_path, CLICKS + "5,c,1")
    assert "--overwrite" in nsbench(LOG, 2).err
    assert Path("pools.csv").read_text() == before
    nsbench(f"{LOG} --overwrite")
    assert Path("pools.csv").read_text() == before + "c,0,0\nc,1,1\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "pools.csv"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out ./data.csv --overwrite", "is the input"),
        ("--out .", "is a folder"),
        ("--out data.csv/pools.csv", "is not a folder"),
        ("--out pools.parquet", "plain CSV"),
        ("--out notes.txt", "--overwrite"),
        ("--periods 3", "add --time"),
        ("--time day --periods 0", "not a whole number from 1"),
        ("--reward AD", "their own column"),
    ],
)
def test_bad_options_are_found_before_the_rows_are_read(nsbench, tmp_path, options, message):
    saved(tmp_path, CLICKS + "5,c,bad")
    saved(tmp_path, "mine", "notes.txt")
    out, err = nsbench(f"{LOG} {options}", 2)
    assert message in err and len(err.splitlines()) == 1 and not out


def test_memory_follows_the_pools_not_the_rows():
    counter, arm = PoolCounter(), np.arange(50_000) % 5
    tracemalloc.start()
    for _ in range(40):
        counter.add(0, arm, 1.0 * (arm > 2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8_000_000  # The rows themselves would take 48 MB.
    assert counter.pools(list("abcde"), np.arange(5)).count.tolist() == [400_000] * 5


def test_obd_gives_the_bundled_pools_from_their_rows(nsbench, tmp_path):
    bundled = (BUNDLED / "obd_random_all_pools.csv").read_bytes()
    pulls = [(item, click) for item, click, count in table(bundled.decode())[1:] for _ in range(int(count))]
    random.Random(0).shuffle(pulls)
    rows = [
        f"{row},2019-11-{24 + row % 7} 00:00:34.762830+00:00,{item},3,{click},0.0125"
        for row, (item, click) in enumerate(pulls)
    ]
    content = "\n".join([",timestamp,item_id,position,click,propensity_score", *rows])
    saved(tmp_path, gzip.compress(content.encode()), "all.csv.gz")
    for campaign in ("random/all", "bts/men"):
        (tmp_path / "obd" / campaign).mkdir(parents=True)
    saved(tmp_path, content, "obd/random/all/all.csv")
    saved(tmp_path, "item_id,click\n1,0\n0,1", "obd/bts/men/men.csv")
    shutil.make_archive("obd", "zip", ".", "obd")
    for number, source in enumerate(["all.csv.gz", "obd", "obd.zip", "obd/random/all"]):
        nsbench(f"data obd {source} --out {number}.csv")
        assert Path(f"{number}.csv").read_bytes() == bundled
    for source in ("obd.zip --campaign bts/men", "obd/bts/men"):
        assert "2 rows as 2 arms" in nsbench(f"data obd {source} --out men.csv").out
    assert "80 arms in 7 periods" in nsbench("data obd obd.zip --periods 7 --out days.csv").out
    assert "has no bts/all/all.csv" in nsbench("data obd obd --campaign bts/all --out x.csv", 2).err


@pytest.fixture
def ml_1m(tmp_path, monkeypatch):
    """Generated files in MovieLens-1M's form, as a folder and as a zip."""
    monkeypatch.setattr(movielens, "_ELBOW_CLUSTERS", 3)
    rng, folder = random.Random(0), tmp_path / "ml-1m"
    folder.mkdir()
    ages, jobs = [1, 18, 25, 56], [0, 2, 10, 20]
    users = [
        f"{user}::{rng.choice('MMF')}::{rng.choice(ages)}::{rng.choice(jobs)}::98107-2117"
        for user in range(1, 121)
    ]
    ratings = [f"{rng.randint(1, 120)}::{movie}::{rng.randint(1, 5)}::978300760" for movie in range(3000)]
    saved(folder, ("\n".join(users) + "é\n").encode("latin-1"), "users.dat")
    saved(folder, "\n".join(ratings) + "\n", "ratings.dat")
    shutil.make_archive(str(folder), "zip", tmp_path, "ml-1m")
    return folder


def recipe(folder, clusters, seed):
    read = functools.partial(pd.read_csv, sep="::", engine="python", encoding="latin-1")
    users = read(folder / "users.dat", names=["user", "gender", "age", "job", "zip"])
    ratings = read(folder / "ratings.dat", names=["user", "movie", "reward", "time"])
    features = pd.concat([users.gender == "M", pd.get_dummies(users.age), pd.get_dummies(users.job)], axis=1)
    scaled = StandardScaler().fit_transform(features.to_numpy(float))
    users["arm"] = KMeans(clusters, n_init=10, random_state=seed).fit_predict(scaled)
    counts = ratings.merge(users).groupby(["arm", "reward"]).size().rename("count")
    return counts.to_csv(lineterminator="\n")


@pytest.mark.parametrize(
    ("source", "clusters", "seed"), [("ml-1m", 9, 0), ("ml-1m.zip --clusters 4 --seed 3", 4, 3)]
)
def test_movielens_follows_the_recipe(nsbench, ml_1m, source, clusters, seed):
    nsbench(f"data movielens {source} --out new/ml.csv")
    assert Path("new/ml.csv").read_text() == recipe(ml_1m, clusters, seed)
    assert Path("new/ml_elbow.png").read_bytes().startswith(b"\x89PNG")


def test_elbow_starts_at_the_total_variance(ml_1m):
    errors = movielens.squared_errors(movielens.read_movielens(ml_1m), 5, 0)
    assert list(errors) == [1, 2, 3, 5]
    assert errors[1] == pytest.approx(120 * 9)  # Users × features, each of variance 1.


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("users.dat", "121::X::1::0::1", "users.dat, line 121: '121::X::1::0::1' is not UserID::Gender"),
        ("users.dat", "5::M::1::0::1", "users.dat, line 121: user 5 appears twice"),
        ("ratings.dat", "1::1::6::1", "ratings.dat, line 3001: '1::1::6::1' is not"),
        ("ratings.dat", "500::1::5::1", "ratings.dat, line 3001: user 500 is not in users.dat"),
    ],
)
def test_bad_movielens_rows(nsbench, ml_1m, name, line, message):
    saved(ml_1m, (ml_1m / name).read_bytes() + line.encode(), name)
    assert message in nsbench("data movielens ml-1m --out ml.csv", 2).err


def test_bad_movielens_sources(nsbench, ml_1m, tmp_path):
    saved(tmp_path, Path("ml-1m.zip").read_bytes()[:2000], "cut.zip")
    assert "cut.zip is truncated" in nsbench("data movielens cut.zip --out ml.csv", 2).err
    assert "99 is too many" in nsbench("data movielens ml-1m --clusters 99 --out ml.csv", 2).err
    assert "does not exist" in nsbench("data movielens nowhere --out ml.csv", 2).err
    (ml_1m / "users.dat").unlink()
    assert "has no users.dat" in nsbench("data movielens ml-1m --out ml.csv", 2).err


@pytest.fixture
def server(ml_1m, tmp_path, monkeypatch):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{httpd.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(movielens, "URL", f"{address}/ml-1m.zip")
        yield address
        httpd.shutdown()


def test_download(nsbench, ml_1m, server, monkeypatch):
    command = "data movielens raw --download --clusters 2 --out ml.csv"
    assert "truncated or changed" in nsbench(command, 2).err
    assert "404" in nsbench(f"{command} --url {server}/gone.zip", 2).err
    assert not list(Path("raw").iterdir())
    assert "is not MovieLens-1M" in nsbench("data movielens --download --out ml.csv", 2).err
    monkeypatch.setattr(movielens, "MD5", hashlib.md5(Path("ml-1m.zip").read_bytes()).hexdigest())
    assert "GET" in nsbench(command).err
    assert Path("ml.csv").read_text() == recipe(ml_1m, 2, 0)
    assert "GET" not in nsbench(command).err
