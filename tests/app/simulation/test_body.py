import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from heartlock.simulation.body import Body
from heartlock.simulation.head import CAP, EOG
from heartlock.simulation.waves import Noise


@given(st.lists(st.integers(0, 700), min_size=1, max_size=8))
def test_the_stream_is_the_same_however_it_is_cut(sizes):
    whole, cut = Body(250, CAP[:4], 3), Body(250, CAP[:4], 3)
    eeg, ecg = whole.read(sum(sizes))
    chunks = [cut.read(size) for size in sizes]
    assert np.array_equal(np.vstack([chunk[0] for chunk in chunks]), eeg)
    assert np.array_equal(np.hstack([chunk[1] for chunk in chunks]), ecg)
    assert np.array_equal(cut.beat_times, whole.beat_times)


@pytest.mark.parametrize("seed", range(4))
def test_beat_times_are_the_peaks_of_an_ecg_that_follows_breathing(seed):
    body = Body(1000, (), seed)
    ecg = body.read(120_000)[1]
    peaks = signal.find_peaks(ecg, 0.7 * ecg.max(), distance=300)[0] / 1000
    assert peaks == pytest.approx(body.beat_times, abs=0.0025)
    rr = np.diff(peaks)
    assert 0.6 < rr.mean() < 1.25
    hz, power = signal.periodogram(rr, 1 / rr.mean())
    assert 0.15 < hz[hz > 0.14][power[hz > 0.14].argmax()] < 0.35


def test_the_eeg_is_pink_with_alpha_correlated_and_of_full_rank():
    eeg = Body(250, CAP, 1).brain.read(0, 30_000).astype(float)
    hz, power = signal.welch(eeg[[CAP.index("Fz"), CAP.index("Oz")]], 250, nperseg=500)
    band = (hz >= 2) & (hz <= 40) & ((hz < 7) | (hz > 14))
    assert -1.7 < np.polyfit(np.log(hz[band]), np.log(power[0, band]), 1)[0] < -0.8
    assert 8 <= hz[hz > 6][power[1, hz > 6].argmax()] <= 12
    assert 5 < np.median(eeg.std(axis=1)) < 20
    spectrum = np.linalg.eigvalsh(np.cov(eeg))
    assert spectrum[0] > 1e-4 * spectrum[-1]
    correlation = np.corrcoef(eeg - eeg.mean(axis=0))
    assert correlation[CAP.index("Cz"), CAP.index("C1")] > 0.6
    assert stats.kurtosis(eeg, axis=1).mean() > 0.2


def test_blinks_are_large_at_the_eyes_and_small_at_the_back():
    body = Body(100, ["Fp1", "Oz", *EOG], 2)
    eeg = body.read(12_000)[0]
    fp1, oz, veog, heog = eeg[np.round(100 * body.eyes.blink_times(119)).astype(int)].mean(axis=0)
    assert veog > fp1 > 60
    assert max(abs(oz), abs(heog)) < fp1 / 3


def test_channels_of_no_montage_each_get_a_place():
    eeg = Body(8192, [f"{bank}{n}" for bank in "ABCDEFG" for n in range(1, 41)], 0).read(4096)[0]
    assert np.isfinite(eeg).all()
    assert len(np.unique(eeg.std(axis=0))) == 280


@pytest.mark.parametrize("sfreq", [256, 1000])
def test_noise_has_the_density_asked_for_at_any_rate(sfreq):
    noise = Noise(sfreq, lambda hz: 3 + 0 * hz[None], np.ones((1, 1)), np.zeros(1), 1.0, 0)
    hz, power = signal.welch(noise.read(0, 200 * sfreq)[0], sfreq, nperseg=sfreq)
    assert power[(hz > 5) & (hz < 90)].mean() == pytest.approx(3**2 + 1, rel=0.03)
