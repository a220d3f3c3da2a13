import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from heartlock.online.balance import (
    CONDITIONS_ALPHA,
    FEWEST_SHARERS,
    OVERALL_ALPHA,
    Balance,
    Tally,
    systolic_chance,
)


def chance_of_alarm(expected, true, trials, alpha=OVERALL_ALPHA):
    """Exactly: follow the distribution of the count, taking out whatever crosses the limits."""
    quiet = np.ones(1)
    for n in range(1, trials + 1):
        quiet = np.convolve(quiet, [1 - true, true])
        low, high = Tally(0, n, expected * n).limits(alpha)
        quiet[: round(low * n)] = quiet[round(high * n) + 1 :] = 0
    return 1 - quiet.sum()


def test_the_expected_share_is_the_time_spent_in_systole():
    assert systolic_chance(60 / 69, 0.3) == pytest.approx(0.345)
    assert systolic_chance(0.28, 0.3) == 1


@pytest.mark.parametrize("bpm", [45, 69, 110])
def test_under_5_percent_of_fair_sessions_raise_the_alarm_overall_or_in_any_level(bpm):
    share = 0.3 * bpm / 60
    overall = chance_of_alarm(share, share, 1500)
    level = chance_of_alarm(share, share, 1500, CONDITIONS_ALPHA / FEWEST_SHARERS)
    assert 0.005 < overall + FEWEST_SHARERS * level < 0.05


@pytest.mark.parametrize("bpm", [45, 69, 85, 100, 110])
@pytest.mark.parametrize("shift", [-0.15, 0.15])
def test_a_share_15_points_off_raises_the_alarm_by_trial_240_in_90_percent(bpm, shift):
    share = 0.3 * bpm / 60
    assert chance_of_alarm(share, share + shift, 240) > 0.9


def test_simulated_sessions_with_a_drifting_heart_rate_hold_both_error_rates():
    random = np.random.default_rng(0)

    def raised(shift):
        balance = Balance()
        chances = np.linspace(*random.uniform(0.27, 0.45, 2), 240)
        for trial, (chance, luck) in enumerate(zip(chances, random.random(240), strict=True)):
            balance.add(bool(luck < chance + shift), chance, {"side": str(trial % 2)})
            if balance.is_off():
                return True
        return False

    assert np.mean([raised(0) for _ in range(200)]) < 0.05
    assert np.mean([raised(shift) for shift in [-0.15, 0.15] * 100]) > 0.9


def test_a_confound_is_found_though_the_whole_is_balanced():
    balance = Balance()
    for trial in range(400):
        correct = trial % 2
        balance.add(trial // 2 % 10 < (6 if correct else 1), 0.35, {"correct": str(correct)})
    assert not balance.overall.is_off()
    assert sorted(balance.off_levels()) == [("correct", "0"), ("correct", "1")]


def test_aiming_may_miss_a_few_but_not_many():
    assert not Tally(1200, 0, 1200).is_off()
    assert not Tally(0, 1200, 0).is_off()
    assert not Tally(1176, 24, 1200).is_off()
    assert Tally(80, 20, 100).is_off()
    assert Tally(20, 80, 0).is_off()


@given(st.integers(0, 600), st.integers(1, 600), st.integers(0, 100).map(lambda n: n / 100))
def test_interval_and_p_match_scipy_and_the_limits_match_the_alarm(systole, diastole, chance):
    tally = Tally.of([1] * systole + [0] * diastole, chance)
    reference = binomtest(systole, systole + diastole, chance)
    assert tally.interval == pytest.approx(
        tuple(reference.proportion_ci(method="wilson")), abs=1e-6
    )
    assert tally.p == pytest.approx(reference.pvalue, abs=1e-6)
    low, high = tally.limits()
    assert tally.is_off() == (not low <= tally.share <= high)


def test_an_empty_tally_has_no_share_and_no_alarm():
    tally = Tally.of([], [])
    assert all(map(math.isnan, [tally.share, tally.expected_share, tally.p, *tally.interval]))
    assert not tally.is_off()


def test_a_projection_trusts_the_share_so_far_only_once_it_rests_on_many():
    assert Tally(2, 0, 0.7).projected(100, 0.35) == (40, 62)
    assert Tally(500, 500, 350).projected(1000, 0.35) == (993, 1007)
