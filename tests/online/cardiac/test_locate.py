import mne
import numpy as np
import pytest

from heartlock.online.cardiac.locate import find_ecg
from heartlock.online.cardiac.summary import summarise
from support.drawn_ecg import steady


def test_the_ecg_is_found_among_real_eeg_and_not_without_it(reference_data):
    raw = mne.io.read_raw(reference_data / "recordings/eegmat/Subject07_1.edf", verbose="error")
    assert find_ecg(raw.get_data(stop=5000), 500, raw.ch_names)[0].channels == ("ECG ECG",)
    raw.drop_channels("ECG ECG")
    assert find_ecg(raw.get_data(stop=5000), 500, raw.ch_names) == []


def test_an_unreferenced_amplifier_s_pair_is_found_upright():
    rng, (ecg, _) = np.random.default_rng(0), steady(10, noise_uv=0)
    data = rng.normal(0, 15, (10, 5000)) + rng.normal(0, 400, 5000) + rng.normal(0, 2e4, (10, 1))
    data[7] -= 0.4 * ecg
    data[8] += 0.6 * ecg
    data[0] = 255 * (np.arange(5000) % 400 < 5)
    data[1], data[2] = 0, np.nan
    found = find_ecg(data, 500, list("abcdefghij"))
    assert found[0].channels == ("i", "h")
    assert not any("a" in candidate.channels for candidate in found)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_summary_has_rate_polarity_and_size(sign):
    summary = summarise(sign * steady(15)[0], 500)
    assert summary.polarity == sign and summary.quality > 0.85
    assert summary.rate_bpm == pytest.approx(70, abs=2)
    assert summary.amplitude == pytest.approx(1230, rel=0.05)


def test_a_lead_that_is_off_has_no_quality():
    summary = summarise(np.zeros(5000), 500)
    assert summary.quality == 0 and np.isnan(summary.rate_bpm)
