import numpy as np
import pytest
from scipy import stats

from heartlock.analysis.eeg.heartbeat.pooling import _blend


def share_firing(phase=0.0, fading=0.0):
    """Each allowance for latency adds noise of its own, in the sizes that the worlds show."""
    rng = np.random.default_rng(0)
    timing, straight, curved = np.cumsum(rng.normal(0, [0.17, 0.26, 0.28], (200, 32, 3)), 2).T
    cohorts = zip(
        (straight + phase - 0.25 * fading).T,
        (curved + phase).T,
        (timing + phase + 0.75 * fading).T,
        strict=True,
    )
    return np.mean(stats.ttest_1samp([_blend(*one) for one in cohorts], 0, axis=1).pvalue < 0.05)


@pytest.mark.parametrize("fading", [0, 0.2, 1])
def test_fading_of_any_size_is_not_taken_for_phase(fading):
    assert share_firing(fading=fading) <= 0.075


def test_a_large_effect_of_phase_does_not_pay_for_curved_fading():
    assert share_firing(phase=0.235) > 0.94
