import json

import numpy as np
import pandas as pd
import pytest

from nsbench._report.formats.json_values import decode, encode

FRAME = pd.DataFrame(
    {
        "text": ["NA", None, "007"],
        "number": [0.1 + 0.2, np.nan, -np.inf],
        "single": np.float32([0.1, 1, 2]),
        "flag": [True, False, True],
        "count": pd.array([1, None, 3], "Int64"),
        "mixed": ["a", 1, None],
        "kind": pd.Categorical(["b", "a", "b"]),
        "day": np.array(["2024-05-01", "NaT", "2024-05-03"], "datetime64[s]"),
        "zoned": pd.to_datetime(["2024-05-01", None, "2024-05-03"], utc=True),
    }
)


def again(value):
    return decode(json.loads(json.dumps(encode(value), allow_nan=False)))


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME[:0].drop(columns="kind"),
        FRAME[[]],
        FRAME.iloc[[2, 2, 0], [0, 0, 1]],
        FRAME.set_index(["kind", "flag"]),
    ],
)
def test_a_frame_comes_back(frame):
    pd.testing.assert_frame_equal(again(frame), frame, check_exact=True)


def test_other_values_come_back():
    arrays = [np.eye(2)[:, ::-1], np.arange(3), FRAME["day"].to_numpy(), np.array(["a", None])]
    values = {"float": [(1, "a"), None, True, np.nan], 2: arrays, "day": np.datetime64("2024-05-01")}
    assert repr(again(values)) == repr(values)
    pd.testing.assert_series_equal(again(FRAME["number"]), FRAME["number"])


def test_code_is_not_stored():
    with pytest.raises(TypeError, match="cannot store"):
        encode([print])
