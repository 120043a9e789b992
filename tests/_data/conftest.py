import pytest

from nsbench._data import counter, delimited, streams


@pytest.fixture(params=["csv module", "arrow, in small chunks"])
def road(request, monkeypatch):
    """Sends small files down the road that large ones take, too."""
    if request.param != "csv module":
        monkeypatch.setattr(delimited, "WORTH_ARROW", 0)
        monkeypatch.setattr(delimited, "CHUNK", 30)
        monkeypatch.setattr(counter, "_FIRST_MERGE", 2)
        monkeypatch.setattr(streams, "BLOCK", 8)
