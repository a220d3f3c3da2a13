"""Each paper's way of fitting and comparing models, for real and for simulated choices alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from heartlock.analysis.behaviour.course import Schedule
from heartlock.analysis.behaviour.fitting.estimates import Estimates
from heartlock.analysis.behaviour.fitting.hierarchical import fit_hierarchy
from heartlock.analysis.behaviour.fitting.maximum_likelihood import fit_each
from heartlock.analysis.behaviour.likelihood.series import Likelihood, Series
from heartlock.analysis.behaviour.models.definition import Model
from heartlock.analysis.behaviour.selection import Selection, select
from heartlock.analysis.behaviour.settings import BehaviourSettings
from heartlock.arrays import Floats


@dataclass(frozen=True)
class Procedure:
    """Maximum likelihood and the BIC for the coins; EM and Laplace's evidence for the weather."""

    schedule: Schedule
    settings: BehaviourSettings
    seed: int

    def fit(self, models: Sequence[Model], series: Series) -> Iterator[Estimates]:
        """Each model's estimates, in any order."""
        starts, hierarchy = self.settings.starts, self.settings.hierarchy
        if self.schedule.task == "coins":
            return fit_each(models, series, starts, self.seed)
        return (fit_hierarchy(model, series, hierarchy, starts, self.seed) for model in models)

    def evidence(self, fits: Sequence[Estimates]) -> Floats:
        """Log evidence by participant and model."""
        return np.column_stack([np.bincount(self.schedule.owners, f.log_evidence) for f in fits])

    def select(self, evidence: Floats, families: Floats | None = None) -> Selection:
        return select(
            evidence, 1 / evidence.shape[1] if self.schedule.task == "coins" else 1, families
        )

    def simulate(
        self, model: Model, parameters: Floats, rng: np.random.Generator, sampled: bool = True
    ) -> Series:
        """The model's own choices on the participants' schedules."""
        series = self.schedule.series
        thresholds = rng.logistic(scale=1.0 if sampled else 1e-12, size=len(series.trials))
        outcomes = self.schedule.draw_outcomes(rng)
        return Likelihood(model, series).play(parameters, thresholds, outcomes).series
