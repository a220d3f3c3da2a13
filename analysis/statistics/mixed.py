"""Linear and logistic mixed models with a random intercept for each participant.

They are fitted as lme4 fits them: by restricted maximum likelihood, and by Laplace's
approximation. Both return a table of fixed effects, which is empty if the data cannot give one.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from statsmodels.tools.numdiff import approx_hess3

from heartlock.analysis.statistics.group import ALPHA, FEWEST_FOR_T
from heartlock.arrays import Floats, Ints

# A log odds beyond this for one standard deviation means that the outcomes are separated.
LARGEST_LOG_ODDS = 10


@dataclass(frozen=True)
class MixedModel:
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)
    """``term``, ``estimate``, ``se``, ``ci_low``, ``ci_high``, ``statistic`` and ``p``."""
    participant_sd: float = np.nan
    deviance: float = np.nan


def linear_mixed(values: pd.Series, terms: pd.DataFrame, participants: pd.Series) -> MixedModel:
    """``values ~ terms + (1 | participant)``, with t-tests on the residual degrees of freedom."""
    if (data := _complete(values, terms, participants)) is None:
        return MixedModel()
    y, x, group = data
    table, counts = np.column_stack([x, y]), np.bincount(group)
    sums = np.array([np.bincount(group, column) for column in table.T])
    products, dof = table.T @ table, len(y) - x.shape[1]

    def factor(ratio: float) -> Floats:
        shared = sums * ratio**2 / (1 + counts * ratio**2) @ sums.T
        return np.linalg.cholesky(products - shared).astype(float)

    def deviance(ratio: float) -> float:
        roots = np.diag(factor(ratio))
        determinants = np.log1p(counts * ratio**2).sum() + 2 * np.log(roots[:-1]).sum()
        return float(determinants + dof * (1 + np.log(2 * np.pi * roots[-1] ** 2 / dof)))

    # The ratio of the two standard deviations is searched as an angle, which is bounded.
    best = optimize.minimize_scalar(
        lambda angle: deviance(np.tan(angle)), bounds=(0, 1.57), options={"xatol": 1e-10}
    )
    lower = factor(np.tan(best.x))
    inverse, sigma = np.linalg.inv(lower[:-1, :-1]), lower[-1, -1] / np.sqrt(dof)
    se = sigma * np.linalg.norm(inverse, axis=0)
    effects = _effects(terms, lower[-1, :-1] @ inverse, se, dof - len(counts) + 1)
    return MixedModel(effects, float(np.tan(best.x) * sigma), float(best.fun))


def logistic_mixed(values: pd.Series, terms: pd.DataFrame, participants: pd.Series) -> MixedModel:
    """The same for values of 0 and 1, with Wald tests. Estimates are log odds."""
    if (data := _complete(values, terms, participants)) is None:
        return MixedModel()
    y, x, group = data
    scale = np.r_[1, x[:, 1:].std(axis=0)]
    x = x / scale

    def deviance(parameters: Floats) -> float:
        sd, fixed = parameters[0], x @ parameters[1:]
        modes = np.zeros(group.max() + 1)
        for _ in range(100):
            chance = special.expit(fixed + sd * modes[group])
            curvature = 1 + sd**2 * np.bincount(group, chance * (1 - chance))
            step = (sd * np.bincount(group, y - chance) - modes) / curvature
            if np.abs(step).max() < 1e-11:
                break
            modes += step / np.maximum(1, np.abs(sd * step))
        likelihood = special.log_expit((2 * y - 1) * (fixed + sd * modes[group])).sum()
        return float(modes @ modes + np.log(curvature).sum() - 2 * likelihood)

    start = np.r_[0.5, np.zeros(x.shape[1])]
    best = optimize.minimize(lambda p: deviance(p) / len(y), start, jac="3-point", tol=1e-8).x
    hessian = approx_hess3(best, deviance, epsilon=1e-3) / 2
    if np.abs(best[2:]).max() > LARGEST_LOG_ODDS or np.linalg.eigvalsh(hessian).min() <= 0:
        return MixedModel()
    se = np.sqrt(np.diag(np.linalg.inv(hessian)))
    effects = _effects(terms, best[1:] / scale, se[1:] / scale, np.inf)
    return MixedModel(effects, abs(float(best[0])), deviance(best))


def _complete(
    values: pd.Series, terms: pd.DataFrame, participants: pd.Series
) -> tuple[Floats, Floats, Ints] | None:
    """The complete rows, with an intercept; None if they cannot tell the terms apart."""
    table = np.column_stack([np.ones(len(values)), terms.to_numpy(float), values.to_numpy(float)])
    complete = np.isfinite(table).all(axis=1)
    table, (group, names) = table[complete], pd.factorize(participants[complete])
    if len(names) < FEWEST_FOR_T or len(table) <= len(names) + table.shape[1]:
        return None
    if np.linalg.matrix_rank(table) < table.shape[1]:
        return None
    return table[:, -1], table[:, :-1], group


def _effects(terms: pd.DataFrame, estimates: Floats, se: Floats, dof: float) -> pd.DataFrame:
    reach = stats.t.isf(ALPHA / 2, dof) * se
    return pd.DataFrame(
        {
            "term": ["intercept", *terms],
            "estimate": estimates,
            "se": se,
            "ci_low": estimates - reach,
            "ci_high": estimates + reach,
            "statistic": estimates / se,
            "p": 2 * stats.t.sf(np.abs(estimates / se), dof),
        }
    )
