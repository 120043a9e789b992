import pytest
from support import cell

from nsbench._runner import progress
from nsbench._runner.tasks import plan


def test_a_log_gets_plain_lines_that_weigh_steps_by_their_cost(monkeypatch, capsys):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(progress.Progress, "_follow", lambda self: None)
    # A few slow steps are three quarters of the work.
    shown = progress.Progress(steps=[10, 1_000_000], costs=[300_000, 1], runs=[1, 9], compiling=1)
    for now[0] in range(1, 101):
        shown.finished[0] = now[0] > 10
        shown._draw()
    shown.close()
    lines = capsys.readouterr().err.splitlines()
    assert lines == [
        "0% after 00:10: 0 of 10 runs",
        "75% after 00:20: 1 of 10 runs, about 00:03 left",
        "75% after 00:40: 1 of 10 runs, about 00:10 left",
        "75% after 01:20: 1 of 10 runs, about 00:23 left",
    ]


def test_a_wait_for_the_compiler_is_explained_early_and_only_while_it_lasts(monkeypatch, capsys):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(progress.Progress, "_follow", lambda self: None)
    shown = progress.Progress(steps=[10], costs=[1], runs=[1], compiling=1)
    with progress.Reporter(shown.board, 0).compiling():
        for now[0] in range(1, 9):
            shown._draw()
    now[0] = 10
    shown.close()
    assert capsys.readouterr().err.splitlines() == [
        "0% after 00:02: 0 of 1 runs, compiling (once; the code is cached)",
        "0% after 00:10: 0 of 1 runs",
    ]


@pytest.mark.parametrize("workers", [1, 2, 50])
def test_a_plan_covers_every_seed_once_and_starts_each_policy_early(workers):
    cells = [cell("movielens_abrupt", policy) for policy in ("ucb1", "uep")]
    tasks = plan([(found, list(range(70))) for found in cells], workers)
    assert [task.cell.policy_label for task in tasks[:3]] == ["uep", "ucb1", "uep"]
    for found in cells:
        assert [seed for task in tasks if task.cell is found for seed in task.seeds] == list(range(70))
    assert cells[1].step_cost > 100 * cells[0].step_cost
