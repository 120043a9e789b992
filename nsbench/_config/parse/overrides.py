"""Parses KEY=VALUE words with Hydra's grammar."""

import enum
import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import Functions, OverridesParser, create_functions
from hydra.core.override_parser.types import ChoiceSweep, Glob, IntervalSweep, QuotedString, RangeSweep
from hydra.errors import HydraException

from nsbench._common.errors import UsageError
from nsbench._common.paths import user_path
from nsbench._config.catalog import GRID_GROUPS, GROUPS, Catalog
from nsbench._config.parse.intervals import interval_as_written, interval_of

MAX_SWEEP = 1_000_000
# These need the user to name a file or a class, so a glob leaves them out.
TEMPLATES = ("custom", "pools", "table", "piecewise", "stream")
_NEVER_PARSED = ("out", "cache_dir", "address")
_HYDRAS_TARGETS = ("env._target_", "policy._target_")
_HYDRAS_FUNCTIONS = create_functions().functions
_INSTEAD_OF_HYDRA = {
    "dir": "out=DIR",
    "n_jobs": "n_jobs=N",
    "launcher": "n_jobs=N",
    "searchpath": "--config-dir DIR",
}


@dataclass(frozen=True)
class Sweep:
    """The values that a key takes in turn. A plain value is a sweep of one."""

    values: list[Any]
    is_glob: bool = False
    pattern: Glob | None = None  # The glob itself, while it may still match labels beside these names.


class _Deletion(enum.Enum):
    DELETED = enum.auto()


DELETED = _Deletion.DELETED  # The value of `~key`.


def parse_overrides(words: Sequence[str], catalog: Catalog) -> dict[str, Sweep]:
    parser = _parser()
    parsed: dict[str, Sweep] = {}
    for word in words:
        key, equals, text = word.partition("=")
        key = key.lstrip("+")  # Hydra's "add a key": a parameter need not be in a file to be set.
        if key.startswith("~") and not (equals and key[1:] in GRID_GROUPS):  # `~policy=a,b` keeps its sign.
            parsed[key[1:]] = Sweep([DELETED])
            continue
        if not equals or not key:
            raise UsageError(f"expected KEY=VALUE, such as env=abrupt, but got '{word}'.")
        if key.startswith(("hydra.", "hydra/")):
            instead = next((ours for theirs, ours in _INSTEAD_OF_HYDRA.items() if theirs in key), None)
            advice = (
                f"Use {instead}." if instead else "Use out=, n_jobs= or another key in 'nsbench run --help'."
            )
            raise UsageError(f"nsbench has its own runner, and does not take {key}. {advice}")
        if not text:
            raise UsageError(f"{key}= has no value. Give one, or leave the key out.")
        key = key.removesuffix("._target_") + ".target" if key in _HYDRAS_TARGETS else key
        parsed[key] = _sweep(parser, key.lstrip("~"), text, catalog)  # As in Hydra, the last one wins.
    return parsed


def _parser() -> OverridesParser:
    """Hydra's grammar, with two functions of our own in a table of our own."""
    ours: dict[str, Any] = {"sort": _sort, "interval": interval_as_written}
    functions = Functions()
    for name, function in (_HYDRAS_FUNCTIONS | ours).items():
        functions.register(name, function)
    return OverridesParser(functions)


@functools.wraps(_HYDRAS_FUNCTIONS["sort"])  # Hydra checks a call against the signature.
def _sort(*args: Any, **named: Any) -> Any:
    """A range is listed before it is sorted, as Hydra's sort of a range can change its values."""

    def listed(value: Any) -> Any:
        if not isinstance(value, RangeSweep):
            return value
        values = itertools.islice(value.range(), MAX_SWEEP + 1)
        return ChoiceSweep(tags=value.tags, list=list(map(_rounded, values)))

    return _HYDRAS_FUNCTIONS["sort"](
        *map(listed, args), **{name: listed(value) for name, value in named.items()}
    )


def _rounded(value: Any) -> Any:
    """0.3, and not 0.30000000000000004."""
    return float(f"{value:.14g}") if isinstance(value, float) else value


def _sweep(parser: OverridesParser, key: str, text: str, catalog: Catalog) -> Sweep:
    if key in _NEVER_PARSED:  # A folder may be called 007 or a,b.
        quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
        return Sweep([text[1:-1] if quoted else None if text == "null" else text])
    names_files = key == "env.path" or key.endswith((".target", "._target_")) or ".py:" in text
    if names_files and _is_file(text if key == "env.path" else text.rpartition(":")[0]):
        return Sweep([text])
    values: list[Any]
    try:
        override = parser.parse_override(f"key={text}")
        if isinstance(glob := override.value(), Glob) and key in GROUPS:
            values = glob.filter([name for name in catalog.files[key] if name not in TEMPLATES])
            if values or key == "policy":
                return Sweep(values, True, glob)
        elif override.is_sweep_override() and not override.is_interval_sweep():
            values = list(itertools.islice(override.sweep_iterator(), MAX_SWEEP + 1))
            if override.is_range_sweep():
                values = list(map(_rounded, values))
        else:
            values = [override.value()]
    except (HydraException, ValueError):
        if names_files or key in GROUPS:  # Hydra's grammar has no place for é or (1).
            return Sweep(list(text.split(",")))
        raise UsageError(
            f"cannot read {key}={text}. Write a value, a,b, [a,b] or range(start,stop)."
        ) from None
    if not values:
        raise UsageError(f"{key}={text} is an empty sweep. Give at least one value.")
    if len(values) > MAX_SWEEP:
        raise UsageError(f"{key}={text} has more than {MAX_SWEEP:,} values, the limit. Split the grid.")
    return Sweep([interval_of(key, v) if isinstance(v, IntervalSweep) else _plain(v) for v in values])


def _is_file(text: str) -> bool:
    try:
        return user_path(text).is_file()
    except (OSError, RuntimeError):
        return False


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value
