"""From the settings that were picked to the grid that reports them, and to configs that users keep."""

import dataclasses
import inspect
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from nsbench._common.labels import TUNED_SUFFIX
from nsbench._common.wording import listed
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.compose.template import MISSING
from nsbench._config.compose.variants import DELETION, Variant
from nsbench._config.grid import Grid
from nsbench._config.parse.overrides import Sweep
from nsbench._report.build import USUAL_FILES
from nsbench._store.file_names import RESULT_FILES
from nsbench._store.tuned_files import EXPERIMENT_FILE, as_yaml, policy_config, policy_file
from nsbench._usercode.recipe import jsonable

FIRST_TUNING_SEED = 1000


@dataclasses.dataclass
class Choice:
    variant: Variant
    envs: list[str]
    evidence: str = ""

    @property
    def label(self) -> str:
        """Under which it is reported."""
        return self.variant.stem + TUNED_SUFFIX

    def __str__(self) -> str:
        return f"chosen for {', '.join(self.envs)}: {self.variant.label}" + f"\n  {self.evidence}" * bool(
            self.evidence
        )


class TunedGrid(NamedTuple):
    choices: list[Choice]
    grid: Grid  # Reports the choices beside the defaults.
    configs: dict[str, bytes]


@dataclasses.dataclass(frozen=True)
class TuneRequest:
    """What a `tune` command asks for."""

    grid: Grid
    catalog: Catalog
    folder: Path
    per_env: bool
    command: str

    @property
    def first_seed(self) -> int:
        """Of the tuning seeds, none of which is reported."""
        return max(FIRST_TUNING_SEED, *(max(cell.seeds) + 1 for cell in self.grid.cells))

    def files(self, tuned: Iterable[Variant]) -> list[str]:
        """Those that are known before any work."""
        policies = () if self.per_env else (policy_file(variant.stem) for variant in tuned)
        return [*RESULT_FILES, *USUAL_FILES, EXPERIMENT_FILE, *policies]

    def tuned_grid(self, choices: list[Choice]) -> TunedGrid:
        options = self.grid.options
        note = (
            f"The policies whose labels end in _tuned were picked on seeds from {self.first_seed}, "
            "which are not reported."
        )
        if streams := list(dict.fromkeys(c.env_label for c in self.grid.cells if c.env.is_deterministic)):
            note += f" But every seed of {listed(streams)} plays the same rows, so that tuning is hindsight."
            logging.getLogger("nsbench").warning(note)
        experiment = _experiment(self.grid, choices, self.per_env)
        # As with a glob, a tuned policy may have no setting where it cannot play.
        policies = Sweep(experiment["policy"], is_glob=True)
        chosen = build_grid({**experiment, "policy": policies, **dataclasses.asdict(options)}, self.catalog)
        seeds = {key: value for key in ("runs", "seed") if (value := getattr(options, key))}
        saved = {"description": "Tuned settings", "note": note, **seeds, **experiment}
        chosen = dataclasses.replace(chosen, note=note).with_options(out=str(self.folder))
        return TunedGrid(choices, chosen, _configs(saved, choices, self.per_env))


def has_default(variant: Variant, key: str) -> bool:
    return variant.template.has_default(key) and variant.template.defaults.get(key) != MISSING


def untuned(variant: Variant) -> Variant | None:
    """At its defaults, but for the parameters that were set to one value. None if it lacks a default."""
    tuned = {*variant.swept, *variant.space}
    if not all(has_default(variant, key) for key in tuned):
        return None
    fixed = {key: value for key, value in variant.settings.items() if key not in tuned}
    return dataclasses.replace(variant, settings=fixed, swept={})


def _experiment(grid: Grid, choices: list[Choice], per_env: bool) -> dict[str, Any]:
    """Every policy untuned, and then tuned."""
    envs = {cell.env_label: cell.env_variant for cell in grid.cells}
    variants = {cell.policy_variant.stem: cell.policy_variant for cell in grid.cells}.values()
    played = {(cell.env_label, cell.policy_variant.stem) for cell in grid.cells}

    def where(stem: str) -> dict[str, list[str]]:
        """A glob may have left the policy out where it cannot play."""
        able = [label for label in envs if (label, stem) in played]
        return {"only": able} if len(able) < len(envs) else {}

    policies = [_entry(v, v.settings | where(v.stem), v.stem) for v in map(untuned, variants) if v]
    for choice in choices:
        variant = choice.variant
        only = {"only": choice.envs} if per_env else where(variant.stem)
        policies.append(_entry(variant, variant.settings | only, choice.label))
    return {"env": [_entry(env, env.settings, label) for label, env in envs.items()], "policy": policies}


def _entry(variant: Variant, settings: dict[str, Any], label: str) -> dict[str, Any]:
    template = variant.template
    is_own_file = template.name == "custom" or not template.parts["target"].built_in
    keys = ("target", "parts", "told") if template.name == "custom" else ("target",) * is_own_file
    code = {key: template.config.get(key) for key in keys if key == "target" or key in template.config}
    deletions = {DELETION + key: None for key in variant.deleted if key not in settings}
    column = {"sweep": {"label": [settings["label"]]}} if "label" in settings else {}  # Of a stream.
    return {template.name: {**code, **deletions, **settings, **column, "label": label}}


def _storable(value: Any) -> Any:
    """A class from Python is named by its module, which for a notebook or a script is __main__."""
    if isinstance(value, dict):
        return {str(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    if inspect.isclass(value) or inspect.isfunction(value):
        return f"{value.__module__}:{value.__qualname__}"
    return jsonable(value)


def _configs(experiment: dict[str, Any], choices: list[Choice], per_env: bool) -> dict[str, bytes]:
    files = {EXPERIMENT_FILE: as_yaml(_storable(experiment))}
    for variant in [] if per_env else [choice.variant for choice in choices]:
        entry = _storable(_entry(variant, variant.settings, ""))
        files[policy_file(variant.stem)] = policy_config(variant.stem, entry)
    return files
