import numpy as np
import pytest

from heartlock.online.cardiac.forecast import forecast_next_r


def errors(beats, first):
    ours = [forecast_next_r(beats[:n]).time - beats[n] for n in range(first, len(beats))]
    return np.abs(ours), np.abs(np.diff(beats, 2)[first - 2 :])


def test_it_needs_two_beats_and_continues_a_steady_rhythm():
    assert forecast_next_r([]) is None and forecast_next_r([5.0]) is None
    for count in (2, 3, 300):
        beats = (1e6 + 0.8 * np.arange(count)).tolist()
        assert forecast_next_r(beats).time == pytest.approx(beats[-1] + 0.8, abs=1e-6)


def test_it_learns_the_swing_of_breathing():
    ours, last_rr = errors(np.cumsum(0.9 + 0.08 * np.sin(1.3 * np.arange(200))).tolist(), 60)
    assert ours.mean() < last_rr.mean() / 5


def test_its_stated_error_is_its_real_one():
    beats = np.cumsum(np.random.default_rng(0).normal(0.8, 0.03, 128)).tolist()
    assert forecast_next_r(beats).error_s == pytest.approx(0.03, rel=0.2)


def test_an_ectopic_beat_and_its_pause_do_not_move_it():
    beats = np.cumsum([0.8] * 20 + [0.45, 1.15]).tolist()
    assert forecast_next_r(beats).time == pytest.approx(beats[-1] + 0.8)


def test_it_beats_the_last_interval_on_seated_people(reference_data):
    files = sorted((reference_data / "ecg" / "gudb-beats").glob("*.tsv"))
    ours, last_rr = np.hstack([errors((np.loadtxt(f) / 250).tolist(), 10) for f in files])
    assert ours.mean() < 0.95 * last_rr.mean()
