"""Ongoing EEG: 1/f activity from all over the cortex, alpha, and each electrode's own noise."""

import numpy as np

from heartlock.arrays import Floats
from heartlock.simulation.head import CAP, Head, site, unit
from heartlock.simulation.waves import Noise

_CORTICAL_SOURCES = 40
_ALPHA_SITES = ("PO3", "PO4", "POz", "C3", "C4")
_ALPHA_UV = np.array([7.0, 7.0, 6.0, 3.0, 3.0])
_ALPHA_WIDTH_HZ = 0.9
# Microvolts per root hertz at 1 Hz, for a typical channel.
_CORTEX, _ELECTRODE = 5.0, 0.7
_AMPLIFIER = 0.04


def background(head: Head, sfreq: float, rng: np.random.Generator) -> Noise:
    """One person's ongoing EEG in microvolts: spatially correlated, and of full rank."""
    directions = rng.normal(size=(_CORTICAL_SOURCES, 3))
    directions[:, 2] = np.abs(directions[:, 2])
    positions = unit(directions) * rng.uniform(0.35, 0.7, (_CORTICAL_SOURCES, 1))
    moments = unit(unit(directions) + 0.6 * rng.normal(size=directions.shape))
    moments *= np.arange(1, _CORTICAL_SOURCES + 1)[:, None] ** -0.5
    # Scaled on the whole cap, so that the person is the same whichever channels are recorded.
    moments /= np.median(np.linalg.norm(Head(CAP).field(positions, moments), axis=1))
    alpha = [head.focus(site(name) + rng.normal(0, 0.12, 3), 0.45) for name in _ALPHA_SITES]
    alpha_hz = rng.normal(10, 0.7) + rng.normal(0, 0.3, (len(alpha), 1))
    alpha_uv = _ALPHA_UV[:, None] * rng.lognormal(0, 0.3)
    exponents = rng.normal(1.25, 0.1) + rng.normal(0, 0.1, (_CORTICAL_SOURCES, 1))
    cortex = _CORTEX * rng.lognormal(0, 0.15)
    seed = int(rng.integers(2**63))
    contact = _ELECTRODE * rng.lognormal(0, 0.2, (len(head.names), 1))

    def density(hz: Floats) -> Floats:
        knee = np.maximum(hz, 0.5)
        roll_off = 1 / np.sqrt(1 + (hz / 60) ** 12)
        peak = np.exp(-0.5 * ((hz - alpha_hz) / _ALPHA_WIDTH_HZ) ** 2)
        return roll_off * np.vstack(
            [
                cortex * knee ** (-exponents / 2),
                alpha_uv * np.sqrt(peak / (_ALPHA_WIDTH_HZ * np.sqrt(2 * np.pi))),
                contact / np.sqrt(knee),
            ]
        )

    mixing = np.column_stack([head.field(positions, moments), *alpha, np.eye(len(contact))])
    burstiness = np.repeat([0.35, 0.55, 0.1], [_CORTICAL_SOURCES, len(alpha), len(contact)])
    return Noise(sfreq, density, mixing, burstiness, _AMPLIFIER, seed)
