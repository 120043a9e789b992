"""JSON lines: an object on each line, whose keys are the columns."""

import functools
import itertools
import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from nsbench._common.errors import UsageError
from nsbench._common.wording import quoted_list
from nsbench._data.columns import Chunk
from nsbench._data.formats.header import name_key

ROWS = 10_000
_MOST_AHEAD = 200_000  # rows
_DOCUMENT = re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:')
# Numbers stay as they were written, so that a long id loses no digits.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode

_log = logging.getLogger("nsbench")


def is_json_lines(source: str, head: list[str]) -> bool:
    """Whether the first lines are mostly objects: a CSV may have one for a title."""
    lines = [line for line in head if line.strip()]
    objects = [line.lstrip().startswith("{") and _is_json(line) for line in lines]
    if lines and not objects[0] and _DOCUMENT.match("".join(lines[:3])) and not any(objects[:-2]):
        fix = "For an array, run: jq -c '.[]'"
        raise UsageError(f"{source} is JSON, but it needs one whole object on each line. {fix}")
    return any(objects) and 2 * sum(objects) >= len(lines)


def _is_json(line: str) -> bool:
    try:
        _decode(line)
    except (json.JSONDecodeError, RecursionError):
        return False
    return True


class JsonRows:
    """The columns are the keys of the first rows, which go on until they have all the `wanted` ones."""

    def __init__(self, source: str, lines: Iterable[str], wanted: Sequence[str]) -> None:
        self._source = source
        self._records = ((n, self._parsed(n, line)) for n, line in enumerate(lines, 1) if line.strip())
        self._ahead: list[tuple[int, dict[str, str]]] = []
        keys: dict[str, str] = {}
        while len(self._ahead) < _MOST_AHEAD and (more := list(itertools.islice(self._records, ROWS))):
            self._ahead += more
            for _, record in more:
                keys |= record
            if {*map(name_key, wanted)} <= {*map(name_key, keys)}:
                break
        self.names = list(keys)
        self.first_rows = [[record.get(name, "") for name in keys] for _, record in self._ahead[:100]]

    def chunks(self, places: list[int]) -> Iterator[Chunk]:
        names, known = [self.names[place] for place in places], {*self.names}
        numbered, self._ahead = itertools.chain(iter(self._ahead), self._records), []
        while rows := list(itertools.islice(numbered, ROWS)):
            lines, records = zip(*rows, strict=True)
            # Where every column is read, as in a wide log, a new key may be an arm.
            if len(names) == len(self.names) and (late := set[str]().union(*records) - known):
                known |= late
                keys = quoted_list(sorted(late))
                _log.warning(f"{self._source}: {keys} is not in the first rows, so it is not read.")
            all_cells = functools.partial(_columns, records, self.names)
            yield Chunk(self._source, _columns(records, names), np.array(lines), all_cells)

    def _parsed(self, number: int, line: str) -> dict[str, str]:
        try:
            record = _decode(line)
            if isinstance(record, dict):
                return _flat(record)
            problem = "it is another kind of value"
        except json.JSONDecodeError as error:
            problem = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
        except RecursionError:
            problem = "it is nested too deeply"
        raise UsageError(
            f"{self._source}, line {number}: not a JSON object ({problem}). Correct or delete it."
        )


def _flat(record: dict[str, Any]) -> dict[str, str]:
    """Values as a CSV would have them. The keys of inner objects become dotted names."""
    flat = {}
    for key, value in record.items():
        if isinstance(value, str):
            flat[key] = value
        elif isinstance(value, dict):
            flat |= {f"{key}.{inner}": text for inner, text in _flat(value).items()}
        else:
            flat[key] = "" if value is None else json.dumps(value)
    return flat


def _columns(records: Sequence[dict[str, str]], names: list[str]) -> list[pa.StringArray]:
    return [_as_array([record.get(name, "") for record in records]) for name in names]


def _as_array(texts: list[str]) -> pa.StringArray:
    try:
        return pa.array(texts, pa.string())
    except UnicodeEncodeError:  # JSON can hold half of an emoji, where a text was cut short.
        return pa.array([text.encode(errors="backslashreplace") for text in texts], pa.string())
