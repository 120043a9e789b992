"""The UEP paper's Figure 3: UEP's own estimator of d, on paths whose d is known.

The paper names no test data. Fractional Brownian motion with Hurst exponent d has increments of size
|t − s|^d, which is what d means.
"""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nsbench._common.types import Floats, Rng
from nsbench._report.content import Picture, ReportTable, drawing
from nsbench._report.figures.layout import new_figure
from nsbench._report.figures.options import WIDTH
from nsbench._report.figures.theme import MUTED
from nsbench._reproduce.published import read_published
from nsbench.policies.uep.smoothness import estimate_d

LENGTH, PATHS = 1000, 141
# The noise's standard deviation, in units of the path's own one-round step.
NOISES = {"clean": 0.0, "noise of 1 step": 1.0, "noise of 3 steps": 3.0}


def fractional_brownian_path(d: float, length: int, rng: Rng) -> Floats:
    """Exact, with steps of variance 1, by circulant embedding (Davies and Harte 1987)."""
    lags = np.arange(length + 1.0)
    covariance = ((lags + 1) ** (2 * d) - 2 * lags ** (2 * d) + np.abs(lags - 1) ** (2 * d)) / 2
    spectrum = np.fft.fft(np.concatenate([covariance, covariance[-2:0:-1]])).real.clip(min=0)
    white = rng.standard_normal(2 * length) + 1j * rng.standard_normal(2 * length)
    return np.fft.fft(np.sqrt(spectrum / (2 * length)) * white).real[:length].cumsum()


def estimates(true_values: Floats) -> pd.DataFrame:
    """A row per path, indexed by its d, and a column per level of noise."""
    rng, rows = np.random.default_rng(0), []
    for d in true_values:
        path, noise = fractional_brownian_path(d, LENGTH, rng), rng.standard_normal(LENGTH)
        rows.append({name: estimate_d(path + size * noise) for name, size in NOISES.items()})
    return pd.DataFrame(rows, index=true_values)


def accuracy(estimated: pd.DataFrame) -> pd.DataFrame:
    true = estimated.index.to_series()
    errors = estimated.sub(true, axis=0).abs()
    return pd.DataFrame({"correlation": estimated.corrwith(true), "mean_absolute_error": errors.mean()})


def figure_3() -> list[Picture | ReportTable]:
    published = read_published("uep_smoothness").iloc[0]
    ends = published[["lowest_d", "highest_d"]].tolist()
    estimated = estimates(np.linspace(ends[0], ends[1], PATHS))
    scores = accuracy(estimated)
    caption = (
        f"Figure 3: UEP's estimator of d on {PATHS} fractional Brownian paths of {LENGTH:,} rounds. "
        "A step is the standard deviation of the path's change in one round. "
        "Where noise hides the drift, the estimator answers 1 by design."
    )
    scores.loc["published (data not named)"] = published[scores.columns]
    table = scores.rename_axis("paths").reset_index()
    shown = scores.map("{:.3f}".format).rename(columns=lambda name: name.replace("_", " "))
    return [
        Picture("uep_figure_3", caption, partial(_draw, estimated, ends)),
        ReportTable(
            "uep_estimated_d",
            "The accuracy of the estimate of d.",
            shown.reset_index(names="paths"),
            data=table,
        ),
    ]


@drawing("reproduce.estimated_d")
def _draw(estimated: pd.DataFrame, ends: list[float]) -> Figure:
    scores = accuracy(estimated)
    figure, panels = new_figure(1, len(NOISES), size=(WIDTH, 3.3), sharex=True, sharey=True)
    for axes, (name, (correlation, error)) in zip(panels, scores.iterrows(), strict=True):
        axes.plot(ends, ends, color=MUTED, linewidth=0.8)
        axes.scatter(estimated.index, estimated[name], s=9, alpha=0.8, linewidths=0)
        title = f"{name}\ncorrelation {correlation:.3f}, mean error {error:.3f}"
        axes.set(title=title, xlabel="true d", ylabel="estimated d")
        axes.label_outer()
    return figure
