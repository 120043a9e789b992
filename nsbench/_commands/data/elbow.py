"""The elbow plot: Figure 1 of the FDSW-UCB paper."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def draw_elbow(errors: dict[int, float], chosen: int, path: Path) -> None:
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(list(errors), list(errors.values()), marker="o")
    axes.axvline(chosen, color="0.4", linestyle="--", label=f"K = {chosen}, as used")
    axes.set_title("Elbow method for the MovieLens users")
    axes.set_xlabel("Number of clusters, K")
    axes.set_ylabel("Sum of squared errors")
    axes.xaxis.set_major_locator(MaxNLocator(16, integer=True))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, format="png", dpi=150, metadata={"Software": None})
