"""Setting a rig up: its profile, its lags and its checks."""

import tomllib
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from heartlock.experiment.preflight.ecg import check_ecg
from heartlock.experiment.preflight.rig import (
    CAPTURE_S,
    check_calibration,
    check_clock,
    check_disk,
    check_rig,
)
from heartlock.online.rig.calibration import Calibration, load_calibrations
from heartlock.online.rig.channels import SentChannel, StreamDescription
from heartlock.online.rig.profile import Profile
from heartlock.simulation.body import Body
from heartlock.simulation.connectors import ECG
from support.command import heartlock, short_study
from support.lab import amplifier
from support.stamps import fitted, polled, stamped

STREAM = StreamDescription(name="a", sfreq=1000, dtype="float32", channels=(SentChannel(),) * 65)


def test_calibrate_recovers_a_brainamps_52_ms_and_check_then_passes(tmp_path):
    short_study(tmp_path, 2, rig={"profile": "brainamp"})
    heartlock(tmp_path, "calibrate", "--simulate", "--flashes", 15)
    (lags,) = load_calibrations(tmp_path)
    assert lags.amplifier_lag_s == pytest.approx(0.052, abs=0.001)
    assert lags.display_lag_s == pytest.approx(0.012, abs=0.001)
    printed = heartlock(tmp_path, "check", "--simulate")
    for name in ("Stream", "Amplitudes", "Clock", "ECG", "Calibration", "Disk", "Markers"):
        assert f"PASS {name}" in printed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["calibrations", "study.toml"]


def test_rig_finds_the_ecg_among_numbered_channels(tmp_path):
    short_study(tmp_path, 2)
    with amplifier(name="BrainAmpSeries-0", channels={"1": "Fz", "2": "Cz", "3": ECG, "4": "Pz"}):
        assert "only numbered" in heartlock(tmp_path, "rig")
    drafted = tomllib.loads((tmp_path / "rig.toml").read_text(encoding="utf-8"))
    assert (drafted["stream"], drafted["model"]) == ("BrainAmpSeries-0", "BrainAmp")
    assert drafted["ecg"] == ["3"]


def test_a_wrong_unit_and_a_wrong_clock_fail_the_preflight(tmp_path):
    source = amplifier()
    source.stamp_error_s = -86400
    with source:
        checks = check_rig(Profile(unit="volts"), (), tmp_path, 60, rehearsal=True)
    assert {check.name for check in checks if check.status == "fail"} == {"Amplitudes", "Clock"}


def test_a_disk_too_small_for_the_session_and_its_bids_is_refused():
    # An hour of 65 float32 channels at 1000 Hz is 0.94 GB, and it is stored twice.
    assert check_disk(int(1.9e9), STREAM, 3600).status == "fail"
    assert check_disk(int(3e9), STREAM, 3600).status == "pass"


def test_a_calibration_warns_when_old_partial_or_of_another_stream():
    good = Calibration(date=datetime.now(UTC), stream="a", sfreq=1000, photodiode=True)
    assert check_calibration([good], STREAM).status == "pass"
    old = {"date": good.date - timedelta(days=200)}
    for change in (old, {"photodiode": False}, {"sfreq": 500}, {"simulated": True}):
        assert check_calibration([good.model_copy(update=change)], STREAM).status == "warn"


def test_the_ecg_check_tells_polarity_and_refuses_an_eeg_channel():
    eeg, ecg = Body(500, ["Cz"], seed=3).read(3000)
    assert "pointing up" in check_ecg(ecg.astype(float), 500, ("ECG",)).message
    inverted = check_ecg(-ecg.astype(float), 500, ("ECG",))
    assert inverted.status == "pass" and "pointing down" in inverted.message
    for no_heart in (eeg[:, 0].astype(float), np.zeros(3000)):
        assert check_ecg(no_heart, 500, ("Cz",)).status == "fail"


def test_a_chunk_size_that_keeps_step_with_the_connector_s_timer_is_warned_of():
    latency = polled(1 / 64, 0.3, waking_s=0.0005, missed=0.001)
    clock = fitted(stamped(CAPTURE_S, 0, 512, 15, 16, 0.0002, latency=latency))
    check = check_clock(SimpleNamespace(clock=clock))
    assert check.status == "warn" and "chunks of 16" in check.message
    assert check.solution.startswith("Set its chunk size")
