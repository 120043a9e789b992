"""A user's class whose arms are rested."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from nsbench._common.errors import UsageError, describe
from nsbench._common.types import Floats, Ints, Rng
from nsbench.envs.allocations import Optimum, best_allocation, smallest_lot
from nsbench.envs.blocks import Block
from nsbench.envs.custom import OPTIONAL_METHODS, Custom, fresh_copy, require_chances
from nsbench.envs.rested import require_room, rested_blocks
from nsbench.envs.uncalled_methods import refuse_uncalled

_MIXES_TRIED, _MANY_ARMS = 20, 1000


class CustomRested(Custom):
    """Wraps an object with `rested_means(pulls)`. It may have `rested_rewards(pulls, rng)`.

    `pulls` is a number or, for a method that cannot take one, an array with that number for each arm.
    """

    def __init__(self, source: Any, horizon: int) -> None:
        refuse_uncalled(source, ("rested_means", "rested_rewards", *OPTIONAL_METHODS))
        trial = fresh_copy(source, np.random.default_rng(0))
        n_arms, self._takes_array = _count_arms(copy.deepcopy(trial))
        super().__init__(source, n_arms, horizon)
        require_room(n_arms, horizon)
        means = self._means(copy.deepcopy(trial))
        self._require_own_pulls(trial, means)
        # Another seed's arms may have other shapes.
        self._lot = smallest_lot(means, any_shapes=self.varies_by_seed)
        self._solved: tuple[Floats, Optimum] | None = None

    def warnings(self) -> list[str]:
        found = []
        if self._lot > 1:
            found.append(
                "unless all arms only fall or all only rise, the best allocation of so many pulls takes too "
                f"long to find. Regret is then against the best in lots of {self._lot:,} pulls or fewer, and "
                "may be a little too low."
            )
        if self.has_absent_arms:
            found.append(
                "regret is against the best allocation of pulls if no arm were ever absent, which no policy "
                "may be able to reach."
            )
        return found

    def _blocks(self, source: Any, rng: Rng) -> Iterator[Block]:
        means = self._means(source)
        if hasattr(source, "rested_rewards"):
            draws = ((n, source.rested_rewards(self._pulls(n), rng)) for n in range(self.horizon))
            rewards = np.array([self._per_arm(f"rested_rewards({n}, rng)", values) for n, values in draws])
        else:
            rewards = 1.0 * (rng.random(means.shape) < means)
        solved = self._solved
        if solved is None or not np.array_equal(solved[0], means):
            solved = self._solved = means, best_allocation(means, smallest_lot(means))
        for block in rested_blocks(means, rewards, solved[1]):
            rounds = range(block.start, block.start + len(block.draws))
            if self.has_absent_arms:
                masks = [self._mask(t, source.available(t)) for t in rounds]
                block = block._replace(available=np.array(masks, bool))
            yield block._replace(times=self._times(source, rounds))

    def _pulls(self, count: int) -> int | Ints:
        return np.full(self.n_arms, count) if self._takes_array else count

    def _means(self, source: Any) -> Floats:
        given = ((n, _means_after(source, self._pulls(n))) for n in range(self.horizon))
        means = np.array([self._per_arm(f"rested_means({n})", values) for n, values in given])
        if not hasattr(source, "rested_rewards"):
            require_chances(means, "rested_means", 0, "rested_rewards(pulls, rng)")
        return means

    def _require_own_pulls(self, source: Any, means: Floats) -> None:
        """The table holds all that can happen only if neither other arms nor earlier calls matter."""
        shape = (_MIXES_TRIED, self.n_arms if self._takes_array else 1)
        for pulls in (self.horizon ** np.random.default_rng(0).random(shape)).astype(np.int64) - 1:
            given = np.asarray(source.rested_means(pulls if self._takes_array else int(pulls[0])), float)
            for arm in np.flatnonzero(~np.isclose(given, means[pulls, np.arange(self.n_arms)]))[:1]:
                raise UsageError(
                    f"rested_means must give an arm's mean from its own pulls alone, but that of arm {arm} "
                    "changed with other arms' pulls, or from call to call. Draw random numbers in reset(rng)."
                )


def _means_after(source: Any, pulls: int | Ints) -> Any:
    try:
        return source.rested_means(pulls)
    except (ArithmeticError, IndexError) as error:
        raise _failure(pulls, error) from None


def _failure(pulls: int | Ints, error: Exception) -> UsageError:
    return UsageError(
        f"rested_means({pulls}) failed with {describe(error)}. It must give the means for any number of "
        "pulls from 0 to the horizon."
    )


def _reads_other_arms(source: Any, n_arms: int) -> bool:
    """As np.sum(pulls) does, which takes a number without complaint."""
    with contextlib.suppress(Exception):
        by_array = np.asarray(source.rested_means(np.ones(n_arms, np.int64)), float)
        return by_array.shape == (n_arms,) and not np.allclose(by_array, source.rested_means(1))
    return False


def _count_arms(source: Any) -> tuple[int, bool]:
    """Their number, and whether `pulls` must be an array."""
    declared = len(source.arm_names) if hasattr(source, "arm_names") else getattr(source, "n_arms", None)
    try:
        if (means := np.asarray(source.rested_means(0), float)).ndim:
            return means.size, _reads_other_arms(source, means.size)
    except ArithmeticError as error:
        raise _failure(0, error) from None
    except (TypeError, IndexError, AttributeError):
        pass
    if declared:
        return declared, True
    with contextlib.suppress(ValueError, IndexError):
        if 1 < (count := np.size(source.rested_means(np.zeros(_MANY_ARMS, np.int64)))) < _MANY_ARMS:
            return count, True
    raise UsageError(
        f"{type(source).__name__}.rested_means(0) must give a mean for each arm. If it takes an array of "
        "each arm's pulls, give the class n_arms or arm_names."
    )
