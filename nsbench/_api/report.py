"""nsbench report: a folder's own report if it has one, or else the report on regret."""

import contextlib
import importlib
import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from nsbench._common.errors import UsageError, describe
from nsbench._report.build import TITLE, render_report
from nsbench._report.display_names import DisplayNames
from nsbench._report.figures.options import FigureOptions
from nsbench._report.formats import saved_sections
from nsbench._store.file_names import MANIFEST, REGRET_REPORT, REPRODUCTION, SECTIONS
from nsbench._store.ownership import Ownership
from nsbench._store.record import FolderRecord

# By the first word of a drawing's name, the module whose import marks it.
_MODULES = {
    "evaluate": "nsbench._evaluate.answer.figures",
    "reproduce": "nsbench._reproduce.command",
    "tune": "nsbench._tune.command",
}

log = logging.getLogger("nsbench")


def report(
    folders: Sequence[Path],
    out: Path | None,
    title: str | None,
    display_names: DisplayNames,
    options: FigureOptions,
    overwrite: bool = False,
    only_regret: bool = False,
) -> Path:
    """Returns the path of the page."""
    first = folders[0]
    wants_own = len(folders) == 1 and not only_regret and FolderRecord(first).has_own_report
    rebuilds = wants_own and (first / SECTIONS).exists()
    if wants_own and not rebuilds:
        problem = f"{first} has no {SECTIONS}, so its own report is kept as it is. {_remedy(first)}"
        if not (first / MANIFEST).exists():
            raise UsageError(problem)
        log.warning("%s", problem)
    destination = Ownership(_destination(first, out, rebuilds), overwrite, "--overwrite")
    if not rebuilds:
        title = TITLE if title is None else title
        return render_report(folders, destination, title, (), display_names, options)

    with _blaming_the_sections_of(first):
        own = saved_sections.loads((first / SECTIONS).read_bytes(), _import_drawing)
        if outside := [name for name in own.folders if ".." in Path(name).parts or Path(name).anchor]:
            raise ValueError(f"{outside[0]} is outside the folder")
        if display_names.given and not own.folders:
            raise UsageError(f"--name applies to the report on regret, which {first} lacks. Leave it out.")
        sources = [first / name for name in own.folders]
        title = own.title if title is None else title
        return render_report(sources, destination, title, own.sections, display_names, options)


def _destination(first: Path, out: Path | None, rebuilds: bool) -> Path:
    """No report takes the place of a command's own."""
    folder = out or first
    is_first = folder.resolve() == first.resolve()
    if (rebuilds and is_first) or not FolderRecord(folder).has_own_report:
        return folder
    if out:
        raise UsageError(f"--out: {out} holds the report of the command that wrote it. Name another folder.")
    log.info("%s keeps its own report, so the one on regret goes to %s.", first, first / REGRET_REPORT)
    return _destination(first, first / REGRET_REPORT, rebuilds)


def _import_drawing(name: str) -> None:
    if module := _MODULES.get(name.partition(".")[0]):
        importlib.import_module(module)


@contextlib.contextmanager
def _blaming_the_sections_of(folder: Path) -> Iterator[None]:
    """Damaged data may fail in any way, and as late as in a drawing. Nothing is written by then."""
    try:
        yield
    except (UsageError, OSError):
        raise
    except saved_sections.TooNewError as error:
        raise UsageError(f"{folder / SECTIONS} {error}. Upgrade nsbench.") from None
    except Exception as error:
        cause = f"{describe(error):.200}"
        raise UsageError(f"cannot build from {folder / SECTIONS} ({cause}). {_remedy(folder)}") from None


def _remedy(folder: Path) -> str:
    advice = "To rebuild it, repeat the command that wrote the folder"
    for name in (REPRODUCTION, MANIFEST):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            return f"{advice}: {json.loads((folder / name).read_bytes())['command']}"
    return f"{advice}."
