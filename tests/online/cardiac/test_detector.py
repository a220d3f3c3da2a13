import pickle

import mne
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heartlock.errors import HeartlockError
from heartlock.online.cardiac.detector import BeatDetector
from heartlock.online.cardiac.offline import describe_beats, detect_beats
from support.drawn_ecg import VENTRICULAR, P, Q, R, S, T, beat_times, draw, steady
from support.ecg_records import pairs, read_mit


def live(ecg, sfreq):
    return np.array([beat.sample for beat in BeatDetector(sfreq).push(ecg) if beat.confirmed])


both_ways = pytest.mark.parametrize("find", [live, detect_beats])


def assert_same(found, peaks, within=1, after=0):
    found, peaks = found[found > after - within], peaks[peaks > after]
    assert len(found) == len(peaks)
    assert np.abs(found - peaks).max() <= within


@both_ways
@pytest.mark.parametrize("sfreq", [128, 250, 333.3, 512, 1000, 5000, 16384])
def test_every_beat_is_on_its_raw_peak_at_any_rate(find, sfreq):
    ecg, peaks = steady(15, sfreq, noise_uv=0)
    assert_same(find(ecg, sfreq), peaks, within=max(0.5, sfreq / 4000))


@both_ways
@pytest.mark.parametrize("rate_bpm", [32, 50, 110, 150, 190])
def test_slow_and_fast_hearts_are_followed(find, rate_bpm):
    scale = min(1, (70 / rate_bpm) ** 0.5)
    waves = (Q, R, S, *((height, at * scale, width * scale) for height, at, width in (P, T)))
    ecg, peaks = steady(30, 500, rate_bpm, waves=waves)
    assert_same(find(ecg, 500), peaks)


@both_ways
@pytest.mark.parametrize("gain, offset", [(-1, 0), (1e-6, 0), (-1e-3, 40), (32, -250_000)])
def test_sign_unit_and_offset_change_nothing(find, gain, offset):
    ecg, _ = steady(noise_uv=40)
    np.testing.assert_array_equal(find(gain * ecg + offset, 500), find(ecg, 500))


@both_ways
@pytest.mark.parametrize("sign", [1, -1])
def test_an_s_as_deep_as_the_r_is_tall_never_takes_its_place(find, sign):
    times = beat_times(60)
    ecg, peaks = draw(times, 60, 500, (P, R, T))
    breath = 1 + 0.15 * np.sin(np.arange(len(ecg)) / 500 * 1.5)
    ecg += breath * draw(times, 60, 500, [(-900, 0.035, 0.01)], noise_uv=0)[0]
    assert_same(find(sign * ecg, 500), peaks)


@given(st.lists(st.integers(0, 3000), min_size=1, max_size=60), st.sampled_from([128, 360, 2048]))
def test_chunking_changes_no_report(sizes, sfreq):
    ecg, _ = steady(12, sfreq, noise_uv=60)
    ecg[5 * sfreq : 6 * sfreq] = np.nan
    detector = BeatDetector(sfreq)
    chunks = np.split(ecg, np.cumsum(sizes * 4) // 8)
    assert [b for chunk in chunks for b in detector.push(chunk)] == BeatDetector(sfreq).push(ecg)


@both_ways
@pytest.mark.parametrize("height, width_s", [(1300, 0.04), (-1300, 0.04), (900, 0.028)])
def test_tall_t_waves_are_not_beats(find, height, width_s):
    ecg, peaks = steady(waves=(P, Q, R, S, (height, 0.26, width_s)))
    assert_same(find(ecg, 500), peaks)


@both_ways
@pytest.mark.parametrize("mains_hz", [50, 60])
@pytest.mark.parametrize("sfreq", [256, 1000])
def test_hum_as_large_as_the_r_wave_and_drift_lose_no_beat(find, mains_hz, sfreq):
    ecg, peaks = steady(30, sfreq)
    angle = 2 * np.pi * np.arange(len(ecg)) / sfreq
    ecg += 1000 * np.sin((mains_hz + 0.05) * angle) + 3000 * np.sin(0.3 * angle)
    assert_same(find(ecg, sfreq), peaks, within=0.01 * sfreq, after=sfreq)


@both_ways
def test_a_small_ecg_over_eeg_is_found(find, reference_data):
    raw = mne.io.read_raw(reference_data / "recordings/eegmat/Subject00_1.edf", verbose="error")
    ecg, peaks = steady(60, noise_uv=0)
    assert_same(find(0.15 * ecg + 1e6 * raw.get_data("EEG T4")[0, : len(ecg)], 500), peaks, 5)


def spoil(ecg, fault, span):
    if fault == "clipped":
        ecg[span] = 3000
    elif fault == "artefact":
        ecg[span] += 1e6 * np.random.default_rng(1).normal(size=len(ecg[span])).cumsum()
    elif fault == "step":
        ecg[span.stop :] += 1e5
    elif fault == "gain":
        ecg[span.stop :] *= 0.1
    elif fault == "swapped":
        ecg[span.stop :] *= -5
    else:
        ecg[span] = fault


@both_ways
@pytest.mark.parametrize("seconds", [0.3, 20])
@pytest.mark.parametrize(
    "fault", [np.nan, np.inf, 1e300, 0.0, "clipped", "artefact", "step", "gain", "swapped"]
)
def test_it_is_back_within_three_seconds(find, fault, seconds):
    ecg, peaks = steady(50)
    span = slice(5100, 5100 + int(500 * seconds))
    spoil(ecg, fault, span)
    assert_same(find(ecg, 500), peaks, after=span.stop + 1500)


def test_ectopic_beats_are_found_and_flagged():
    times = beat_times(40)
    wide, narrow = [12, 20, 31], 26
    times[[*wide, narrow]] -= 0.3
    ecg = draw(np.delete(times, wide), 40, 500)[0] + draw(times[wide], 40, 500, VENTRICULAR)[0]
    confirmed = [beat for beat in BeatDetector(500).push(ecg) if beat.confirmed]
    for beats in (confirmed, describe_beats(ecg, 500)[0]):
        assert_same(np.array([beat.sample for beat in beats]), times * 500, within=4)
        assert [i for i, beat in enumerate(beats) if beat.ectopic] == sorted([*wide, narrow])


@pytest.mark.parametrize("hum_uv", [0, 200])
def test_a_beat_is_reported_as_it_peaks_and_confirmed_in_a_quarter_second(hum_uv):
    ecg, peaks = steady(20, 1000)
    ecg += hum_uv * np.sin(2 * np.pi * 50 * np.arange(len(ecg)) / 1000)
    detector, known = BeatDetector(1000), {True: [], False: []}
    for stop in range(10, len(ecg), 10):
        for beat in detector.push(ecg[stop - 10 : stop]):
            known[beat.confirmed].append(stop)
    assert_same(np.array(known[False]), peaks, within=20, after=2000)
    assert_same(np.array(known[True]) - 200, peaks, within=50, after=2000)


@pytest.mark.parametrize("kind", ["zeros", "white", "brown", "hum"])
def test_no_heart_gives_no_sure_beat(kind):
    white = np.random.default_rng(0).normal(size=30_000)
    hum = np.sin(np.arange(30_000) * 0.6285) + 0.01 * white
    ecg = {"zeros": 0 * white, "white": white, "brown": white.cumsum(), "hum": hum}[kind]
    beats = BeatDetector(500).push(ecg) + describe_beats(ecg, 500)[0]
    assert not [beat for beat in beats if beat.confirmed and not beat.doubtful]


def test_memory_stops_growing():
    detector, sizes = BeatDetector(128), []
    for _ in range(2):
        detector.push(steady(1200, 128)[0])
        sizes.append(len(pickle.dumps(detector)))
    assert sizes[1] < 1.01 * sizes[0]


@pytest.mark.parametrize("length", [0, 1, 7, 100])
def test_too_little_ecg_has_no_beats(length):
    assert detect_beats(np.ones(length), 500).tolist() == []


def test_a_row_a_column_a_list_and_integers_will_do():
    ecg = steady(10)[0].round()
    for form in (ecg[None], ecg[:, None], ecg.tolist(), ecg.astype(np.int16)):
        np.testing.assert_array_equal(detect_beats(form, 500), detect_beats(ecg, 500))


@pytest.mark.parametrize(
    "ecg, sfreq, cause",
    [
        (np.zeros((2, 900)), 500, "one lead"),
        (["high"], 500, "numbers"),
        (np.zeros(900), 0.002, "sampling rate"),
        (np.zeros(900), np.nan, "sampling rate"),
    ],
)
def test_bad_input_is_named(ecg, sfreq, cause):
    for find in (live, detect_beats):
        with pytest.raises(HeartlockError, match=cause):
            find(ecg, sfreq)


@pytest.mark.parametrize(
    "name, most_live, most_offline",
    [("mitdb/118", 5, 5), ("mitdb/119", 5, 5), ("nstdb/118e06", 100, 40)],
)
def test_records_never_trained_on_have_few_errors(reference_data, name, most_live, most_offline):
    record = read_mit(reference_data / "ecg" / name)
    assert record.errors(live(record.leads[0], 360)).sum() <= most_live
    assert record.errors(detect_beats(record.leads[0], 360)).sum() <= most_offline


@pytest.mark.parametrize("subject", ["00", "03", "07", "12"])
def test_resting_recordings_agree_with_wfdb_moved_to_the_raw_peak(reference_data, subject):
    from wfdb.processing import xqrs_detect

    path = reference_data / f"recordings/eegmat/Subject{subject}_1.edf"
    ecg = 1e3 * mne.io.read_raw(path, verbose="error").get_data("ECG ECG")[0, :30_000]
    theirs = xqrs_detect(ecg, 500, verbose=False)
    around = theirs[(theirs > 100) & (theirs < 29_800), None] + np.arange(-30, 31)
    theirs = around[:, 0] + np.abs(ecg[around].T - np.median(ecg[around], axis=1)).argmax(axis=0)
    assert len(pairs(theirs, live(ecg, 500), 1)) == len(theirs) > 50


@both_ways
@pytest.mark.parametrize("level", [-2000, 400])
def test_the_jumps_of_a_flat_padding_are_not_beats(find, level):
    ecg, peaks = steady(15)
    assert_same(find(np.concatenate([ecg, np.full(430, level), np.zeros(1000)]), 500), peaks)
