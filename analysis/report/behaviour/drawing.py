"""The kinds of panel that the behavioural figures share."""

from collections.abc import Mapping, Sequence
from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy import stats

from heartlock.analysis.report.style import GREY
from heartlock.analysis.statistics.group import TTest, holm, results_table

GREEK = {"alpha": "\u03b1", "beta": "\u03b2", "gamma": "\u03b3", "rho": "\u03c1", "pi": "\u03c0"}
GROUP = "Dots are participants. With several, bars and bands are their mean and standard error."


def symbol(parameter: str) -> str:
    """A parameter's name as a paper prints it."""
    return " ".join(GREEK.get(word, word) for word in parameter.split("_"))


def lettered(figure: Figure, axes: Sequence[Axes]) -> Figure:
    """Letter the panels, for the caption to refer to."""
    for letter, panel in zip(ascii_lowercase, axes, strict=False):
        panel.set_title(letter, loc="left", fontweight="bold")
    return figure


def bars(
    panel: Axes,
    values: pd.DataFrame,
    colours: Sequence[str],
    labels: Sequence[str],
    joined: Sequence[slice] = (slice(None),),
) -> None:
    """A bar per column with its standard error, under a line of dots per participant."""
    x = np.arange(values.shape[1])
    panel.bar(x, values.mean(), 0.7, color=colours, alpha=0.75)
    jitter = np.linspace(-0.18, 0.18, len(values) + 2)[1:-1, None]
    shade = float(np.clip(2.5 / np.sqrt(len(values)), 0.1, 0.9))
    for part in joined:
        # One line with breaks stays quick to draw, however many participants there are.
        points = [(x + jitter)[:, part], values.to_numpy(float)[:, part]]
        across, up = (np.pad(each, ((0, 0), (0, 1)), constant_values=np.nan) for each in points)
        panel.plot(across.ravel(), up.ravel(), color="0.35", lw=0.5, alpha=shade * 0.6)
        panel.plot(across.ravel(), up.ravel(), ".", color="0.25", ms=3, alpha=shade)
    if len(values) > 1:
        panel.errorbar(x, values.mean(), values.sem(), fmt="none", color="black", lw=1.8, zorder=4)
    panel.set_xticks(x, labels)


def band(panel: Axes, table: pd.DataFrame, x: str, y: str, colour: str, label: str = "") -> None:
    """A group's mean with its standard error."""
    panel.locator_params("x", integer=True, steps=[1, 2, 5, 10])
    mean, sem = table[y], table[f"{y}_sem"]
    panel.fill_between(table[x], mean - sem, mean + sem, color=colour, alpha=0.22, lw=0)
    panel.plot(table[x], mean, color=colour, lw=1.5, label=label, marker="." * (len(table) < 6))


def slant_long_labels(panel: Axes) -> None:
    for label in panel.get_xticklabels():
        if len(label.get_text()) > 2:
            label.set(rotation=35, ha="right", rotation_mode="anchor")


def guide(panel: Axes, level: float) -> None:
    panel.axhline(level, color=GREY, lw=0.7, ls=":", zorder=0)


def fitted_line(panel: Axes, x: ArrayLike, y: ArrayLike, colour: str) -> None:
    """The least-squares line, with the 95% confidence band of its mean."""
    across, up = np.asarray(x, float), np.asarray(y, float)
    line, n = stats.linregress(across, up), len(across)
    grid = np.linspace(across.min(), across.max(), 50)
    reach = stats.t.ppf(0.975, n - 2) * line.stderr * np.hypot(across.std(), grid - across.mean())
    middle = line.intercept + line.slope * grid
    panel.fill_between(grid, middle - reach, middle + reach, color=colour, alpha=0.2, lw=0)
    panel.plot(grid, middle, color=colour, lw=1.3)


def tests_table(tests: Mapping[str, TTest], key: str) -> dict[str, pd.DataFrame]:
    """The tests that could be made, with Holm's correction; no table if there are none."""
    made = {name: test for name, test in tests.items() if test.tested}
    if not made:
        return {}
    table = results_table(made)
    table.insert(table.columns.get_loc("p") + 1, "p_holm", holm(table["p"]))
    return {key: table}


def mean_and_error(percentages: pd.Series) -> str:
    """Such as "71.3% (SEM 1.5)"; for one participant, the value alone."""
    error = f" (SEM {percentages.sem():.1f})" if percentages.count() > 1 else ""
    return f"{percentages.mean():.1f}%{error}"
