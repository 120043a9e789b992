"""Counts, lists and quotations, for messages and reports."""

from collections.abc import Iterable


def counted(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or f'{noun}s'}"


def listed(names: list[str], most: int = 6, last: str = "and") -> str:
    """As in 'a, b and c' or, with over `most` names, 'a, b and 5 more'."""
    shown = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(text: str) -> str:
    """Someone else's text, made short and safe to print."""
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def quoted_list(texts: Iterable[str], most: int = 8) -> str:
    return listed([quoted(text) for text in texts], most)
