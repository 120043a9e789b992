"""The results of one or more output folders, as one grid."""

import copy
import itertools
import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from nsbench._common.errors import UsageError, describe
from nsbench._report.analysis.disambiguate import LabelUse, distinct_labels
from nsbench._report.display_names import DisplayNames
from nsbench._report.selection import EVERY_POLICY, Selection
from nsbench._store.file_names import MANIFEST, RUNS
from nsbench._store.results import Results, read_extra
from nsbench._store.summary import average_ranks, ranked_without, summarise

# An environment's label and a policy's.
CellKey = tuple[str, str]
_RUN = ["env", "policy", "seed"]
_NEEDED = {
    "envs": ("name", "settings", "horizon", "arm_names", "change_points"),
    "cells": ("env", "policy", "name", "settings", "told"),
    "failures": ("env", "policy", "seed", "message"),
}

log = logging.getLogger("nsbench")


@dataclass
class SourceFolder:
    """A folder, with the report's label for each of its cells and the seeds that are taken from it."""

    results: Results
    labels: dict[CellKey, CellKey] = field(default_factory=dict)
    seeds: dict[CellKey, Any] = field(default_factory=dict)


class MergedResults:
    """Cells are pooled only where their settings are the same, and then each seed counts once."""

    def __init__(
        self,
        folders: Sequence[Path],
        display_names: DisplayNames | None = None,
        selection: Selection = EVERY_POLICY,
    ) -> None:
        distinct = {Path(folder).resolve(): folder for folder in folders}.values()
        self.sources = [SourceFolder(_read(folder)) for folder in distinct]
        self.envs: dict[str, dict[str, Any]] = {}
        self.cells: dict[CellKey, dict[str, Any]] = {}
        self._label_cells(self._label_envs())
        self.warnings: list[str] = []
        self.runs = self._pooled_runs()
        self.every_label = list(dict.fromkeys(policy for _, policy in self.cells))  # Kept or not.
        display_names = display_names or DisplayNames()
        display_names.require_known([*self.envs, *self.every_label])

        self.reference = selection.reference
        self._keep(selection.kept(self.every_label))
        if self.reference in self.oracles:
            raise UsageError(
                f"--reference: {self.reference} is an oracle, which is not tested. Name another."
            )
        self.name = display_names.among(self.policies)
        self.name.require_distinct(self.envs)
        self.name.require_distinct(dict.fromkeys(policy for _, policy in self.cells))

    def narrowed(self, policies: Collection[str]) -> Self:
        """Ranked among themselves, and the reference."""
        some = copy.copy(self)
        some._keep({*policies, self.reference})
        return some

    def _keep(self, policies: Collection[str | None]) -> None:
        self.cells = {key: cell for key, cell in self.cells.items() if key[1] in policies}
        played = {env for env, _ in self.cells}
        self.envs = {label: env for label, env in self.envs.items() if label in played}
        self.runs = self.runs[self.runs["policy"].isin(policies)]
        if self.runs.empty:
            raise UsageError("every run of the policies that are kept failed. Keep others.")
        self.sources = [
            replace(source, seeds={key: seeds for key, seeds in source.seeds.items() if key in self.cells})
            for source in self.sources
        ]
        oracles = {policy for (_, policy), cell in self.cells.items() if cell["oracle"]}
        self.summary = ranked_without(summarise(self.runs), oracles)
        self.average_ranks = average_ranks(self.summary).dropna()
        # Those that compete, best first.
        self.policies = [str(policy) for policy in self.average_ranks.index]
        self.oracles = [policy for policy in self.summary["policy"].unique() if policy in oracles]
        by_rank = self.summary.sort_values(["rank", "mean"], kind="stable")
        self._by_env = dict(iter(by_rank.groupby("env", sort=False)))

        kinds = dict.fromkeys(cell["told"] for cell in self.cells.values() if cell["told"])
        self._marks = {told: "*" * (i + 1) for i, told in enumerate(kinds)}
        self._told = {policy: cell["told"] for (_, policy), cell in self.cells.items() if cell["told"]}

    def reference_among(self, policies: Collection[str]) -> str:
        """Its name in a figure of these policies, or nothing if it is not one of them."""
        return self.marked(self.reference) if self.reference and self.reference in policies else ""

    def compared_with(self, env: str) -> str:
        """The reference if it played there, and otherwise the policy with the least regret."""
        policies = list(self.with_oracles(env)["policy"])
        return str(self.reference if self.reference in policies else policies[0])

    def marked(self, policy: str, label: str = "") -> str:
        """A policy's name, or that of `label`, with stars if it was told something that others were not."""
        name = self.name(label or policy)
        return f"{name} {self._marks[self._told[policy]]}" if policy in self._told else name

    def key_to_marks(self, policies: Sequence[str]) -> str:
        used = {self._told.get(policy) for policy in policies}
        return "".join(f" {mark} Told {told}." for told, mark in self._marks.items() if told in used)

    def with_oracles(self, env: str) -> pd.DataFrame:
        """The summary of one environment, least regret first, and then the oracles, which have no rank."""
        return self._by_env[env]

    def ranked(self, env: str) -> pd.DataFrame:
        """The same, less the oracles."""
        return self._by_env[env].dropna(subset="rank")

    def extra(self, name: str, types: dict[str, Any]) -> pd.DataFrame | None:
        """One of the folders' optional tables, under the report's labels, with the number of its `source`."""
        parts = []
        for i, source in enumerate(self.sources):
            table = read_extra(source.results, name, types)
            cells = [source.labels.get(cell) for cell in zip(table["env"], table["policy"], strict=True)]
            is_used = [cell in source.seeds for cell in cells]
            if any(is_used):
                envs, policies = zip(*itertools.compress(cells, is_used), strict=True)
                parts.append(table[is_used].assign(env=envs, policy=policies, source=i))
        return pd.concat(parts, ignore_index=True) if parts else None

    def warn(self, message: str) -> None:
        """Says it on the console now, and in the report later."""
        self.warnings.append(message)
        log.warning("%s", message)

    def _label_envs(self) -> dict[tuple[int, str], str]:
        """Fills `envs`. Returns the report's label for each folder's number and label."""
        envs = {
            (i, label): env
            for i, source in enumerate(self.sources)
            for label, env in source.results.manifest["envs"].items()
        }
        uses = [
            LabelUse(label, i, "", identity)
            for (i, label), identity in zip(envs, _identities(list(envs.values())), strict=True)
        ]
        labels = dict(zip(envs, distinct_labels(uses), strict=True))
        for key, env in envs.items():
            self.envs.setdefault(labels[key], env)
        return labels

    def _label_cells(self, env_labels: dict[tuple[int, str], str]) -> None:
        """Fills `cells`, and each source's `labels`."""
        manifests = [source.results.manifest for source in self.sources]
        cells = [(i, cell) for i, manifest in enumerate(manifests) for cell in manifest["cells"]]
        uses = [
            LabelUse(cell["policy"], i, env_labels[i, cell["env"]], identity)
            for (i, cell), identity in zip(cells, _identities([cell for _, cell in cells]), strict=True)
        ]
        for (i, cell), use, policy in zip(cells, uses, distinct_labels(uses), strict=True):
            self.sources[i].labels[cell["env"], cell["policy"]] = (use.env, policy)
            self.cells.setdefault((use.env, policy), cell)

    def _pooled_runs(self) -> pd.DataFrame:
        runs = pd.concat([_relabelled(source).assign(source=i) for i, source in enumerate(self.sources)])
        first = runs.groupby(_RUN, sort=False)["regret"].transform("first")
        if moved := int((~np.isclose(runs["regret"], first, rtol=1e-9, atol=1e-12)).sum()):
            self.warn(
                f"The same settings and seed gave another regret in {moved:,} of the repeated runs, so the "
                "folders come from different code or machines. The folder named first counts."
            )
        runs = runs.drop_duplicates(_RUN, ignore_index=True)
        seeds = runs["seed"].to_numpy()
        groups: dict[Any, Any] = runs.groupby(["source", "env", "policy"], sort=False).indices
        for (i, env, policy), rows in groups.items():
            self.sources[i].seeds[env, policy] = seeds[rows]
        return runs


def _read(folder: Path) -> Results:
    results = Results(folder)
    try:
        for part, keys in _NEEDED.items():
            entries = results.manifest[part]
            for entry in entries.values() if part == "envs" else entries:
                if missing := [key for key in keys if key not in entry]:
                    raise KeyError(missing[0])
    except (KeyError, TypeError, AttributeError) as error:
        raise UsageError(
            f"{Path(folder, MANIFEST)} is damaged ({describe(error)}). Repeat the command that made it."
        ) from None
    if results.runs.empty:
        raise UsageError(f"{Path(folder, RUNS)} has no runs. Repeat the command that made it.")
    return results


def _identities(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """What each cell or environment is. A setting that an older folder lacks had its default there."""
    defaults: dict[tuple[Any, ...], dict[str, Any]] = {}
    codes = [(entry["name"], entry["settings"].get("target")) for entry in entries]
    for code, entry in zip(codes, entries, strict=True):
        unset = {key: entry["settings"][key] for key in entry.get("defaulted", ())}
        defaults.setdefault(code, {}).update(unset)
    return [
        {"config": entry["name"], **entry.get("parts", {}), **defaults[code], **entry["settings"]}
        for code, entry in zip(codes, entries, strict=True)
    ]


def _relabelled(source: SourceFolder) -> pd.DataFrame:
    runs = source.results.runs
    try:
        labels = [source.labels[cell] for cell in zip(runs["env"], runs["policy"], strict=True)]
    except KeyError as error:
        env, policy = error.args[0]
        raise UsageError(
            f"{source.results.folder / RUNS} has {policy} on {env}, which its manifest lacks. "
            "Restore the file; to report on several grids, name each folder."
        ) from None
    return pd.DataFrame(labels, columns=["env", "policy"]).join(runs[["seed", "regret"]])
