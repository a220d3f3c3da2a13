"""Measuring a rig's lags: flash the screen and fire the trigger, and find both in the amplifier."""

from datetime import UTC, datetime

import numpy as np

from heartlock.errors import HeartlockError
from heartlock.experiment.display import Display
from heartlock.experiment.flashes import flash_patch
from heartlock.experiment.triggers import Trigger
from heartlock.online.recorder.capture import Capture
from heartlock.online.rig.calibration import Calibration
from heartlock.online.rig.edges import Edges, find_edges


def measure_lags(
    capture: Capture, display: Display, trigger: Trigger | None, flashes: int
) -> tuple[Calibration, dict[str, Edges], str | None]:
    """The calibration, by channel the steps that it rests on, and any advice on the clock."""
    capture.record(0.5)
    flips = flash_patch(display, flashes, trigger=trigger, on_flash=lambda _: capture.record())
    capture.record(1.0)
    eeg = capture.timelines()["eeg"]
    layout, samples = eeg.layout, eeg.read(np.nan)
    positions = eeg.clock.positions(np.array(flips))

    def earliest(kind: str) -> dict[str, Edges]:
        found = {
            name: edges
            for n, name in enumerate(layout.names)
            if layout.types[n] == kind
            if (edges := find_edges(samples[:, n].astype(float), positions, eeg.clock.sfreq))
        }
        return dict(sorted(found.items(), key=lambda item: item[1].lag_s)[:1])

    pulses, light = earliest("stim") if trigger else {}, earliest("misc")
    lags = [edges.lag_s for edges in (*pulses.values(), *light.values())]
    if not lags:
        raise HeartlockError(
            "Neither the flashes nor the triggers were found in the amplifier's stream. Fix a "
            "photodiode over the patch, and give its channel the type misc in the rig's profile; "
            "for triggers, set stage.trigger in study.toml. Nothing was stored."
        )
    calibration = Calibration(
        amplifier_lag_s=round(lags[0], 5),
        display_lag_s=round(lags[-1] - lags[0], 5),
        photodiode=bool(light),
        trigger=bool(pulses),
        date=datetime.now(UTC).replace(microsecond=0),
        stream=layout.stream.name,
        sfreq=layout.stream.sfreq,
        compensated_lag_s=layout.stream.compensated_lag_s,
        simulated=layout.stream.simulated,
    )
    return calibration, pulses | light, eeg.clock.advice
