"""Output folders whose every number is chosen by a test, and ways to read their reports."""

import html
import re
from pathlib import Path

import numpy as np
from matplotlib.text import Text

from nsbench._store.folder import write_folder


def folder(
    name, regrets, first_seed=0, arms=("a", "b"), rounds=(5, 10), env=None, cell=None, envs=None, **manifest
):
    """`regrets` maps (env, policy) to a regret per seed. It grows evenly, and seed s plays arm s."""
    about_env = {"name": "e", "settings": env or {}, "horizon": 10, "arm_names": arms, "change_points": [4]}
    about_cell = {"name": "p", "settings": {}, "told": ""}
    manifest = {
        "format": 1,
        "envs": {e: about_env | (envs or {}).get(e, {}) for e, _ in regrets},
        "cells": [{"env": e, "policy": p} | about_cell | (cell or {}).get(p, {}) for e, p in regrets],
        "failures": [],
    } | manifest
    batches, rounds = [], np.array(rounds)
    for key, values in regrets.items():
        seeds, curves = first_seed + np.arange(len(values)), np.outer(values, rounds / 10)
        played = np.repeat(seeds[:, None] % len(arms), len(rounds), axis=1)
        arrays = {"seed": seeds, "regret": curves, "pseudo_regret": curves, "arm": played}
        batches.append((*key, rounds, arrays | {"totals": np.outer(values, [1.0, 1, 0, 0])}))
    write_folder(Path(name), manifest, batches)
    return Path(name)


def words(page):
    return html.unescape(re.sub(r"<style>.*</style>|<[^>]*>", " ", Path(page).read_text("utf-8"), flags=re.S))


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def rows(table, out="r"):
    lines = Path(out, "tables", f"{table}.md").read_text("utf-8").splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:] if line.startswith("|")]
