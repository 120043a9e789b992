"""A log's column of visitors."""

import numpy as np

from nsbench._common.types import Ints
from nsbench._data.columns import Column


class UnitCodes:
    """Numbers visitors as they appear. A row with a blank gets a negative number of its own."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = {}
        self._blanks = 0

    def read(self, column: Column) -> Ints:
        texts, places = column.distinct
        known = self._codes
        codes = np.array([known.setdefault(text.strip(), len(known)) for text in texts])[places]
        blanks = int(column.blank.sum())
        codes[column.blank] = -1 - self._blanks - np.arange(blanks)
        self._blanks += blanks
        return codes
