"""Clears away what an earlier command left in a folder: a tune's configs and trials, and old results."""

import contextlib
import logging
from collections.abc import Mapping
from typing import Any

from nsbench._store import tuned_files
from nsbench._store.file_names import MANIFEST
from nsbench._store.ownership import Ownership
from nsbench._store.record import read_json
from nsbench._store.reports import retire_reports, retire_reports_near

log = logging.getLogger("nsbench")


class Leftovers(Ownership):
    """An `Ownership` that also knows what belongs to a tune, and to a folder's results."""

    def replace_configs(self, files: Mapping[str, bytes]) -> None:
        """Writes a tune's configs once its results are in place, and removes those of earlier tunes."""
        manifest = read_json(self.folder / MANIFEST)
        self._recognise_configs()
        self.write(files)
        self._remove_configs({*files, *tuned_files.played_by(manifest)})

    def retire_tuning(self, manifest: Mapping[str, Any]) -> None:
        """Removes what a tune left here, as the results are about to become those of `manifest`."""
        trials = self.folder / tuned_files.TRIALS
        tuned_by = read_json(trials / MANIFEST).get("command")
        was_tuned = tuned_by and tuned_by == read_json(self.folder / MANIFEST).get("command")
        is_tuning = tuned_by and tuned_by == manifest.get("command")
        if not (was_tuned or is_tuning or tuned_files.EXPERIMENT_FILE in self.record.digests):
            return
        self._recognise_configs()
        configs, played = tuned_files.configs_in(self.folder), tuned_files.played_by(manifest)
        if is_tuning:  # It may yet replace the user's files, so `replace_configs` speaks of those.
            self._remove_configs(played | {name for name in configs if not self.is_own(name)})
        elif played.isdisjoint(configs):
            log.info(
                "removed nsbench's tuned configs and trials in %s, as its results have changed.", self.folder
            )
            self._remove_configs(set())
            if str(tuned_by).split()[1:2] == ["tune"]:
                retire_reports(trials)
                Leftovers(trials).remove_results()
                with contextlib.suppress(OSError):  # The user's files keep it.
                    trials.rmdir()

    def remove_results(self) -> None:
        """Removes the folder's results, and what goes with them but for the report in the folder itself."""
        if self._result_files:
            self.retire_tuning({})
            retire_reports_near(self.folder.resolve())
        # The manifest goes last, as it shows whose the others are.
        for name in sorted(self._result_files, key=lambda name: name == MANIFEST):
            (self.folder / name).unlink(missing_ok=True)
        self._result_files = ()

    def _recognise_configs(self) -> None:
        written = tuned_files.as_written(self.folder, read_json(self.folder / MANIFEST))
        self.recognise({name: written[name] for name in written if name not in self.record.digests})

    def _remove_configs(self, wanted: set[str]) -> None:
        stale = [name for name in tuned_files.configs_in(self.folder) if name not in wanted]
        needed = tuned_files.built_on(self.folder, stale, leaving=filter(self.is_own, stale))
        for name in stale:
            if self.is_own(name) and name not in needed:
                self.remove([name])
            else:
                why = "another config builds on it" if name in needed else "you may have written or edited it"
                path = self.folder / name
                log.warning("%s is stale: the results are not from its tune. It is kept, as %s.", path, why)
        self.record.save()
