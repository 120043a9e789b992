"""The hidden file in which a folder records what nsbench wrote there, and what from."""

import contextlib
import json
from pathlib import Path
from typing import Any

from nsbench._common.files import write_text
from nsbench._store import old_folders
from nsbench._store.file_names import CLAIMS, COMPARISON, RECORD, REPRODUCTION, SECTIONS

# In place of a digest: the file is nsbench's whatever it holds.
ANY_CONTENT = "*"


class FolderRecord:
    """What a record lacks is worked out from the folder's other files."""

    def __init__(self, folder: Path) -> None:
        stored = read_json(folder / RECORD)
        self.folder = folder
        # By file name, a digest of each content that counts as nsbench's.
        self.digests: dict[str, list[str]] = stored.get("files") or _digests_without_record(folder)
        # The folders whose results the report shows, as paths from this one.
        self.made_from: list[str] = stored.get("made_from", ["."])
        self.seals: dict[str, str] = stored.get("seals", {})
        # Whether the report is that of tune, evaluate or reproduce.
        self.has_own_report: bool = (folder / SECTIONS).exists() or stored.get(
            "own_report", old_folders.seems_to_have_own_report(folder, self.digests)
        )

    def save(self) -> None:
        stored = {
            "made_from": self.made_from,
            "files": self.digests,
            "seals": self.seals,
            "own_report": self.has_own_report,
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        write_text(self.folder / RECORD, json.dumps(stored, indent=1))


def read_json(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    with contextlib.suppress(OSError, ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}


def _digests_without_record(folder: Path) -> dict[str, list[str]]:
    is_reproduction = "request" in read_json(folder / REPRODUCTION)
    is_intact = dict.fromkeys([COMPARISON, CLAIMS, REPRODUCTION] if is_reproduction else [], True)
    is_intact |= old_folders.files_listed_by_page(folder)
    return {name: [ANY_CONTENT] if intact else [] for name, intact in is_intact.items()}
