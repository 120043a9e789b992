"""The data of tables and drawings as JSON, and back. Nothing in it can name code."""

import base64
import io
import math
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from nsbench._report.maths import CLOSE, OPEN

# A formula goes into LaTeX as it is, so only --math may mark one.
_NO_MARKS = str.maketrans(OPEN + CLOSE, "  ")


def encode(value: Any) -> Any:
    """What JSON lacks becomes {kind: [parts]}, from which `_BUILDERS` makes it again."""
    if isinstance(value, np.str_ | np.bool_ | np.integer | np.floating):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": [str(value)]}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | range):
        return list(map(encode, value))
    kind, *parts = _taken_apart(value)
    return {kind: encode(parts)}


def decode(stored: Any) -> Any:
    if isinstance(stored, dict):
        ((kind, parts),) = stored.items()
        return _BUILDERS[kind](*decode(parts))
    if isinstance(stored, list):
        return list(map(decode, stored))
    return stored.translate(_NO_MARKS) if isinstance(stored, str) else stored


def _taken_apart(value: Any) -> tuple[Any, ...]:
    if value is pd.NA or value is pd.NaT:
        return ("missing", str(value))
    if type(value) is tuple:  # A NamedTuple would come back without its names.
        return ("tuple", *value)
    if isinstance(value, dict):
        return ("dict", *map(list, value.items()))
    if isinstance(value, pd.Timestamp):
        return ("timestamp", value.isoformat())
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype == object:
            return ("objects", value.tolist())
        file = io.BytesIO()
        np.save(file, value, allow_pickle=False)
        return ("npy", base64.b64encode(zlib.compress(file.getvalue())).decode())
    if isinstance(value, pd.DataFrame):
        return ("frame", value.index, value.columns, *(_column(column) for _, column in value.items()))
    if isinstance(value, pd.Series):
        return ("series", _column(value), value.index, value.name)
    if isinstance(value, pd.Index):
        levels = (_column(value.get_level_values(level)) for level in range(value.nlevels))
        return ("index", list(value.names), *levels)
    raise TypeError(f"a report cannot store a {type(value).__name__}")


def _column(column: "pd.Series[Any] | pd.Index[Any]") -> list[Any]:
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind != "O"
    return [column.to_numpy() if is_plain else column.tolist(), str(column.dtype)]


def _series(column: list[Any], index: Any = None, name: Any = None) -> "pd.Series[Any]":
    values, dtype = column
    return pd.Series(values, index, dtype, name)


def _index(names: list[Any], *columns: list[Any]) -> "pd.Index[Any]":
    levels = [
        pd.Index(values, dtype, name=name) for name, (values, dtype) in zip(names, columns, strict=True)
    ]
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)


def _frame(index: Any, names: Any, *columns: list[Any]) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(map(_series, columns))), pd.RangeIndex(len(index)))
    return frame.set_axis(index).set_axis(names, axis=1)


def _npy(text: str) -> Any:
    array = np.load(io.BytesIO(zlib.decompress(base64.b64decode(text))), allow_pickle=False)
    return array if array.ndim else array[()]


_BUILDERS: dict[str, Callable[..., Any]] = {
    "float": float,
    "missing": {"<NA>": pd.NA, "NaT": pd.NaT}.__getitem__,
    "tuple": lambda *items: items,
    "dict": lambda *pairs: dict(pairs),
    "timestamp": pd.Timestamp,
    "objects": lambda items: np.array(items, object),
    "npy": _npy,
    "frame": _frame,
    "series": _series,
    "index": _index,
}
