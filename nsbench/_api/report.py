"""nsbench report: a folder's own report if it has one, or else the report on regret."""

import contextlib
import importlib
import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from nsbench._common.errors import UsageError, describe
from nsbench._common.params import show
from nsbench._common.paths import user_path
from nsbench._report.build import TITLE, ReportOptions, render_report
from nsbench._report.display_names import DisplayNames, shown_text
from nsbench._report.figures.options import FONT_SIZE, FigureOptions
from nsbench._report.formats import saved_sections
from nsbench._report.formats.saved_sections import OwnReport
from nsbench._report.selection import Selection
from nsbench._store.file_names import MANIFEST, REGRET_REPORT, REPRODUCTION, SECTIONS
from nsbench._store.ownership import Ownership
from nsbench._store.record import FolderRecord
from nsbench._store.results import Results

# By the first word of a drawing's name, the module whose import marks it.
_MODULES = {
    "evaluate": "nsbench._evaluate.answer.figures",
    "reproduce": "nsbench._reproduce.command",
    "tune": "nsbench._tune.command",
}

log = logging.getLogger("nsbench")


def report(
    *folders: str | Path | Results | Sequence[str | Path | Results],
    out: str | Path | None = None,
    title: str | None = None,
    regret: bool = False,
    overwrite: bool = False,
    only: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    reference: str | None = None,
    names: Mapping[str, str] = {},
    math: bool = False,
    colors: Mapping[str, str] = {},
    width: float | None = None,
    height: float | None = None,
    font_size: float = FONT_SIZE,
    log: str = "auto",
    one_panel: bool = False,
    figure_title: str | None = None,
) -> Path:
    """Writes a report's tables, figures and page for some results or folders, and returns the page's path.

    Each keyword is the flag of `nsbench report` with that name. `names` and `colors` map labels to what
    `--name` and `--color` take. Raises UsageError for bad input, and then writes nothing.
    """
    sources = [one for given in folders for one in (given if isinstance(given, list | tuple) else [given])]
    if not sources or not all(isinstance(source, str | Path | Results) for source in sources):
        raise UsageError("report takes one or more output folders, or the Results of run, tune or load.")
    paths = [source.folder if isinstance(source, Results) else user_path(str(source)) for source in sources]
    options = report_options(
        only=only,
        drop=drop,
        reference=reference,
        names=names,
        math=math,
        colors=colors,
        width=width,
        height=height,
        font_size=font_size,
        log=log,
        one_panel=one_panel,
        figure_title=figure_title,
    )
    return _write(paths, user_path(out) if out else None, title, options, overwrite, regret)


def report_options(
    *,
    only: str | Sequence[str],
    drop: str | Sequence[str],
    reference: str | None,
    names: Mapping[str, str],
    math: bool,
    colors: Mapping[str, str],
    width: float | None,
    height: float | None,
    font_size: float,
    log: str,
    one_panel: bool,
    figure_title: str | None,
) -> ReportOptions:
    if not isinstance(names, Mapping) or not isinstance(colors, Mapping):
        raise UsageError("names and colors are dicts by label, such as {'sw_ucb': 'SW-UCB'}.")
    wanted, unwanted = _patterns(only), _patterns(drop)
    for label in (*wanted, *unwanted, *names, *colors, reference or ""):
        if not isinstance(label, str):
            raise UsageError(f"a policy is given by its label, as text, such as '{show(label)}'.")
    figures = FigureOptions(
        width=width,
        height=height,
        font_size=font_size,
        log=log,
        one_panel=one_panel,
        title=figure_title and shown_text("--figure-title", str(figure_title), math),
        colours=tuple(colors.items()),
    )
    return ReportOptions(DisplayNames(names.items(), math), figures, Selection(wanted, unwanted, reference))


def _patterns(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _write(
    folders: Sequence[Path],
    out: Path | None,
    title: str | None,
    options: ReportOptions,
    overwrite: bool,
    only_regret: bool,
) -> Path:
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
        return render_report(folders, destination, OwnReport(TITLE if title is None else title), options)

    with _blaming_the_sections_of(first):
        own = saved_sections.loads((first / SECTIONS).read_bytes(), _import_drawing)
        if outside := [name for name in own.folders if ".." in Path(name).parts or Path(name).anchor]:
            raise ValueError(f"{outside[0]} is outside the folder")
        for flag in () if own.folders else _flags_about_policies(options):
            raise UsageError(f"{flag} applies to the report on regret, which {first} lacks. Leave it out.")
        sources = [first / name for name in own.folders]
        return render_report(
            sources, destination, own if title is None else own._replace(title=title), options
        )


def _flags_about_policies(options: ReportOptions) -> list[str]:
    given = {"name": options.names.given, "color": options.figures.colours, **vars(options.selection)}
    return [f"--{flag}" for flag, value in given.items() if value]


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
