"""Behaviour in numbers: a row per participant, observed and as the fitted model plays it."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from heartlock.analysis.behaviour.result import Fit
from heartlock.analysis.behaviour.tables.checking import SCHEMES

VISIBILITY = {0: "unmasked", 1: "masked"}
CURVE_BIN = 5
FEWEST_PROBES = 5
FEWEST_COINS = 10


def described(fit: Fit) -> pd.DataFrame:
    """The trials of the fitted participants, or everyone's if nobody had enough answers."""
    course, people = fit.course, fit.participants
    if people["fitted"].any():
        course = course[course["participant"].isin(people["participant"][people["fitted"]])]
    course = course.assign(accuracy=course["correct"].fillna(0))
    if fit.regressor_model:
        chose_1 = course["simulated_chose_1"]
        hit = chose_1.where(course["best_is_1"] == 1, 1 - chose_1)
        # The model misses the trials that the participant missed.
        course["simulated_accuracy"] = hit.where(course["chose_1"].notna(), 0)
    if fit.task == "weather":
        course["scheme"] = pd.Categorical(course["scheme"], SCHEMES)
    return course


def participant_means(course: pd.DataFrame, by: list[str], columns: list[str]) -> pd.DataFrame:
    """Each participant's mean of those ``columns`` that exist, at each level of ``by``."""
    present = [name for name in columns if name in course and course[name].notna().any()]
    return course.groupby(["participant", *by], observed=True)[present].mean().reset_index()


def group_means(means: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean and its standard error across participants, at each level of ``by``."""
    levels = means.drop(columns="participant").groupby(by, observed=True)
    table = levels.mean().join(levels.sem().add_suffix("_sem"))
    return table.assign(participants=levels.size()).reset_index()


def learning_curve(course: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Accuracy in bins of five trials, each at its middle trial, as far as half the spans reach."""
    lengths = course.groupby("stretch").size()
    last = np.ceil(lengths.median() / CURVE_BIN) * CURVE_BIN
    course = course[course["position"] <= last]
    middle = (course["position"] - 1) // CURVE_BIN * CURVE_BIN + (CURVE_BIN + 1) // 2
    means = participant_means(
        course.assign(trial=middle), [*by, "trial"], ["accuracy", "simulated_accuracy"]
    )
    return group_means(means, [*by, "trial"])


def calibration(course: pd.DataFrame) -> pd.DataFrame:
    """The share of choice 1, in tenths of the probability that the model gave it."""
    tenth = (course["predicted_1"] * 10).clip(upper=9.5) // 1
    named = course.assign(tenth=tenth, predicted=course["predicted_1"], observed=course["chose_1"])
    means = participant_means(named, ["tenth"], ["predicted", "observed"])
    return group_means(means, ["tenth"]).drop(columns="tenth")


def _well_timed(course: pd.DataFrame) -> pd.DataFrame:
    answered = course[course["chose_1"].notna()]
    return answered[answered["timing_ok"] != 0] if "timing_ok" in course else answered


def switching(course: pd.DataFrame, simulated: bool = False) -> pd.DataFrame:
    """The percentage of switches on the next answered trial, after each kind of coin."""
    trials = _well_timed(course).dropna(subset="switch_next")
    trials["reward_and_switch"] = trials["reward"] * trials["switch_next"]
    names = [
        f"{'simulated_' * simulated}{n}" for n in ("reward", "switch_next", "reward_and_switch")
    ]
    shares = trials.groupby(["masked", "participant"], observed=True)[names].mean()
    table = pd.DataFrame(index=pd.Index(course["participant"].unique(), name="participant"))
    for masked, visibility in VISIBILITY.items():
        rows = shares[shares.index.get_level_values("masked") == masked].droplevel("masked")
        paid, switched, both = (rows[name] for name in names)
        table[f"{visibility}_50_cents"] = 100 * both / paid
        table[f"{visibility}_1_cent"] = 100 * (switched - both) / (1 - paid)
    return table


def switching_effects(course: pd.DataFrame) -> pd.DataFrame:
    """By visibility, switching after 1 cent minus after 50, with the side chosen held fixed.

    People who have found the good side are paid more and switch less, so the plain difference is
    positive even if they never see a coin. Given the side, the coin is pure chance.
    """
    trials = _well_timed(course).dropna(subset="switch_next")
    expected = trials.groupby(["participant", "masked", "correct"], observed=True)["reward"]
    luck = trials["reward"] - expected.transform("mean")
    moments = trials.assign(product=luck * trials["switch_next"], square=luck**2)
    sums = moments.groupby(["participant", "masked"], observed=True)[["product", "square"]].sum()
    effects = (-100 * sums["product"] / sums["square"]).unstack()
    return (
        effects.reindex(columns=list(VISIBILITY))
        .rename(columns=VISIBILITY)
        .rename_axis(columns=None)
    )


def too_few_coins(course: pd.DataFrame) -> pd.DataFrame:
    """By participant and visibility: whether there were too few coins to set its parameters."""
    seen = {
        name: course["fitted"] & (course["masked"] == code) for code, name in VISIBILITY.items()
    }
    return pd.DataFrame(seen).groupby(course["participant"].astype(str)).sum() < FEWEST_COINS


def discrimination(course: pd.DataFrame) -> pd.DataFrame:
    """Each participant's percentage correct and d' on the probes, by visibility.

    Half a trial is added to every cell (Hautus 1995), so that a perfect score has a finite d'.
    With fewer than five probes after either coin, d' is NaN.
    """
    probes = _well_timed(course).dropna(subset="probe_correct")
    table = pd.DataFrame(index=pd.Index(course["participant"].unique(), name="participant"))
    for masked, visibility in VISIBILITY.items():
        seen = probes[probes["masked"] == masked]
        scores = seen.groupby("participant", observed=True)["probe_correct"]
        table[f"{visibility}_probes"] = scores.size().reindex(table.index, fill_value=0)
        table[f"{visibility}_percent_correct"] = 100 * scores.mean()
        table[f"{visibility}_d_prime"] = 0.0
        for coin in (0, 1):
            scores = seen[seen["reward"] == coin].groupby("participant", observed=True)[
                "probe_correct"
            ]
            rate = ((scores.sum() + 0.5) / (scores.size() + 1)).where(
                scores.size() >= FEWEST_PROBES
            )
            table[f"{visibility}_d_prime"] += ndtri(rate)
    return table


def time_course(course: pd.DataFrame, trials_per_bin: int = 12) -> pd.DataFrame:
    """The share of left choices, observed and predicted, in bins that start at each reversal."""
    left = pd.DataFrame(
        {
            "participant": course["participant"],
            "stretch": course["stretch"],
            "bin": (course["position"] - 1) // trials_per_bin,
            "trial": course.groupby("participant", observed=True).cumcount() + 1,
            "left_is_good": 1 - course["best_is_1"],
            "observed_left": 1 - course["chose_1"],
            "predicted_left": 1 - course["predicted_1"],
        }
    )
    bins = left.groupby(["participant", "stretch", "bin"], observed=True)
    table = bins.mean().assign(trials=bins.size()).reset_index()
    return table.drop(columns=["stretch", "bin"])
