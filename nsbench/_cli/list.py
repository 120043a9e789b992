"""nsbench list"""

import argparse

from nsbench._cli.arguments import add_config_dir

_TITLES = {"env": "Environments", "policy": "Policies", "experiment": "Experiments"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_dir(parser)


def execute(args: argparse.Namespace) -> int:
    from nsbench._config.catalog import Catalog

    catalog = Catalog(args.config_dir)
    width = max(len(name) for files in catalog.files.values() for name in files)
    sections = []
    for group, title in _TITLES.items():
        rows = (
            f"  {name:<{width}}  {catalog.description(group, name)}".rstrip() for name in catalog.files[group]
        )
        sections.append("\n".join([f"{title} ({group}=NAME)", *rows]))
    print("\n\n".join(sections))
    return 0
