"""Checks a parameter's value against its annotation."""

import contextlib
import math
import numbers
import types
from decimal import Decimal
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import PlugIn

_NUMBERS = (float, int, numbers.Real, np.bool_, Decimal)  # The quick tests come first.
_NOUNS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    type(None): "null",
}


def checked(key: str, value: Any, annotation: Any) -> Any:
    """`value` as the annotated type (1e5 as an int, 1 as a float), or a UsageError that names `key`."""
    for reading in (value, _unquoted(value)):
        with contextlib.suppress(ValueError):
            return _convert(reading, annotation)
    found = f"the text '{value}'" if isinstance(_unquoted(value), str) else show(value)
    raise UsageError(f"{key} must be {_expected(annotation)}, not {found}.")


def finite_or_nan(value: Any) -> float:
    """NaN for anything that is not a finite number. True is 1."""
    try:
        return float(value) if isinstance(value, _NUMBERS) and math.isfinite(value) else math.nan
    except (OverflowError, ValueError):
        return math.nan


def takes_list(annotation: Any) -> bool:
    if get_origin(annotation) in (Union, types.UnionType):
        return any(takes_list(choice) for choice in get_args(annotation))
    return list in (annotation, get_origin(annotation))


def number_kinds(annotation: Any) -> set[type]:
    """Which of int and float it names."""
    if annotation in (int, float):
        return {annotation}
    choices = get_args(annotation) if get_origin(annotation) in (Union, types.UnionType, Annotated) else ()
    return {kind for choice in choices for kind in number_kinds(choice)}


def takes_code(annotation: Any) -> bool:
    return get_origin(annotation) is Annotated and isinstance(get_args(annotation)[1], PlugIn)


def show(value: Any) -> str:
    """A value as it is typed on the command line."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{','.join(map(show, value))}]"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(getattr(value, "__name__", value)) or "''"


def _unquoted(value: Any) -> Any:
    """What "3000" or "true" is without its quotation marks."""
    if isinstance(value, list):
        return list(map(_unquoted, value))
    if isinstance(value, str):
        for read in (int, float, {"true": True, "false": False, "null": None}.__getitem__):
            with contextlib.suppress(ValueError, KeyError):
                return read(value.strip().lower())
    return value


def _convert(value: Any, annotation: Any) -> Any:
    origin, args = get_origin(annotation), get_args(annotation)
    if origin in (Union, types.UnionType):
        for choice in args:
            with contextlib.suppress(ValueError):
                return _convert(value, choice)
    elif origin is Annotated:
        value = _convert(value, args[0])
        if not hasattr(args[1], "low") or value in args[1]:
            return value
    elif origin is Literal:
        if any(type(value) is type(choice) and value == choice for choice in args):
            return value
    elif origin is list:
        if isinstance(value, list | tuple):
            return [_convert(item, args[0] if args else Any) for item in value]
    elif annotation in (int, float):
        return _number(value, annotation)
    elif annotation in _NOUNS:
        if isinstance(value, annotation):
            return value
    elif not (isinstance(value, float) and math.isnan(value)):
        return value  # A user's parameter that has no annotation, or one of another kind.
    raise ValueError


def _number(value: Any, kind: type) -> Any:
    if value == "inf":  # How JSON and CSV files spell it.
        value = math.inf
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value != value:
        raise ValueError
    try:
        number = kind(value)
    except OverflowError:
        raise ValueError from None
    if kind is int and number != value:
        raise ValueError
    return number


def _expected(annotation: Any) -> str:
    origin, args = get_origin(annotation), get_args(annotation)
    if origin in (Union, types.UnionType):
        return " or ".join(map(_expected, args))
    if origin is Annotated:
        return f"{_expected(args[0])} {args[1]}"
    if origin is Literal:
        return " or ".join(f"'{choice}'" for choice in args)
    if origin is list:
        return f"a list, each item {_expected(args[0])}" if args else "a list"
    return _NOUNS.get(annotation, "a value other than NaN")
