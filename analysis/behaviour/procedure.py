"""Each paper's way of fitting and comparing models, for real and for simulated choices alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from heartlock.analysis.behaviour.course import Schedule
from heartlock.analysis.behaviour.fitting.estimates import Estimates
from heartlock.analysis.behaviour.fitting.hierarchical import fit_hierarchy, integrated_likelihood
from heartlock.analysis.behaviour.fitting.maximum_likelihood import fit_each
from heartlock.analysis.behaviour.likelihood.series import Likelihood, Series
from heartlock.analysis.behaviour.models.definition import Model
from heartlock.analysis.behaviour.selection import Selection, select
from heartlock.analysis.behaviour.settings import BehaviourSettings
from heartlock.arrays import Floats


@dataclass(frozen=True)
class Comparison:
    """By model: the BIC, summed or integrated, its Monte Carlo error, and model selection."""

    bic: Floats
    bic_error: Floats
    selection: Selection
    best: int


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

    def compare(self, fits: Iterable[Estimates], series: Series) -> Comparison:
        """Each model's BIC and exceedance, and the winner by the paper's first criterion.

        For the weather that is the integrated BIC. Laplace's evidence is taken at the fitted
        population, and charges nothing for a parameter that everyone shares, so it cannot tell a
        model from a larger one that contains it. For the coins it is exceedance, unless the
        participants are too few to show that any model is commoner than another.
        """
        scored = [(fit, self._bic(fit, series)) for fit in fits]
        bic, error = np.array([score for _, score in scored]).T
        selection = self.select(self.evidence([fit for fit, _ in scored]))
        telling = self.schedule.task == "coins" and selection.omnibus_risk < 0.5
        best = selection.exceedance.argmax() if telling else bic.argmin()
        return Comparison(bic, error, selection, int(best))

    def _bic(self, fit: Estimates, series: Series) -> tuple[float, float]:
        if fit.population is None:
            return -2 * fit.log_evidence.sum(), 0.0
        samples = self.settings.hierarchy.samples
        logs, variances = integrated_likelihood(
            fit.model, series, fit.population, samples, self.seed
        )
        penalty = len(fit.model.free) * np.log(len(series.trials))
        return -2 * logs.sum() + penalty, 2 * np.sqrt(variances.sum())

    def simulate(
        self, model: Model, parameters: Floats, rng: np.random.Generator, sampled: bool = True
    ) -> Series:
        """The model's own choices on the participants' schedules."""
        series = self.schedule.series
        thresholds = rng.logistic(scale=1.0 if sampled else 1e-12, size=len(series.trials))
        outcomes = self.schedule.draw_outcomes(rng)
        return Likelihood(model, series).play(parameters, thresholds, outcomes).series
