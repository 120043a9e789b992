"""How the results were made: settings, notes, failures and commands."""

from collections import defaultdict
from typing import Any

import pandas as pd

from nsbench._common.wording import counted, listed
from nsbench._report.analysis.disambiguate import shown
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Item, ReportTable, Section
from nsbench._report.maths import as_typed
from nsbench._store.results import policy_warnings


def caveats(merged: MergedResults) -> list[Item]:
    """What a reader must know before the figures."""
    manifests = [source.results.manifest for source in merged.sources]
    notes = dict.fromkeys((m.get("experiment"), m["note"]) for m in manifests if m.get("note"))
    items: list[Item] = [f"Note{f' on {name}' if name else ''}: {note}" for name, note in notes]
    items += merged.warnings
    items += [
        f"Warning on {label}: {text}"
        for label, env in merged.envs.items()
        for text in env.get("warnings", ())
    ]
    cells = (cell | {"env": env, "policy": policy} for (env, policy), cell in merged.cells.items())
    items += [f"Warning on {who}: {text}" for who, text in policy_warnings(cells)]
    seeds: dict[tuple[str, str, str], dict[str, None]] = defaultdict(dict)
    finished = set(zip(merged.runs["env"], merged.runs["policy"], merged.runs["seed"], strict=True))
    for source in merged.sources:
        for failure in source.results.manifest["failures"]:
            cell = source.labels[failure["env"], failure["policy"]]
            # Another folder may have made it good.
            if cell in merged.cells and (*cell, failure["seed"]) not in finished:
                seeds[*cell, failure["message"]][str(failure["seed"])] = None
    if seeds:
        rows = [(env, policy, len(s), listed(list(s)), error) for (env, policy, error), s in seeds.items()]
        frame = pd.DataFrame(rows, columns=["environment", "policy", "failed", "seeds", "error"])
        items.append(
            f"{counted(int(frame['failed'].sum()), 'run')} failed. The results leave them out, "
            "which can flatter a policy that fails when it does badly."
        )
        items.append(ReportTable("failures", "Runs that failed.", frame))
    return items


def settings_section(merged: MergedResults) -> Section:
    return Section(
        "Settings", [*_display_names(merged), _environments(merged), _policies(merged), _folders(merged)]
    )


def _display_names(merged: MergedResults) -> list[ReportTable]:
    frame = pd.DataFrame(merged.name.given.items(), columns=["label", "shown as"])
    caption = "The names in this report. Its CSV files, and the tables below, keep the labels."
    return [ReportTable("names", caption, frame, data=frame.map(as_typed))] if len(frame) else []


def _environments(merged: MergedResults) -> ReportTable:
    rows = [
        (label, len(env["arm_names"]), env["horizon"], _typed(env["settings"]))
        for label, env in merged.envs.items()
    ]
    frame = pd.DataFrame(rows, columns=["environment", "arms", "rounds", "settings"])
    arm_names = [env["arm_names"] for env in merged.envs.values()]
    if any(arms != [str(arm) for arm in range(len(arms))] for arms in arm_names):
        frame["arm names"] = [listed(arms, most=20) for arms in arm_names]
    return ReportTable("environments", "The environments. A data file is named by its hash.", frame)


def _policies(merged: MergedResults) -> ReportTable:
    uses: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for (env, policy), cell in merged.cells.items():
        uses[policy, _typed(cell["settings"]), cell["told"]].append(env)
    rows = [
        (policy, "all" if len(envs) == len(merged.envs) else ", ".join(envs), settings, told or None)
        for (policy, settings, told), envs in sorted(uses.items(), key=lambda use: use[0][0])
    ]
    frame = pd.DataFrame(rows, columns=["policy", "environments", "settings", "told"])
    caption = "Each policy's settings, and what it was told that others were not."
    return ReportTable("policies", caption, frame.dropna(axis=1, how="all"), data=frame)


def _folders(merged: MergedResults) -> ReportTable:
    rows = []
    for source in merged.sources:
        manifest = source.results.manifest
        versions = ", ".join(f"{name} {version}" for name, version in manifest.get("versions", {}).items())
        rows.append((source.results.folder.name, manifest.get("created"), manifest.get("command"), versions))
    frame = pd.DataFrame(rows, columns=["folder", "created", "command", "versions"])
    return ReportTable("sources", "Where the results come from.", frame)


def _typed(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in shown(settings).items()) or "none"
