"""Random-effects Bayesian model selection (Stephan et al. 2009; Rigoux et al. 2014)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from heartlock.arrays import Floats


@dataclass(frozen=True)
class Selection:
    """For each model or family: how common it is, and the probability that it is the commonest."""

    expected_frequency: Floats
    exceedance: Floats
    protected_exceedance: Floats
    """Exceedance, allowing for the omnibus risk."""
    omnibus_risk: float
    """The probability that all are equally common."""


def select(log_evidence: Floats, prior: float, families: Floats | None = None) -> Selection:
    """Compare the columns of ``log_evidence[participant, model]``.

    ``prior`` is each model's Dirichlet count. Given ``families[family, model]``, 1 for membership,
    the families are compared, with the same prior mass shared equally among them.
    """
    models = log_evidence.shape[1]
    members = np.eye(models) if families is None else families
    share = (1 / members.sum(axis=1)) @ members / len(members)
    before = counts = prior * models * share
    for _ in range(10_000):
        joint = log_evidence + special.digamma(counts) - special.digamma(counts.sum())
        last, counts = counts, before + special.softmax(joint, axis=1).sum(axis=0)
        if np.abs(counts - last).max() < 1e-8:
            break
    free_energy = special.logsumexp(joint, axis=1).sum() - _divergence(counts, before)
    all_equal = special.logsumexp(log_evidence + np.log(share), axis=1).sum()
    omnibus_risk = special.expit(all_equal - free_energy)
    pooled = members @ counts
    chances = exceedance(pooled)
    protected = chances * (1 - omnibus_risk) + omnibus_risk / len(members)
    return Selection(pooled / pooled.sum(), chances, protected, float(omnibus_risk))


def exceedance(counts: Floats) -> Floats:
    """The probability that each share of a Dirichlet distribution is the largest.

    The shares are proportional to independent gamma variables, so this is one integral each.
    """
    top = counts.max()
    edges = np.geomspace(special.gammaincinv(top, 1e-10), special.gammainccinv(top, 1e-12), 2001)
    below = special.gammainc(counts[:, None], edges)
    middle = (below[:, 1:] + below[:, :-1]) / 2
    chances: Floats = (np.diff(below) * middle.prod(axis=0) / middle).sum(axis=1)
    return chances / float(chances.sum())


def _divergence(counts: Floats, prior: Floats) -> float:
    """Kullback and Leibler's, of one Dirichlet distribution from another."""
    log_shares = special.digamma(counts) - special.digamma(counts.sum())
    scales = [special.gammaln(each.sum()) - special.gammaln(each).sum() for each in (counts, prior)]
    return float(scales[0] - scales[1] + (counts - prior) @ log_shares)
