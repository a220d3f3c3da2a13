"""The coin task's single-trial regressions, and their link with performance (Correa's Figure 5)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heartlock.analysis.eeg.evoked import FEWEST_FOR_REGRESSION, PREDICTORS, VISIBILITIES
from heartlock.analysis.eeg.group import Group, GroupWave, time_course, window_means
from heartlock.analysis.eeg.settings import EegSettings
from heartlock.analysis.report import evoked
from heartlock.analysis.report.scalp import can_map, draw_maps
from heartlock.analysis.report.section import Section
from heartlock.analysis.report.style import BLUE, GREEN, draw_mean, panels
from heartlock.analysis.statistics.group import (
    FEWEST_FOR_CORRELATION,
    FEWEST_FOR_T,
    pearson,
    results_table,
)
from heartlock.arrays import Floats

_TITLE = "Single-trial regression"
_COLOURS = dict(zip(VISIBILITIES, (GREEN, "black"), strict=True))
_HIGH_VIF = 5
_LEVEL = evoked.summary_level("coins")


def regression_sections(group: Group, settings: EegSettings) -> list[Section]:
    """The weights of signed PE, absolute PE and switching, for unmasked and masked coins."""
    roi, windows = group.roi(settings.roi), settings.windows_s
    names = [f"{visibility} {predictor}" for predictor in PREDICTORS for visibility in VISIBILITIES]
    waves = {name: wave for name in names if (wave := group.wave(name, roi))}
    if not waves:
        text = (
            f"Not run: it needs a fitted learning model, and {FEWEST_FOR_REGRESSION} clean trials "
            "of one visibility."
        )
        return [Section(_TITLE, (text,))]
    if not roi:
        return [Section(_TITLE, (evoked.roi_sentence(group, settings.roi),))]
    in_windows = {name: window_means(w.in_roi, w.times, windows) for name, w in waves.items()}
    differences = {
        f"unmasked minus masked {name}": in_windows[f"unmasked {name}"]
        - in_windows[f"masked {name}"]
        for name in PREDICTORS
        if {f"unmasked {name}", f"masked {name}"} <= set(waves)
    }
    means, gaps = (
        {
            f"{name}, {window}": column
            for name, values in source.items()
            for window, column in zip(evoked.window_names(windows), values.T, strict=True)
        }
        for source in (in_windows, differences)
    )
    tests = evoked.window_tests(means | gaps)
    inflation = pd.DataFrame([own.inflation for own in group.responses]).agg(["mean", "sem", "max"])
    paragraphs = [
        "For each participant and visibility, the EEG at each channel and time is regressed on the "
        "signed prediction error (PE), the absolute PE and whether the next choice is a switch, "
        "all at once. Weights are in µV per unit.",
        evoked.roi_sentence(group, settings.roi),
        evoked.level_sentence(_LEVEL),
    ]
    if inflation.loc["max"].max() > _HIGH_VIF:
        paragraphs.append(f"Some VIFs exceed {_HIGH_VIF}: those weights are poorly told apart.")
    figures = {
        f"regression_{column}": _figure(group, predictor, waves, in_windows, windows)
        for predictor, column in PREDICTORS.items()
    }
    courses = pd.concat({name: time_course(w) for name, w in waves.items()}, names=["effect"])
    section = Section(
        _TITLE,
        tuple(paragraphs),
        headline=_findings(tests, len(means)),
        figures=figures,
        tables={
            "regression_windows": tests,
            "regression_vif": inflation.T.rename_axis("predictor"),
            "regression_participants": evoked.by_participant(group, means),
            "regression_times": courses.reset_index("effect"),
            "regression_maps": evoked.map_table(waves, windows),
        },
        captions={
            **{
                key: f"The weight of {name}, with standard errors. Dots are participants."
                for key, name in zip(figures, PREDICTORS, strict=True)
            },
            "regression_windows": "The weights in each window. p is uncorrected, as in the paper.",
            "regression_vif": "Variance inflation factors over participants.",
            "regression_participants": "Each participant's weights.",
            "regression_times": "The weights at each time.",
            "regression_maps": "The weights at each channel.",
        },
    )
    return [section, _performance(group, means)]


def _findings(tests: pd.DataFrame, weights: int) -> str:
    if "p_holm" not in tests:
        return f"The weights are not tested, as that needs {FEWEST_FOR_T} participants."
    found = tests["test"][(tests["p_holm"] < _LEVEL) & (tests.index < weights)].str.split(
        ", ", expand=True
    )
    if not len(found):
        return "No weight survives the correction for all tests."
    parts = [f"{name} ({', '.join(rows[1])})" for name, rows in found.groupby(0, sort=False)]
    return f"After correction for all tests, the EEG follows {'; '.join(parts)}."


def _figure(
    group: Group,
    predictor: str,
    waves: dict[str, GroupWave],
    in_windows: dict[str, Floats],
    windows: evoked.Windows,
) -> Figure:
    own = {v: f"{v} {predictor}" for v in VISIBILITIES if f"{v} {predictor}" in waves}
    maps = len(windows) if can_map(group.positions) else 0
    figure = Figure(figsize=(6.4 + 1.2 * maps, 2.8), layout="constrained")
    grid = figure.add_gridspec(len(own), 2 + maps, width_ratios=[3.4, 2, *[1] * maps])
    course, bars = figure.add_subplot(grid[:, 0]), figure.add_subplot(grid[:, 1])
    for row, (visibility, name) in enumerate(own.items()):
        wave = waves[name]
        draw_mean(course, wave.times, wave.in_roi, _COLOURS[visibility], visibility)
        _draw_bars(bars, in_windows[name], 0.38 * (row - (len(own) - 1) / 2), _COLOURS[visibility])
        if maps:
            heads = [figure.add_subplot(grid[row, 2 + column]) for column in range(maps)]
            titles = [f"{visibility}\n{window}" for window in evoked.window_names(windows)]
            values = window_means(wave.mean, wave.times, windows).T
            draw_maps(heads, values, titles, group.positions, "µV")
    evoked.finish_course(course, wave.times, windows, "coin", f"µV per unit of {predictor}")
    bars.set_xticks(range(len(windows)), [f"{1000 * a:.0f} to\n{1000 * b:.0f}" for a, b in windows])
    bars.tick_params(axis="x", labelsize=8)
    bars.set_xlabel("ms")
    bars.axhline(0, color="black", lw=0.6)
    bars.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_bars(axes: Axes, values: Floats, shift: float, colour: str) -> None:
    table = pd.DataFrame(values).dropna()
    places = np.arange(table.shape[1]) + shift
    axes.bar(places, table.mean(), 0.34, yerr=table.sem().fillna(0), color=colour, alpha=0.35)
    spread = np.linspace(-0.1, 0.1, len(table) + 2)[1:-1, None]
    axes.plot((places + spread).ravel(), table.to_numpy().ravel(), ".", color=colour, ms=2)


def _performance(group: Group, means: dict[str, Floats]) -> Section:
    title = "EEG weights and performance"
    percent = 100 * np.array([own.accuracy for own in group.responses])
    table = results_table({name: pearson(values, percent) for name, values in means.items()})
    if table["p"].isna().all():
        text = (
            f"Not tested: that needs {FEWEST_FOR_CORRELATION} participants who differ in accuracy."
        )
        return Section(title, (text,))
    table["p_bonferroni"] = np.minimum(table["p"] * table["p"].count(), 1)
    found = table[table["p_bonferroni"] < _LEVEL].sort_values("p")
    links = "; ".join(f"{row.test} (r = {row.r:.2f})" for row in found.itertuples())
    return Section(
        title,
        (evoked.level_sentence(_LEVEL),),
        headline=f"After correction for all tests, accuracy goes with {links or 'no weight'}.",
        figures={"performance": _scatter(found["test"].head(3), means, percent)} if links else {},
        tables={"performance": table},
        captions={"performance": "Each weight against the percentage of good-side choices."},
    )


def _scatter(names: Sequence[str], means: dict[str, Floats], percent: Floats) -> Figure:
    figure, row = panels(1, len(names), squeeze=False)
    for axes, name in zip(row[0], names, strict=True):
        x, y = pd.DataFrame({"x": means[name], "y": percent}).dropna().to_numpy().T
        axes.plot(x, y, "o", color=BLUE, ms=4)
        axes.plot(np.sort(x), np.polyval(np.polyfit(x, y, 1), np.sort(x)), color="black", lw=1)
        axes.set(xlabel="µV per unit", ylabel="% good-side choices")
        axes.set_title(name, fontsize=9)
    return figure
