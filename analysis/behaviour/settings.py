"""The settings in the [behaviour] section of study.toml."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from heartlock.settings import OURS, Settings


class HierarchySettings(Settings):
    """The weather task's hierarchical fit, by expectation-maximisation."""

    unit: Literal["block", "participant"] = "block"
    """What has parameters of its own: each "block", or each "participant"."""
    tolerance: float = Field(0.001, gt=0, le=1)
    """The fit has converged when the summed log posterior changes by less than this, or when 20
    iterations have raised the mean log evidence by less."""
    most_iterations: int = Field(800, ge=1, le=100_000)
    """The fit stops here, and is reported as not converged."""
    samples: int = Field(2000, ge=100, le=100_000)
    """Parameter sets drawn per unit for the integrated BIC; half as many for a refined one."""
    refine: Literal["if it matters", "always", "never"] = Field(
        "if it matters", json_schema_extra=OURS
    )
    """The paper's fit approximates each unit by a Gaussian, which can make the true model lose. So
    each population is also found by sampling. Those are used "if it matters" for which model wins,
    "always", or "never"."""


class RecoverySettings(Settings):
    """Model and parameter recovery."""

    whole_study: bool = Field(False, json_schema_extra=OURS)
    """True simulates every model and fits every model to each, which takes minutes. Otherwise only
    the parameters of the model that gives the regressors are recovered, which takes a moment."""
    cohorts: int = Field(50, ge=1, le=1000)
    """Cohorts simulated with each model, on the real participants' schedules."""
    choices: Literal["sampled", "threshold"] = Field("sampled", json_schema_extra=OURS)
    """Simulated choices are "sampled" from the model's probabilities. With "threshold", the
    weather paper's rule, the likelier option is always taken."""


class BehaviourSettings(Settings):
    """Learning models."""

    own_models: tuple[Path, ...] = ()
    """Python files with your own models, relative to the study's folder."""
    weather_model: str | None = Field(None, json_schema_extra=OURS)
    """The model that gives the weather task's regressors. Unset, it is the best on your data."""
    coins_model: str | None = Field(None, json_schema_extra=OURS)
    """The model that gives the coin task's regressors. Unset, it is the best on your data."""
    fewest_weather_answers: int = Field(50, ge=10, le=100_000, json_schema_extra=OURS)
    """A participant with fewer answers in the weather task is reported, and not fitted."""
    fewest_coins_answers: int = Field(100, ge=10, le=100_000, json_schema_extra=OURS)
    """A participant with fewer answers in the coin task is reported, and not fitted."""
    fewest_block_answers: int = Field(10, ge=1, le=100_000, json_schema_extra=OURS)
    """A weather block with fewer answers is reported, and not fitted."""
    starts: int = Field(16, ge=1, le=200, json_schema_extra=OURS)
    """Further starting points, tried wherever a fit may have more than one optimum."""

    hierarchy: HierarchySettings = HierarchySettings()
    recovery: RecoverySettings = RecoverySettings()
