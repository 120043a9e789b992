"""Choosing among the arms that are live. With None for a mask, all are, and the tests compile to nothing."""

from nsbench._common.types import Mask, Rng


def is_live(available: Mask | None, arm: int) -> bool:
    if available is None:
        return True
    return bool(available[arm])


def count_live(available: Mask | None, n_arms: int) -> int:
    if available is None:
        return n_arms
    count = 0
    for live in available:
        count += 1 if live else 0
    return count


def nth_live(available: Mask | None, place: int) -> int:
    """Counted from 0."""
    if available is None:
        return place
    for arm in range(len(available)):
        place -= 1 if available[arm] else 0
        if place < 0:
            return arm
    return 0


def random_live(available: Mask | None, n_arms: int, rng: Rng) -> int:
    return nth_live(available, int(rng.random() * count_live(available, n_arms)))


def live_in_turn(available: Mask | None, n_arms: int, t: int) -> int:
    return nth_live(available, t % count_live(available, n_arms))
