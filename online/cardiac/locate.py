"""Finding the ECG among channels that are not labelled, as a suggestion to the operator."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from heartlock.arrays import Floats
from heartlock.errors import HeartlockError
from heartlock.online.cardiac.lead import LOWEST_SFREQ
from heartlock.online.cardiac.summary import Summary, summarise

LONGEST_S = 30
WORTH_SUGGESTING = 0.5
PAIRED = 5
"""How many of the likeliest channels are tried in pairs."""
FEWEST_LEVELS = 16
"""A channel with fewer values than this carries triggers."""


@dataclass(frozen=True)
class Candidate:
    """A lead that shows heartbeats."""

    channels: tuple[str, ...]
    """One channel, or two, of which the second is subtracted from the first."""
    score: float
    """As ``Summary.quality``."""
    rate_bpm: float


def find_ecg(data: ArrayLike, sfreq: float, names: Sequence[str]) -> list[Candidate]:
    """The leads that show clear heartbeats, best first, in five seconds or more of recording.

    ``data`` has a row per channel. A pair is offered only if it is clearly better than either of
    its channels, and is ordered so that its QRS points up.
    """
    rows = np.atleast_2d(data)
    if len(rows) != len(names):
        raise HeartlockError(f"There are {len(rows)} rows of data, but {len(names)} names.")
    signals = {
        index: row.astype(float)
        for index, row in enumerate(rows[:, : int(LONGEST_S * sfreq)])
        if len(np.unique(row[:: max(1, int(sfreq // 250))])) >= FEWEST_LEVELS
    }
    if sfreq < LOWEST_SFREQ or not signals:
        return []
    alone = {index: summarise(signal, sfreq) for index, signal in signals.items()}
    leads: dict[tuple[int, ...], Summary] = {(index,): own for index, own in alone.items()}
    for first, second in combinations(_likeliest(signals, alone, sfreq), 2):
        pair = summarise(signals[first] - signals[second], sfreq)
        if 1 - pair.quality < 0.8 * (1 - max(alone[first].quality, alone[second].quality)):
            leads[(first, second) if pair.polarity > 0 else (second, first)] = pair
    found = [
        Candidate(tuple(names[index] for index in lead), summary.quality, summary.rate_bpm)
        for lead, summary in leads.items()
        if summary.quality >= WORTH_SUGGESTING
    ]
    return sorted(found, key=lambda candidate: -candidate.score)


def _likeliest(signals: dict[int, Floats], alone: dict[int, Summary], sfreq: float) -> list[int]:
    if len(signals) <= PAIRED:
        return list(signals)
    # An unreferenced amplifier hides the heart under noise that all its channels share.
    centred = {index: signal - np.nanmedian(signal) for index, signal in signals.items()}
    common = np.median(np.nan_to_num(list(centred.values())), axis=0)
    quality = {
        index: max(alone[index].quality, summarise(signal - common, sfreq).quality)
        for index, signal in centred.items()
    }
    return sorted(quality, key=lambda index: -quality[index])[:PAIRED]
