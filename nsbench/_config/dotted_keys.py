"""Nested settings, addressed by dotted keys. They may hold objects that OmegaConf would convert."""

from collections.abc import Callable, Iterator
from typing import Any

Tree = dict[str, Any]


def leaves(tree: Tree) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value and all(isinstance(name, str) for name in value):
            yield from ((f"{key}.{rest}", leaf) for rest, leaf in leaves(value))
        else:
            yield str(key), value


def with_value(tree: Any, key: str, value: Any) -> Any:
    """A copy. A number in the key is a place in a list."""
    head, _, rest = key.partition(".")
    if isinstance(tree, list) and head.isdecimal() and int(head) < len(tree):
        items = list(tree)
        items[int(head)] = with_value(items[int(head)], rest, value) if rest else value
        return items
    tree = tree if isinstance(tree, dict) else {}
    return {**tree, head: with_value(tree.get(head), rest, value) if rest else value}


def without(tree: Tree, key: str) -> Tree:
    head, _, rest = key.partition(".")
    if key not in tree and isinstance(tree.get(head), dict):
        return {**tree, head: without(tree[head], rest)}
    return {name: value for name, value in tree.items() if name != key}


def map_text(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)
