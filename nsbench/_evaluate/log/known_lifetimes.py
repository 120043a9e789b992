"""When each arm could be shown, in a log that has every row's list of live arms."""

import numpy as np
from scipy.sparse import csr_array

from nsbench._common.types import Ints, Mask
from nsbench._evaluate.grouping import numbered


def first_rows_of_parts(step: Ints, live: Ints) -> tuple[Ints, Ints]:
    """Cuts each step by the rows' lists. Returns the parts' first rows, in order, and each row's part."""
    _, firsts, part = np.unique(numbered(step, live), return_index=True, return_inverse=True)
    return np.sort(firsts), numbered(firsts)[part]


def ever_live(step: Ints, live: Ints, live_arms: csr_array) -> Mask:
    """[step, arm]: whether any of the step's rows had the arm."""
    lists_in_steps = csr_array((np.ones(len(step)), (step, live)), (step.max() + 1, live_arms.shape[0]))
    return (lists_in_steps @ live_arms).toarray() > 0
