"""Series of answered trials, and what a model makes of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from heartlock.analysis.behaviour.likelihood.compiling import compiled
from heartlock.analysis.behaviour.likelihood.kernels import CHOICE, OUTCOME, STRETCH
from heartlock.analysis.behaviour.models.definition import Model
from heartlock.arrays import Floats, Ints

Codes = NDArray[np.int8]


@dataclass(frozen=True)
class Series:
    """Answered trials in order. Rows ``edges[i]`` to ``edges[i + 1]`` share their parameters.

    The columns of ``trials`` are the two conditions of the task's trial, whether learning starts
    afresh, the choice and the outcome.
    """

    trials: Codes
    edges: Ints

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def sizes(self) -> Ints:
        return np.diff(self.edges)

    @property
    def choices(self) -> Codes:
        return self.trials[:, CHOICE]

    @property
    def outcomes(self) -> Codes:
        return self.trials[:, OUTCOME]


class Score(NamedTuple):
    """For each problem, a loss, its gradient and the expected value of its Hessian."""

    loss: Floats
    gradient: Floats
    information: Floats


class Played(NamedTuple):
    """A model's pass through the trials, with its log odds and expected outcome on each."""

    series: Series
    log_odds: Floats
    values: Floats


class Likelihood:
    """One model on a set of series. Parameters are the model's free ones, a row per problem."""

    def __init__(self, model: Model, series: Series) -> None:
        self.model, self.series = model, series
        self._loops = compiled(model)
        self._table = np.zeros((len(model.names), 1 + self._loops.width))
        self._table[:, 1 : 1 + len(model.free)] = model.loadings
        self._work = np.zeros((3 + self._loops.width, STRETCH))

    def __call__(self, which: Ints, parameters: Floats, derivatives: bool = True) -> Score:
        """The negative log-likelihood of series ``which[i]`` at ``parameters[i]``."""
        n, k = len(which), len(self.model.free) if derivatives else 0
        score = Score(np.zeros(n), np.zeros((n, k)), np.zeros((n, k, k)))
        data = (self.series.trials, self.series.edges, np.ascontiguousarray(which, np.int64))
        self._loops.score(*data, self._complete(parameters), self._table, self._work, *score)
        undefined = ~np.isfinite(score.loss + score.information.sum(axis=(1, 2)))
        if undefined.any():
            score.loss[undefined] = np.inf
            score.gradient[undefined] = score.information[undefined] = 0
        return score

    def follow(self, parameters: Floats) -> Played:
        """What the model expected as the participants made their own choices."""
        thresholds = np.where(self.series.choices, -np.inf, np.inf)
        return self.play(parameters, thresholds, self.series.outcomes[:, None].repeat(2, axis=1))

    def play(self, parameters: Floats, thresholds: Floats, outcomes: Codes) -> Played:
        """Let the model choose: 1 where its log odds pass the trial's threshold.

        ``outcomes[t, choice]`` is what follows each choice.
        """
        series = Series(self.series.trials.copy(), self.series.edges)
        played = Played(series, np.empty(len(thresholds)), np.empty(len(thresholds)))
        setting = (self._complete(parameters), self._table, thresholds, outcomes)
        self._loops.play(series.trials, series.edges, *setting, played.log_odds, played.values)
        return played

    def _complete(self, parameters: Floats) -> Floats:
        return np.ascontiguousarray(self.model.complete(parameters))
