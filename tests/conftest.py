import os

import pytest
from hypothesis import HealthCheck, settings
from report_fixtures import blank_figures, figures  # noqa: F401

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Or each of many subprocesses would compile the package anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and gives its exit status, output and errors."""
    import shlex

    from nsbench._cli.main import main

    def run(command):
        capsys.readouterr()
        status = main(shlex.split(command))
        return status, *capsys.readouterr()

    return run
