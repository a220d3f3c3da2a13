"""A trial table in the order in which it was played, and as series that models can be fitted to."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from heartlock.analysis.behaviour.likelihood.series import Codes, Series
from heartlock.analysis.behaviour.models.definition import COLOURS, CUES, SIDES, Task
from heartlock.analysis.behaviour.settings import BehaviourSettings
from heartlock.analysis.behaviour.tables.checking import COLUMNS, RECORDINGS
from heartlock.arrays import Floats, Ints


def in_order(trials: pd.DataFrame, task: Task) -> pd.DataFrame:
    """The task's columns, sorted by participant and time, labelled by their row in ``trials``.

    Added are ``sitting`` (it goes up when a run starts the task again), ``spell`` (a number for
    each span over which learning carries on), ``position`` (the trial within its block, or since
    the good side changed), ``chose_1``, ``correct`` and ``switch_next``.
    """
    recording = [name for name in RECORDINGS if name in trials]
    course = trials[[name for name in (*COLUMNS[task], *recording) if name in trials]]
    course = course.reset_index(drop=True)
    course["participant"] = _naturally(course["participant"])
    for name in recording:
        course[name] = _naturally(course[name].astype(str).fillna(""))
    runs = course.groupby(["participant", *recording], observed=True).ngroup()
    # Trials are numbered through the session, or else within each block.
    by_block = course.assign(runs=runs).duplicated(["runs", "trial"]).groupby(runs).transform("any")
    major = course["block"] * (by_block | (task == "weather"))
    order = np.lexsort((course["trial"], major, runs))
    course, runs = course.iloc[order].drop(columns=recording), runs.iloc[order]

    block, trial = course["block"].diff(), course["trial"].diff()
    restarts = _changes(runs) & ((block < 0) | ((block == 0) & (trial <= 0)))
    newcomer = _changes(course["participant"])
    course["sitting"] = (restarts & ~newcomer).groupby(newcomer.cumsum()).cumsum() + 1
    fresh = newcomer | restarts
    if task == "weather":
        fresh |= block != 0
    course["spell"] = fresh.cumsum()
    stretch = (fresh | _changes(course["good_side"]) if task == "coins" else fresh).cumsum()
    course["stretch"], course["position"] = stretch, course.groupby(stretch).cumcount() + 1

    answered = course["choice"].notna()
    option, right = (SIDES[1], "good_side") if task == "coins" else (COLOURS[1], "outcome")
    course["chose_1"] = (course["choice"] == option).astype(float).where(answered)
    course["best_is_1"] = (course[right] == option).astype(float).where(course[right].notna())
    course["correct"] = (course["chose_1"] == course["best_is_1"]).astype(float).where(answered)
    following = course[answered].groupby("spell")["chose_1"].shift(-1)
    course["switch_next"] = (course["chose_1"] - following).abs()
    return course


def _naturally(labels: pd.Series) -> pd.Categorical:
    """Labels that sort as people count: 2 before 10."""

    def key(label: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(30), label.lower()), label

    return pd.Categorical(labels, sorted(labels.unique(), key=key), ordered=True)


def _changes(column: pd.Series) -> pd.Series:
    return column != column.shift()


def usable(course: pd.DataFrame, task: Task, settings: BehaviourSettings) -> pd.Series:
    """The answered trials of those participants and blocks that have enough of them."""
    kept, fewest = course["chose_1"].notna(), fewest_answers(task, settings)
    if task == "weather":
        kept &= kept.groupby(course["spell"]).transform("sum") >= settings.fewest_block_answers
    return kept & (kept.groupby(course["participant"], observed=True).transform("sum") >= fewest)


def fewest_answers(task: Task, settings: BehaviourSettings) -> int:
    return settings.fewest_coins_answers if task == "coins" else settings.fewest_weather_answers


@dataclass(frozen=True)
class Schedule:
    """What the participants met: enough to fit a model, or to let one play in their place."""

    task: Task
    series: Series
    owners: Ints
    """Each series' participant, counted from 0."""
    chances: Floats
    """By trial and choice, the probability of the outcome 1."""

    def draw_outcomes(self, rng: np.random.Generator) -> Codes:
        ones = (rng.random((len(self.chances), 1)) < self.chances).astype(np.int8)
        return ones * np.int8(2) - np.int8(1) if self.task == "coins" else ones


def schedule_of(answers: pd.DataFrame, task: Task, per_block: bool) -> Schedule:
    """The schedule of these answered trials of a course."""
    fresh = _changes(answers["spell"])
    if task == "coins":
        conditions = [answers["masked"], answers["masked"].shift().where(~fresh, 0)]
        outcome = 2 * answers["reward"] - 1
        # The table does not say how often each side paid, but shows it.
        good, paid = answers["correct"] == 1, answers["reward"]
        rates = [(paid[side].sum() + 1) / (side.sum() + 2) for side in (good, ~good)]
        chances = np.where(answers["best_is_1"].to_numpy()[:, None] == [0, 1], *rates)
    else:
        conditions = [answers["cue_1"] == CUES[1], answers["cue_2"] == CUES[1]]
        outcome = answers["best_is_1"]
        chances = outcome.to_numpy()[:, None].repeat(2, axis=1)
    columns = [*conditions, fresh, answers["chose_1"], outcome]
    trials = np.column_stack([column.to_numpy(np.int8) for column in columns])
    firsts = np.flatnonzero(fresh if per_block else _changes(answers["participant"]))
    owners = pd.factorize(answers["participant"].iloc[firsts])[0]
    return Schedule(task, Series(trials, np.append(firsts, len(trials))), owners, chances)
