"""Arguments that several commands share."""

import argparse
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nsbench._config.catalog import Catalog


def add_config_dir(parser: argparse.ArgumentParser) -> None:
    purpose = "a folder with your own env/, policy/ and experiment/ configs"
    parser.add_argument("--config-dir", "-cd", action="append", default=[], metavar="DIR", help=purpose)


def add_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="the keys of 'nsbench run'")
    parser.add_argument("-m", "--multirun", action="store_true", help="accepted, and not needed to sweep")
    add_config_dir(parser)
    parser.add_argument("--config-path", "-cp", metavar="DIR", help="the folder of your own primary config")
    parser.add_argument("--config-name", "-cn", metavar="NAME", help="its name (config)")


def catalog_of(args: argparse.Namespace) -> "Catalog":
    from nsbench._config.catalog import Catalog, find_primary

    return Catalog(args.config_dir, find_primary(args.config_path, args.config_name, args.config_dir))


def read_overrides(args: argparse.Namespace) -> tuple[dict[str, Any], "Catalog"]:
    from nsbench._config.parse.overrides import parse_overrides

    catalog = catalog_of(args)
    return parse_overrides(args.overrides, catalog), catalog
