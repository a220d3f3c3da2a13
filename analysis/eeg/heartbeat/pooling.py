"""The controlled tests across participants.

`surprise` asks whether any bump, with any scalp pattern, is shared by the cohort, and pays for
that search by flipping participants' signs. The other tests are about the component so found.
Their terms had surprise regressed out, so finding it cannot bias them.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from heartlock.analysis.eeg.heartbeat.evidence import STRAIGHT, TESTS, Evidence, bumps
from heartlock.analysis.eeg.heartbeat.settings import HeartbeatSettings
from heartlock.analysis.statistics.group import FEWEST_FOR_T, TTest, t_test
from heartlock.arrays import Floats

CURVATURE = 0.25
"""The bias that a decay over half a second leaves in a straight allowance, as a share of it."""
CLEAR_BEND = 3.0
"""A bend of this many standard errors counts, even where nothing seems to fade."""
PRIOR_VARIANCE = 1.5
"""Of the pooled score along a fairly broad pattern, relative to its noise."""


@dataclass(frozen=True)
class Controlled:
    """Effects are in standard deviations of a single trial's noise."""

    tests: dict[str, TTest]
    effects: dict[str, Floats]
    """By test, one value a participant; NaN where the participant could not be tested."""
    channels: tuple[str, ...] = ()
    pattern: Floats | None = None
    """The component's height at each channel, in µV per standard deviation of surprise."""
    latency_s: float = np.nan
    bump: int = 0


def pool(cohort: Sequence[Evidence], settings: HeartbeatSettings, seed: int) -> Controlled:
    """Run every controlled test. Participants' channels are matched by name."""
    effects = {test: np.full(len(cohort), np.nan) for test in TESTS}
    names = Counter(n for one in cohort if "surprise" in one.matches for n in one.channels)
    members = [
        i
        for i, one in enumerate(cohort)
        if "surprise" in one.matches and any(names[name] > 1 for name in one.channels)
    ]
    if len(members) < FEWEST_FOR_T:
        del effects[STRAIGHT]
        return Controlled(dict.fromkeys(effects, TTest(len(members))), effects)
    tested, channels = [cohort[i] for i in members], tuple(names)
    places = [[channels.index(name) for name in one.channels] for one in tested]
    scores, variances, patterns = _whitened_scores(tested, places, len(channels))
    information = np.array([one.matches["surprise"].information for one in tested])
    total, energy = scores.sum(axis=0), (scores**2).sum(axis=2)

    # Each participant is measured on the component that the others give.
    others, weight = total - scores, information.sum(axis=0)
    best = np.argmax((others**2).sum(axis=2) / (weight - information), axis=1).tolist()
    shared = [
        patterns[place] @ others[i, bump] / (weight[bump] - information[i, bump])
        for i, (bump, place) in enumerate(zip(best, places, strict=True))
    ]
    own = _own_patterns(tested, best, shared)
    for i, one in enumerate(tested):
        for test in one.matches:
            pattern = shared[i] if test == "surprise" else own[i]
            effects[test][members[i]] = _measure(one, test, best[i], pattern)

    effects["phase"] = _blend(effects.pop(STRAIGHT), effects["phase"], effects["timing"])
    tests = {test: t_test(values) for test, values in effects.items()}
    scaled = scores / np.sqrt(energy.sum(axis=0) / len(variances))[:, None]
    p = _sign_flip_p(scaled, variances, settings.cluster_permutations, seed)
    tests["surprise"] = _searched(tests["surprise"], p)
    peak = int(np.argmax((total**2).sum(axis=1) / weight))
    pattern = patterns @ total[peak] / weight[peak]
    return Controlled(tests, effects, channels, pattern, float(bumps(settings)[peak, 0]), peak)


def at_component(cohort: Sequence[Evidence], found: Controlled) -> dict[str, TTest]:
    """The same tests on one other channel, in µV, with the latency and width found in the EEG."""
    matches = {
        test: [one.matches[test] for one in cohort if test in one.matches] for test in found.tests
    }
    return {
        test: t_test([m.score[found.bump, 0] / m.information[found.bump] for m in own])
        for test, own in matches.items()
        if found.tests[test].tested
    }


def _whitened_scores(
    cohort: list[Evidence], places: list[list[int]], n_channels: int
) -> tuple[Floats, Floats, Floats]:
    """The scores for surprise, as participants by bumps by principal components of the noise.

    Also gives each component's variance, and its scalp pattern as a column.
    """
    scores = np.zeros((len(cohort), len(cohort[0].energy), n_channels))
    precision, total = np.zeros((n_channels, n_channels)), 0.0
    for score, one, place in zip(scores, cohort, places, strict=True):
        match = one.matches["surprise"]
        score[:, place] = match.score @ one.precision
        precision[np.ix_(place, place)] += match.information.mean() * one.precision
        total += match.information.mean()
    inverses, axes = np.linalg.eigh(precision / total)
    present = inverses > 1e-12 * inverses.max()
    patterns = axes[:, present] / np.sqrt(inverses[present])
    return scores @ patterns, 1 / inverses[present], patterns


def _own_patterns(cohort: list[Evidence], best: list[int], shared: list[Floats]) -> list[Floats]:
    """Move each pattern towards the participant's own, as far as people truly differ."""
    departures, spreads, noises = [], [], []
    for evidence, bump, common in zip(cohort, best, shared, strict=True):
        match = evidence.matches["surprise"]
        departure = match.score[bump] / match.information[bump] - common
        departures.append(departure)
        spreads.append(departure @ evidence.precision @ departure / len(common))
        noises.append(1 / match.information[bump])
    between = max(float(np.mean(spreads) - np.mean(noises)), 0.0)
    return [
        common + between / (between + noise) * departure
        for common, departure, noise in zip(shared, departures, noises, strict=True)
    ]


def _measure(evidence: Evidence, test: str, bump: int, pattern: Floats) -> float:
    match, weights = evidence.matches[test], evidence.precision @ pattern
    height = match.score[bump] @ weights / match.information[bump]
    return float(height * np.sqrt(evidence.energy[bump] / (pattern @ weights)))


def _blend(straight: Floats, curved: Floats, timing: Floats) -> Floats:
    """Allow for curved fading as far as the cohort shows any fading that could curve.

    The full allowance costs a quarter of the test's sensitivity, and slight fading bends little.
    A real effect of phase raises ``timing`` and ``straight`` alike, and so is not taken for fading.
    """
    fading, bend = t_test(timing - straight), t_test(curved - straight)
    bias = np.hypot(CURVATURE * fading.mean, bend.mean / CLEAR_BEND) / bend.sem
    # Half the allowance where the likely bias equals the noise in correcting it, and soon all.
    return np.asarray(curved - (curved - straight) / (1 + bias**4))


def _sign_flip_p(scaled: Floats, variances: Floats, n_flips: int, seed: int) -> float:
    """Rank the cohort's likelihood ratio, averaged over bumps, among those with signs flipped.

    The ratio expects a brain source to lie mostly in the broad patterns that dominate the EEG.
    That expectation sets the power; the p-value is valid whatever the truth.
    """
    prior = PRIOR_VARIANCE * variances / np.quantile(variances, 0.75)
    weighted = scaled * np.sqrt(prior / (1 + prior) / 2)
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], (1 + n_flips, len(scaled)))
    signs[0] = 1
    logs = np.array([((signs @ bump) ** 2).sum(axis=1) for bump in weighted.transpose(1, 0, 2)])
    ratios = special.logsumexp(logs, axis=0)
    return float(np.mean(ratios >= ratios[0] * (1 - 1e-9)))


def _searched(result: TTest, p: float) -> TTest:
    """The cross-validated effect with the search's p-value, and no t, which would not be valid."""
    # The values share their patterns, which doubles the variance of their mean if nothing is there.
    reach = np.sqrt(2) * (result.ci_high - result.mean)
    low, high = result.mean - reach, result.mean + reach
    return TTest(
        result.n, result.mean, np.sqrt(2) * result.sem, low, high, p=p, cohens_d=result.cohens_d
    )
