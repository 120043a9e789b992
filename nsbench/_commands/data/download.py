"""Fetching MovieLens-1M, which may not be redistributed."""

import hashlib
import http.client
import logging
import shutil
import urllib.request
from pathlib import Path

from nsbench._common.errors import UsageError
from nsbench._common.files import atomic, require_writable
from nsbench._data.streams import reading

URL = "https://files.grouplens.org/datasets/movielens/ml-1m.zip"
MD5 = "c4d9eecfca2ab87c1945afe126590906"

_log = logging.getLogger("nsbench")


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
