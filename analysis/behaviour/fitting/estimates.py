"""What either way of fitting gives for one model."""

from dataclasses import dataclass

import numpy as np

from heartlock.analysis.behaviour.models.definition import Model
from heartlock.arrays import Bools, Floats

# A parameter this close to a bound counts as at it.
NEAR_BOUND = 1e-3


@dataclass(frozen=True)
class Population:
    """A hierarchical fit's Gaussian over the transformed parameters."""

    mean: Floats
    sd: Floats
    iterations: int
    """Zero if there was too little to estimate it from, and typical values were assumed."""
    converged: bool
    refined: bool = False
    """Found by sampling, in place of the paper's approximation."""


@dataclass(frozen=True)
class Estimates:
    """One model's fit, with a row per series."""

    model: Model
    parameters: Floats
    """The free ones."""
    loss: Floats
    """The negative log-likelihood."""
    log_evidence: Floats
    population: Population | None = None

    @property
    def at_bound(self) -> Bools:
        distance = np.abs(self.parameters[:, None, :] - self.model.bounds).min(axis=1)
        return np.asarray(distance < NEAR_BOUND)
