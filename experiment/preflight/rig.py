"""The checks of the amplifier and the disk, on a few seconds that were really recorded."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from heartlock.errors import HeartlockError
from heartlock.experiment.preflight.ecg import check_ecg
from heartlock.experiment.preflight.result import Check
from heartlock.online.dataset.journal.timeline import Timeline
from heartlock.online.recorder import disk
from heartlock.online.recorder.capture import capturing
from heartlock.online.recorder.source import WRONG_CLOCK_S
from heartlock.online.rig.amplitudes import amplitudes
from heartlock.online.rig.calibration import Calibration, lags_for
from heartlock.online.rig.channels import StreamDescription
from heartlock.online.rig.profile import Profile

CAPTURE_S = 6.0
# Breaks and instructions make a session longer than its trials.
LONGER_THAN_PLANNED = 1.3
OLD_CALIBRATION_DAYS = 180


def check_rig(
    profile: Profile,
    calibrations: Sequence[Calibration],
    folder: Path,
    planned_s: float,
    rehearsal: bool,
) -> list[Check]:
    """Record into ``folder`` for a moment, and judge what reached the disk."""
    try:
        with capturing(profile, folder, rehearsal) as capture:
            capture.record(CAPTURE_S)
            timelines = capture.timelines()
            eeg, heart = timelines["eeg"], timelines.get("ecg", timelines["eeg"])
            stream = eeg.layout.stream
            return [
                Check("Stream", "pass", "; ".join(map(_summary, timelines.values())) + "."),
                check_amplitudes(eeg),
                *(check_clock(timeline) for timeline in timelines.values()),
                check_ecg(
                    heart.layout.lead(heart.read(np.nan)), heart.clock.sfreq, heart.layout.ecg
                ),
                check_calibration(calibrations, stream),
                check_disk(disk.free_bytes(folder), stream, planned_s),
            ]
    except HeartlockError as error:
        return [Check.from_sentences("Stream", "fail", str(error))]


def _summary(timeline: Timeline) -> str:
    stream = timeline.layout.stream
    return f"{stream.name!r}, {len(stream.channels)} channels at {stream.sfreq:g} Hz"


def check_amplitudes(eeg: Timeline) -> Check:
    name = "Amplitudes"
    sizes = amplitudes(eeg.read()[-round(2 * eeg.clock.sfreq) :], eeg.layout)
    if sizes is None:
        return Check(name, "warn", "The stream has no EEG channel.", "Check the profile's types.")
    typical = f"The EEG is about {sizes.typical_uv:.3g} µV"
    if not sizes.plausible:
        return Check(
            name,
            "fail",
            f"{typical}, which is implausible.",
            "If the cap is on, the stream's unit is wrong: set unit in the rig's profile.",
        )
    faults = {"Flat": sizes.flat, "Noisy": sizes.noisy}
    if listed := [f"{kind}: {', '.join(names)}." for kind, names in faults.items() if names]:
        return Check(name, "warn", " ".join([f"{typical}.", *listed]), "Check those electrodes.")
    return Check(name, "pass", f"{typical}, with no flat or noisy channel.")


def check_clock(timeline: Timeline) -> Check:
    name, clock = "Clock", timeline.clock
    if abs(clock.delay_s) > WRONG_CLOCK_S:
        return Check(
            name,
            "fail",
            f"The stream's time stamps are {clock.delay_s:.1f} s from now.",
            "Have the connector stamp its samples with LSL's clock.",
        )
    if abs(clock.rate_error) > 0.005:
        return Check(
            name,
            "fail",
            f"The stream says {clock.sfreq:g} Hz, but its stamps show {clock.rate_error:+.1%}.",
            "Correct the rate in the connector.",
        )
    if clock.advice:
        return Check.from_sentences(name, "warn", clock.advice)
    if breaks := len(clock.segments) - 1:
        lost = sum(segment.lost for segment in clock.segments)
        return Check(
            name,
            "warn",
            f"In a few seconds the stream broke {breaks} times, and lost {lost} samples.",
            "Use a wired network, and close other programs on the amplifier's PC.",
        )
    return Check(
        name, "pass", f"Stamps are current and steady; nothing was lost in {CAPTURE_S:g} s."
    )


def check_calibration(calibrations: Sequence[Calibration], stream: StreamDescription) -> Check:
    name, solution = "Calibration", "Run 'heartlock calibrate' with a photodiode."
    lags = lags_for(calibrations, stream)
    if not isinstance(lags, Calibration):
        why = "The stored lags are of another stream or rate" if calibrations else "None is stored"
        message = f"{why}. An amplifier's lag can mislabel one outcome in eight, unseen."
        return Check(name, "warn", message, solution)
    measured = (
        f"Amplifier {1000 * lags.amplifier_lag_s:.1f} ms, display "
        f"{f'{1000 * lags.display_lag_s:.1f} ms' if lags.calibrated else 'unknown'}, "
        f"measured on {lags.date:%Y-%m-%d}."
    )
    old = (datetime.now(UTC) - lags.date.astimezone(UTC)).days > OLD_CALIBRATION_DAYS
    if old or not lags.calibrated:
        return Check(name, "warn", measured, solution)
    return Check(name, "pass", measured)


def check_disk(free: int, stream: StreamDescription, planned_s: float) -> Check:
    room_s, needed_s = disk.seconds_left(free, stream), planned_s * LONGER_THAN_PLANNED
    message = f"{free / 1e9:.1f} GB free, for {max(0, room_s) / 60:.0f} minutes."
    if room_s < needed_s:
        short = (needed_s - room_s) * sum(disk.bytes_per_second(stream))
        return Check(
            "Disk",
            "fail",
            f"{message} The session may take {needed_s / 60:.0f}.",
            f"Free {max(0.1, short / 1e9):.1f} GB, or move the study to another disk.",
        )
    return Check("Disk", "pass", message)
