"""Whether participants with a larger effect of phase learn faster and earn more."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from statsmodels.robust.norms import TukeyBiweight
from statsmodels.robust.robust_linear_model import RLM

from heartlock.analysis.eeg.heartbeat import published
from heartlock.analysis.report.heartbeat.cohort import Cohort, mean_of
from heartlock.analysis.report.section import Section
from heartlock.analysis.report.style import BLUE, VERMILION, panels
from heartlock.analysis.statistics import group
from heartlock.arrays import Floats

TITLE = "The effect of phase and learning, across participants"
MEASURES = {"learning rate": "alpha", "mean reward": "reward"}
BLOCKS = ("all", "predictive", "nonpredictive")


def section(cohort: Cohort) -> Section:
    pairs = {
        (measure, blocks): _pair(cohort, column, blocks)
        for measure, column in MEASURES.items()
        for blocks in BLOCKS
    }
    pairs = {key: pair for key, pair in pairs.items() if group.pearson(*pair).tested}
    if not pairs:
        fewest = group.FEWEST_FOR_CORRELATION
        return Section(TITLE, (f"Not tested: that needs {fewest} participants who differ.",))
    measures, kinds = (list(dict.fromkeys(part)) for part in zip(*pairs, strict=True))
    figure, grid = panels(len(measures), len(kinds), size=(3.1, 2.6), squeeze=False, sharey="row")
    rows = []
    for (measure, blocks), (slopes, values) in pairs.items():
        axes = grid[measures.index(measure), kinds.index(blocks)]
        robust_p = _draw(axes, slopes, values, f"{blocks.capitalize()} blocks", measure)
        rows.append(_row("equation 13", measure, blocks, slopes, values) | {"robust_p": robust_p})
    others = {
        "equation 14": np.array([one.measures.slopes[1] for one in cohort.analysed.values()]),
        "controlled timing": cohort.controlled.effects["timing"],
    }
    rows += [
        _row(name, measure, blocks, effects, values)
        for name, effects in others.items()
        for (measure, blocks), (_, values) in pairs.items()
        if blocks == "all"
    ]
    between = {
        measure: group.correlation_difference_p(
            *pairs[measure, BLOCKS[1]], *pairs[measure, BLOCKS[2]]
        )
        for measure in measures
        if all((measure, blocks) in pairs for blocks in BLOCKS)
    }
    return Section(
        TITLE,
        (
            "As in the paper, these are not corrected for their number. The published effect of "
            "phase also grows with the outcome's own response; the controlled one does not.",
            *(
                f"For {measure}, the correlation in predictive blocks against that in "
                f"nonpredictive ones: {group.format_p(p)} (Steiger's test)."
                for measure, p in between.items()
                if np.isfinite(p)
            ),
        ),
        {"phase_links": figure},
        {"phase_links": pd.DataFrame(rows)},
        {
            "phase_links": "Each participant's slope of amplitude on diastole, against their "
            "learning. Lines and robust p are from bisquare regression; bend is the "
            "percentage-bend correlation."
        },
    )


def _pair(cohort: Cohort, column: str, blocks: str) -> tuple[Floats, Floats]:
    def members(trials: pd.DataFrame) -> np.ndarray:
        flat = trials["scheme"].isin(["nonpredictive"]).to_numpy()
        chosen = {"predictive": ~flat & flat.any(), "nonpredictive": flat}
        return np.asarray(chosen.get(blocks, np.ones(len(flat), bool)))

    def slope(trials: pd.DataFrame) -> float:
        own = trials[members(trials)]
        return published.slope(own["amplitude"].to_numpy(), own[["diastole"]].to_numpy())

    return cohort.each(slope), cohort.each(lambda trials: mean_of(trials, column, members(trials)))


def _row(effect: str, measure: str, blocks: str, x: Floats, y: Floats) -> dict[str, object]:
    bend = group.bend_correlation(x, y)
    names = {"effect": effect, "measure": measure, "blocks": blocks}
    return {**names, **asdict(group.pearson(x, y)), "bend_r": bend.r, "bend_p": bend.p}


def _draw(axes: Axes, x: Floats, y: Floats, title: str, ylabel: str) -> float:
    """Draw the points and the robust line, and return that line's p-value."""
    complete, result = np.isfinite(x + y), group.pearson(x, y)
    x, y = x[complete], y[complete]
    fit = RLM(y, np.column_stack([np.ones(len(x)), x]), M=TukeyBiweight()).fit()
    ends = np.array([x.min(), x.max()])
    axes.plot(x, y, "o", ms=4, color=BLUE, alpha=0.7, mew=0)
    axes.plot(ends, fit.params[0] + fit.params[1] * ends, color=VERMILION, lw=1.3)
    axes.set(xlabel="diastole less systole (z)", ylabel=ylabel)
    axes.set_title(f"{title}\nr = {result.r:.2f}, {group.format_p(result.p)}", fontsize=10)
    return float(fit.t_test([0, 1], use_t=True).pvalue)
