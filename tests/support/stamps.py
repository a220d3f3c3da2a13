"""An amplifier's stamps in simulated time, with the truth beside them."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Stamped:
    sfreq: float
    true_rate: float
    taken: np.ndarray  # each received sample's number at the amplifier
    stamps: np.ndarray
    pulls: np.ndarray

    def true_position(self, times):
        return (times - START) * self.true_rate - self.taken[0]


START = 5000.0


def stamped(
    seconds,
    seed=0,
    sfreq=1000.0,
    ppm=100.0,
    chunk=50,
    jitter_s=0.02,
    lost=(),
    jumps=(),
    stalls=(),
    latency=np.zeros_like,
):
    """``lost`` and ``stalls`` hold (time, length), and ``jumps`` (time, size), all in seconds.

    ``latency`` gives how late the connector reads a chunk that is ready at a time.
    """
    rng = np.random.default_rng(seed)
    rate = sfreq * (1 + ppm * 1e-6)
    last = np.arange(chunk - 1, int(seconds * sfreq), chunk)
    for at, length in lost:
        last = last[(last < at * sfreq) | (last >= (at + length) * sfreq)]
    ready = START + last / rate
    read = ready + latency(ready - START) + rng.uniform(-jitter_s / 2, jitter_s / 2, len(last))
    for at, length in stalls:
        read[(ready > START + at) & (read < START + at + length)] = START + at + length
    arrival = np.maximum.accumulate(read + rng.uniform(0.001, 0.006, len(last)))
    for at, size in jumps:
        read[ready > START + at] += size
    back = np.arange(chunk - 1, -1, -1)
    counts = chunk * np.arange(1, len(last) + 1)
    return Stamped(
        sfreq,
        rate,
        (last[:, None] - back).ravel(),
        (read[:, None] - back / sfreq).ravel(),
        np.column_stack([counts, arrival]),
    )


def worst_error(clock, sent, start, stop):
    """In samples, judged by which of the amplifier's samples an event is given."""
    times = START + np.linspace(start, stop, 500)
    positions = clock.positions(times)
    segment = clock.segments_at(positions)
    assert (segment >= 0).all()
    received = positions - (clock.grid_starts - [s.start for s in clock.segments])[segment]
    taken = np.interp(received, np.arange(len(sent.taken)), sent.taken - sent.taken[0])
    return np.abs(taken - sent.true_position(times)).max()
