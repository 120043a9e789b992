"""Shell completion: Hydra's scripts ask, and nsbench answers with its commands, names and keys."""

import argparse
import contextlib
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from nsbench._common.errors import UsageError

FLAGS = ("-sc", "--shell-completion")
_TAKE_KEYS = ("run", "tune", "evaluate")
Parsers = Callable[[str], argparse.ArgumentParser]


def complete(words: Sequence[str], commands: Iterable[str], parser_of: Parsers) -> int:
    action, _, shell = next((word for word in words if "=" in word), "").partition("=")
    if action not in ("install", "uninstall", "query") or shell not in ("bash", "zsh", "fish"):
        raise UsageError(
            'for completion, run: eval "$(nsbench -sc install=bash)". It also takes zsh and fish.'
        )
    if action == "query":
        line = os.environ.get("COMP_LINE", "")
        line = line[: int(os.environ.get("COMP_POINT") or len(line))]
        *typed, word = [*line.split(), *[""] * line.endswith(" ")][1:] or [""]
        found = _candidates(typed, word, list(commands), parser_of)
        print(
            *sorted(name for name in set(found) if name.startswith(word)),
            sep="\n" if shell == "fish" else " ",
        )
        return 0
    from hydra.core.plugins import Plugins
    from hydra.plugins.completion_plugin import CompletionPlugin

    plugins: list[Any] = Plugins.instance().discover(CompletionPlugin)
    getattr(next(plugin for plugin in plugins if plugin.provides() == shell)(None), action)()
    return 0


def _candidates(typed: list[str], word: str, commands: list[str], parser_of: Parsers) -> Iterable[str]:
    if not typed:
        return commands
    if typed[0] not in commands:
        return []
    parser = parser_of(typed[0])
    if word.startswith("-"):
        return [flag for action in parser._actions for flag in action.option_strings]
    if typed[0] in _TAKE_KEYS:
        with contextlib.suppress(UsageError):  # A line that is half typed may make no sense yet.
            return _keys_and_names(parser.parse_known_intermixed_args(typed[1:])[0], word)
    return []


def _keys_and_names(args: argparse.Namespace, word: str) -> Iterable[str]:
    from nsbench._cli.arguments import catalog_of

    catalog = catalog_of(args)
    key, equals, text = word.lstrip("+~").partition("=")
    if equals:
        return [word.removesuffix(text.rpartition(",")[2]) + name for name in catalog.files.get(key, ())]
    from nsbench._config.completion import keys_for

    sign = word.removesuffix(key)
    return [
        sign + name for name in keys_for(args.overrides, catalog, key.partition(".")[0] if "." in key else "")
    ]
