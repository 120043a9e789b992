"""A log's time, where more than one column has a part in it."""

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._data.columns import Column
from nsbench._data.values.numbers import NumberReader
from nsbench._data.values.times import TimeReader

_SAME_CLOCK = 0.999  # A correlation.


def finest_of(columns: dict[str, Column], date_order: str | None) -> str | None:
    """The column of dates from which the others follow, as a row's day follows from its time stamp."""
    try:
        times = {
            name: next(iter(TimeReader(date_order).read(column, NumberReader(",")).values()))
            for name, column in columns.items()
        }
    except UsageError:
        return None
    if not times:
        return None
    name = max(times, key=lambda name: len(np.unique(times[name])))
    order = np.argsort(times[name], kind="stable")
    follow = (
        (np.diff(other[order]) >= 0).all() or np.corrcoef(other, times[name])[0, 1] > _SAME_CLOCK
        for other in times.values()
    )
    return name if all(follow) else None
