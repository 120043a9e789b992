"""Results as Python users get them: a folder's tables, and its report's figures."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nsbench._common.errors import UsageError, unknown
from nsbench._common.files import file_stem
from nsbench._common.wording import listed
from nsbench._report.figures.options import FONT_SIZE
from nsbench._store import results

if TYPE_CHECKING:  # `run` does without Matplotlib.
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from nsbench._report.content import Picture

# Each kind of figure, and what results need to have one.
_KINDS = {
    "regret": "curves",
    "gaps": "two policies",
    "arms": "curves, on an environment that is the same for every seed",
    "sweep": "a number that was swept",
    "profile": "two policies on two environments",
    "critical_difference": "two policies that share two environments, or two seeds of one",
    "trace": "a run with trace=true",
}
log = logging.getLogger("nsbench")


class Results(results.Results):
    """The results in an output folder, as DataFrames and figures. Printing it gives the regret table."""

    def plot(
        self,
        kind: str,
        ax: "Axes | None" = None,
        *,
        env: str | None = None,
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
        title: str | None = None,
    ) -> "Figure":
        """A figure of the report on regret, as a Matplotlib figure. With `ax`, it is drawn into those axes.

        `kind` is regret, gaps, arms, sweep, profile, critical_difference or trace, or a figure's whole name.
        `env` is the label of its environment. The other arguments are those of `nsbench.report`, except that
        `title` is the figure's.
        """
        from matplotlib.axes import Axes

        from nsbench._api.report import report_options
        from nsbench._report.analysis.merged_results import MergedResults
        from nsbench._report.figures.export import draw
        from nsbench._report.figures.theme import themed
        from nsbench._report.sections.standard import StandardSections

        if ax is not None and not isinstance(ax, Axes):
            raise UsageError(f"ax is one Matplotlib Axes, such as axes[0], and not a {type(ax).__name__}.")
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
            one_panel=one_panel or ax is not None,
            figure_title=title,
        )
        standard = StandardSections(
            MergedResults([self.folder], options.names, options.selection), options.figures
        )
        picture = _picture(list(standard.pictures()), kind, env)
        if ax is not None and picture.name.startswith("trace_"):
            raise UsageError("a trace has several panels, so it needs a figure of its own. Leave ax out.")
        with themed(options.figures, ax):
            return draw(picture.drawing)


def load(folder: str | Path) -> Results:
    """The results in an output folder."""
    return Results(folder)


def _picture(pictures: list["Picture"], kind: str, env: str | None) -> "Picture":
    found = [picture for picture in pictures if kind in (picture.name, file_stem(picture.name))]
    found = found or [picture for picture in pictures if picture.name.startswith(f"{kind}_")]
    if not found and kind in _KINDS:
        raise UsageError(f"these results have no figure of the kind '{kind}', which needs {_KINDS[kind]}.")
    if not found:
        raise unknown("kind of figure", str(kind), _KINDS)
    if env is not None:
        envs = [picture.env for picture in found if picture.env is not None]
        if not envs:
            raise UsageError(f"the figure '{kind}' covers all the environments. Leave env out.")
        if env not in envs:
            raise unknown(f"environment for the figure '{kind}',", env, envs)
        found = [picture for picture in found if picture.env == env]
    if others := [picture.name for picture in found[1:]]:
        log.warning("this is %s. For %s, give env= or that name.", found[0].name, listed(others, last="or"))
    return found[0]
