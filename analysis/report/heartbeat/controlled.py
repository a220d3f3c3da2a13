"""The headline: the controlled tests, the published method beside them, and what follows."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from heartlock.analysis.eeg.heartbeat import published
from heartlock.analysis.eeg.heartbeat.measures import published_tests
from heartlock.analysis.eeg.heartbeat.participant import ON_ECG, OTHER_PHASES
from heartlock.analysis.eeg.heartbeat.pooling import at_component, pool
from heartlock.analysis.eeg.heartbeat.potentials import CONTRASTS, FIRST_BEAT, REGIONS, TIMES
from heartlock.analysis.report.heartbeat import drawing
from heartlock.analysis.report.heartbeat.cohort import Cohort, course_table, stack
from heartlock.analysis.report.section import Section
from heartlock.analysis.report.style import GREEN, GREY, draw_mean, panels
from heartlock.analysis.statistics.group import ALPHA, FEWEST_FOR_T, TTest, results_table, t_test
from heartlock.arrays import Floats

TITLE = "Heartbeat effects: controlled tests"
# With five participants, no pattern of signs is rarer than one in sixteen.
FEWEST_TO_CONCLUDE = 6
SUBJECT = "the first heartbeat's response"
WHY = (
    "The first heartbeat after an outcome sits on the outcome's own response, which grows with "
    "surprise, and it comes later after a systolic outcome than after a diastolic one. The "
    "published method can therefore fire with no heartbeat effect at all. The controlled tests "
    "model the outcome's response, its own dependence on phase, slow drift and the heart rate, and "
    "test only what is locked to the beat."
)


def section(cohort: Cohort) -> Section:
    left_out = _left_out(cohort)
    if len(cohort.analysed) < FEWEST_FOR_T:
        headline = (
            f"Heartbeat effects were not tested: that needs at least {FEWEST_FOR_T} participants "
            f"with enough data, and this study has {len(cohort.analysed)}."
        )
        return Section(TITLE, left_out, headline=headline)
    settings, people = cohort.settings, list(cohort.analysed.values())
    centres = published.window_centres(settings)
    az = stack([one.controlled_az for one in people], len(centres))
    mean_az = az[:, published.within(centres, settings.component_s)].mean(axis=1)
    tests = {**cohort.controlled.tests, "Az": t_test(mean_az, against=0.5)}
    paper = published_tests([one.measures for one in people])
    checks = {
        name: at_component(evidence, cohort.controlled)
        if name == ON_ECG
        else pool(evidence, settings, cohort.seed).tests
        for name in (ON_ECG, *OTHER_PHASES)
        if (evidence := [one.checks[name] for one in people if name in one.checks])
    }
    shown = {
        name: {test: r for test, r in own.items() if name == ON_ECG or test != "surprise"}
        for name, own in checks.items()
    }
    effects = {"participant": list(cohort.analysed), **cohort.controlled.effects, "Az": mean_az}
    figure, curves = _figure(cohort, az)
    start, stop = (f"{1000 * edge:.0f}" for edge in settings.component_s)
    return Section(
        TITLE,
        (WHY, *(f"{name[0].upper()}{name[1:]}: {r}." for name, r in tests.items()), *left_out),
        headline=conclusion(tests, paper, checks.get(ON_ECG, {})),
        figures={"heartbeat_controlled": figure},
        tables={
            "heartbeat_tests": _by_method({"controlled": tests, "published": paper}, "method"),
            **({"heartbeat_checks": _by_method(shown, "check")} if checks else {}),
            "heartbeat_participants": pd.DataFrame(effects),
            "heartbeat_controlled_az": curves,
        },
        captions={
            "heartbeat_controlled": "Top: the first beat after the outcome, as means with their "
            "standard errors. The published curves split trials by absolute PE. The controlled "
            "ones split them by surprise (absolute PE less its slow course and correctness) and "
            "have the outcome's response removed, which takes some of any real effect with it. "
            "Bottom: a dot a participant, with means and 95% confidence intervals.",
            "heartbeat_tests": "Controlled effects are in standard deviations of one trial's "
            "noise: per standard deviation of surprise, or for diastole less systole. Timing "
            "compares the phases; phase does so allowing for the time from the outcome to the "
            f"beat. Az is the mean from {start} to {stop} ms, as is the published test of "
            "surprise. The published timing and phase are the paper's equations 13 and 14, in z "
            "scores.",
            "heartbeat_checks": "The controlled tests on the ECG, in µV at the component's "
            "latency, where an effect would point to the heart itself; and with each other way "
            "to split outcomes by phase.",
            "heartbeat_participants": "Each participant's controlled effects.",
            "heartbeat_controlled_az": "The mean Az in each window.",
        },
    )


def conclusion(
    tests: Mapping[str, TTest], paper: Mapping[str, TTest], on_ecg: Mapping[str, TTest]
) -> str:
    """Each claim needs the one before it, so the whole sentence is wrong at most 5% of the time."""
    found = []
    for name in ("surprise", "timing", "phase"):
        if not tests[name].p < ALPHA:
            break
        found.append(name)
    if not tests["surprise"].tested:
        return "Heartbeat effects were not tested: surprise does not vary apart from correctness."
    if tests["surprise"].n < FEWEST_TO_CONCLUDE:
        return (
            f"Nothing can be concluded about heartbeat effects from {tests['surprise'].n} "
            f"participants: the test of surprise needs {FEWEST_TO_CONCLUDE} to reach p < {ALPHA}."
        )
    if not found:
        fired = any(result.p < ALPHA for result in paper.values())
        beside = "; the published method fires, but the outcome's own response can explain that"
        return f"There is no evidence that {SUBJECT} depends on surprise{beside * fired}."
    claims = {
        "surprise": ", with no evidence that the outcome's cardiac phase changes it"
        if tests["timing"].tested
        else ", and the outcomes' phases do not vary enough to test theirs",
        "timing": " and on how soon the beat follows the outcome; that this is cardiac phase is "
        "neither shown nor ruled out",
        "phase": " and on the outcome's cardiac phase, if any fading after the outcome is steady",
    }
    cardiac = any(name in on_ecg and on_ecg[name].p < ALPHA / len(found) for name in found)
    caution = "; the ECG shows an effect too, so the heart's own field may contribute" * cardiac
    return f"{SUBJECT.capitalize()} depends on surprise{claims[found[-1]]}{caution}."


def _left_out(cohort: Cohort) -> tuple[str, ...]:
    by_reason = defaultdict(list)
    for one in cohort.findings:
        if one.shortfall:
            by_reason[one.shortfall].append(one.participant)
    return tuple(f"Left out, having {why}: {', '.join(who)}." for why, who in by_reason.items())


def _by_method(results: Mapping[str, Mapping[str, TTest]], label: str) -> pd.DataFrame:
    tables = {name: results_table(tests) for name, tests in results.items()}
    return pd.concat(tables, names=[label]).reset_index(label).reset_index(drop=True)


def _figure(cohort: Cohort, az: Floats) -> tuple[Figure, pd.DataFrame]:
    people, result = list(cohort.analysed.values()), cohort.controlled
    centres = published.window_centres(cohort.settings)
    figure, (top, bottom) = panels(2, 3, size=(3.3, 2.9))
    for axes, region in zip(top[:2], REGIONS, strict=True):
        high, low = (cohort.courses(FIRST_BEAT, region, c) for c in CONTRASTS["absolute PE"])
        own = stack([one.controlled_courses.get(region) for one in people], len(TIMES))
        draw_mean(axes, TIMES, high - low, GREY, "published")
        draw_mean(axes, TIMES, own, GREEN, "controlled")
        drawing.finish(axes, f"High less low, {region}", drawing.FROM_R, "µV")
        drawing.legend(axes)
        axes.set_visible(bool(np.isfinite(high).any()))
    paper = [one.decoding.curves.get(FIRST_BEAT) for one in people]
    curves = {"published": stack([c.az if c else None for c in paper], len(centres))}
    curves["controlled"] = az
    for (name, values), colour in zip(curves.items(), (GREY, GREEN), strict=True):
        draw_mean(top[2], centres, values, colour, name)
    drawing.finish(top[2], "Decoding high against low", drawing.FROM_R, "Az", level=0.5)
    drawing.legend(top[2])
    drawing.az_ticks(top[2])

    pattern = np.array([]) if result.pattern is None else result.pattern
    found = "The component" if result.tests["surprise"].p < ALPHA else "Best fit (not significant)"
    title = f"{found}, {1000 * result.latency_s:.0f} ms"
    drawing.draw_pattern(bottom[0], pattern, cohort.positions(result.channels), title, "µV/SD")
    effects = {name: (result.effects[name], test) for name, test in result.tests.items()}
    drawing.draw_effects(bottom[1], {"surprise": effects.pop("surprise")}, GREEN)
    bottom[1].set(ylabel="noise SD per SD of surprise", xlim=(-1, 1))
    effects["by surprise"] = effects.pop("phase by surprise")
    drawing.draw_effects(bottom[2], effects, GREEN)
    bottom[2].set_ylabel("diastole less systole (noise SD)")
    return figure, course_table(curves, centres)
