"""The answered trials of a course, as series that a model can be fitted to or can play."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from heartlock.analysis.behaviour.course import changes
from heartlock.analysis.behaviour.likelihood.series import Codes, Series
from heartlock.analysis.behaviour.models.definition import CUES, Task
from heartlock.arrays import Floats, Ints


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
    fresh = changes(answers["spell"])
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
    firsts = np.flatnonzero(fresh if per_block else changes(answers["participant"]))
    owners = pd.factorize(answers["participant"].iloc[firsts])[0]
    return Schedule(task, Series(trials, np.append(firsts, len(trials))), owners, chances)
