"""Behaviour and the outcome's own response, by measured and by assigned cardiac phase."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heartlock.analysis.eeg.heartbeat.findings import ASSIGNED, MEASURED
from heartlock.analysis.eeg.heartbeat.outcomes import MEASURES, TESTED_S, TIMES, ByPhase
from heartlock.analysis.report.heartbeat import drawing
from heartlock.analysis.report.heartbeat.cohort import Cohort, course_table, stack
from heartlock.analysis.report.section import Section
from heartlock.analysis.report.style import draw_mean, panels
from heartlock.analysis.statistics import group
from heartlock.arrays import Floats

KINDS = ("all", "unmasked", "masked")
UNITS = {
    "visibility": "probes answered rightly (%)",
    "learning": "switching, no reward\nless reward (%)",
    "switching": "switches on the next trial (%)",
}
PREAMBLES = {
    MEASURED: "Outcomes are split by the phase at which they happened to fall.",
    ASSIGNED: "Outcomes are split by the phase that they were assigned, whether or not they hit "
    "it. Since assignment is random, a difference is caused by the timing.",
}

Pairs = dict[tuple[str, str], list[Floats]]
"""By name and kind of outcome: participants' values at systole, and at diastole."""


def sections(cohort: Cohort, task: str) -> list[Section]:
    event = "coin" if task == "coins" else "outcome"
    return [
        _section(cohort, people, column, event)
        for column in (ASSIGNED, MEASURED)
        if (people := [one.by_phase[column] for one in cohort.findings if column in one.by_phase])
    ]


def _section(cohort: Cohort, people: list[ByPhase], column: str, event: str) -> Section:
    title = f"{'Assigned' if column == ASSIGNED else 'Cardiac'} phase at the {event}"
    behaviour = _enough(
        {
            (name, kind): [
                np.array([one.behaviour.get((kind, name, phase), np.nan) for one in people])
                for phase in drawing.PHASE_COLOURS
            ]
            for name in MEASURES
            for kind in KINDS
        }
    )
    courses = _enough(
        {
            (name, kind): [
                stack([one.courses.get((kind, name, phase)) for one in people], len(TIMES))
                for phase in drawing.PHASE_COLOURS
            ]
            for name in ("response", "reward effect")
            for kind in KINDS
        }
    )
    if not behaviour and not courses:
        reason = (
            f"Not tested: that needs at least {group.FEWEST_FOR_T} participants who each have "
            f"enough {event}s at both phases."
        )
        return Section(title, (reason,))
    figures, tables, found = {}, {}, []
    if behaviour:
        table = group.results_table(
            {
                _name(key): group.paired_t_test(late, early)
                for key, (early, late) in behaviour.items()
            }
        )
        table.insert(table.columns.get_loc("p") + 1, "p_holm", group.holm(table["p"]))
        figures["behaviour"], tables["behaviour_tests"] = _draw_behaviour(behaviour), table
        found += table.loc[table["p_holm"] < group.ALPHA / (1 + bool(courses)), "test"].tolist()
    if courses:
        differences = {_name(key): late - early for key, (early, late) in courses.items()}
        clusters = cohort.cluster_test(TESTED_S).family(differences, TIMES)
        figures["erp"] = _draw_courses(courses, clusters, event)
        tables |= {"erp_clusters": clusters, "erp_differences": course_table(differences, TIMES)}
        passing = clusters["p_holm"] < group.ALPHA / (1 + bool(behaviour))
        found += [f"the EEG's {name}" for name in clusters.loc[passing, "test"].unique()]
    tested = " or ".join(["behaviour"] * bool(behaviour) + ["the evoked response"] * bool(courses))
    headline = f"There is no evidence that {title.lower()} changes {tested}."
    if found:
        headline = f"Systole and diastole differ in {'; '.join(found)}."
    captions = {
        "behaviour": "Lines join participants, and bars are 95% confidence intervals. Learning is "
        "how much more often a choice is dropped after no reward than after reward. These "
        "p-values are not corrected.",
        "behaviour_tests": "Diastole less systole, in percentage points.",
        "erp": "The central region, with the responses to heartbeats regressed out, and "
        "its standard error. The reward effect is no reward less reward. Shaded where Holm's "
        f"p < {group.ALPHA}.",
        "erp_clusters": "Cluster tests of diastole less systole, in µV.",
        "erp_differences": "The mean differences, in µV.",
    }
    both = "The summary allows for testing both behaviour and EEG." * bool(behaviour and courses)
    return Section(
        title,
        (f"{PREAMBLES[column]} {both}".strip(),),
        {f"{column}_{key}": figure for key, figure in figures.items()},
        {f"{column}_{key}": table for key, table in tables.items()},
        {f"{column}_{key}": caption for key, caption in captions.items()},
        headline=headline,
    )


def _enough(pairs: Pairs) -> Pairs:
    return {
        key: pair
        for key, pair in pairs.items()
        if len(pd.DataFrame(pair[0] + pair[1]).dropna()) >= group.FEWEST_FOR_T
    }


def _name(key: tuple[str, str]) -> str:
    return key[0] if key[1] == "all" else f"{key[0]}, {key[1]}"


def _grid(pairs: Pairs, size: tuple[float, float]) -> tuple[Figure, dict[tuple[str, str], Axes]]:
    """A row for each kind of outcome, and a column for each name."""
    names, kinds = (list(dict.fromkeys(part)) for part in zip(*pairs, strict=True))
    figure, grid = panels(len(kinds), len(names), size=size, squeeze=False)
    places = {(n, k): grid[i, j] for i, k in enumerate(kinds) for j, n in enumerate(names)}
    for key, axes in places.items():
        axes.set_visible(key in pairs)
    return figure, places


def _draw_behaviour(behaviour: Pairs) -> Figure:
    figure, places = _grid(behaviour, (2.9, 2.8))
    for key, (systole, diastole) in behaviour.items():
        drawing.draw_phases(places[key], systole, diastole, _name(key).capitalize(), UNITS[key[0]])
    return figure


def _draw_courses(courses: Pairs, clusters: pd.DataFrame, event: str) -> Figure:
    figure, places = _grid(courses, (4.2, 2.7))
    for key, pair in courses.items():
        for values, (phase, colour) in zip(pair, drawing.PHASE_COLOURS.items(), strict=True):
            draw_mean(places[key], TIMES, values, colour, phase)
        drawing.shade_clusters(places[key], clusters, _name(key))
        drawing.finish(places[key], _name(key).capitalize(), f"ms from the {event}", "µV")
        drawing.legend(places[key])
    return figure
