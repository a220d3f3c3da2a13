"""What each channel of a lab's recording is, and how to bring it to microvolts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heartlock.arrays import Floats
from heartlock.errors import HeartlockError
from heartlock.online.dataset.importing.mapping import Mapping
from heartlock.online.dataset.importing.source import Source
from heartlock.online.rig.channels import VOLTAGES, SentChannel
from heartlock.online.rig.profile import TO_MICROVOLTS, TYPE_BY_NAME

_NO_UNIT = ("", "n/a", "none", "unknown")
_LABELS = {
    **TYPE_BY_NAME,
    r"^(EXG?\s*\d|AUX|ERG|GSR|EDA|RESP|PLET|PPG|TEMP|ACC|GYRO|PHOTO|SAMPLECOUNTER)": "misc",
}
_TYPES = {"trigger": "stim", "trig": "stim", "markers": "stim", "veog": "eog", "heog": "eog"}
# The standard deviation of EEG over a second, in microvolts, is far inside these.
_PLAUSIBLE_UV = (0.1, 5000.0)


@dataclass(frozen=True)
class Channels:
    """A recording's channels as the dataset will have them."""

    names: tuple[str, ...]
    types: tuple[str, ...]
    units: tuple[str, ...]
    scales: Floats
    """From the file's values to ``units``."""
    ecg: tuple[str, ...]


def microvolts_in(unit: str) -> float | None:
    """How many microvolts one ``unit`` is; None if it is no voltage."""
    return TO_MICROVOLTS.get(unit.casefold())


def channel_type(channel: SentChannel) -> str:
    """A channel's type by its metadata. Amplifiers call everything EEG, so labels come first."""
    stated = _TYPES.get(channel.type.lower(), channel.type.lower())
    if stated in ("stim", "ecg", "eog", "emg"):
        return stated
    for pattern, kind in _LABELS.items():
        if re.search(pattern, channel.label.upper()):
            return kind
    return "eeg" if stated in ("", "eeg", "exg") else "misc"


def position_of(name: str, labels: Sequence[str], mapping: Mapping) -> int | None:
    """Where a channel is, by its name in the file or its new one, in either case."""
    for spell in (str, lambda label: label.strip().casefold()):
        for names in (labels, [mapping.rename.get(label, label) for label in labels]):
            if spell(name) in (spelt := [spell(label) for label in names]):
                return spelt.index(spell(name))
    return None


def apply_mapping(
    labels: Sequence[str], types: Sequence[str], mapping: Mapping, ecg_elsewhere: bool = False
) -> tuple[list[str], list[str], tuple[str, ...]]:
    """The channels' names and types as the mapping has them, and the ECG lead."""

    def find(name: str) -> int:
        position = position_of(name, labels, mapping)
        if position is None:
            raise HeartlockError(f"It has no channel {name!r}. It has: {', '.join(labels)}.")
        return position

    names, kinds = list(labels), list(types)
    for old, new in mapping.rename.items():
        names[find(old)] = new
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise HeartlockError(f"Two channels would both be named {twice[0]!r}. Mend [rename].")
    ecg = () if ecg_elsewhere else mapping.ecg
    for kind, chosen in (("ecg", ecg), ("eog", mapping.eog), ("misc", mapping.misc)):
        for name in chosen:
            kinds[find(name)] = kind
    typed = [name for name, kind in zip(names, kinds, strict=True) if kind == "ecg"]
    return names, kinds, tuple([names[find(name)] for name in ecg] or typed[:1])


def read_channels(source: Source, mapping: Mapping) -> Channels:
    """Name, type and scale the channels. A voltage with no stated unit is in microvolts."""
    sent = source.channels
    stated = [microvolts_in(channel.unit) for channel in sent]
    unitless = [channel.unit.casefold() in _NO_UNIT for channel in sent]
    types = [channel_type(channel) for channel in sent]
    for n, kind in enumerate(types):
        # Among channels that state a voltage, one that does not is something else.
        doubtful = not unitless[n] or (kind == "eeg" and any(stated))
        if kind in VOLTAGES and stated[n] is None and doubtful and mapping.unit is None:
            types[n] = "misc"
    labels = _distinct([" ".join(channel.label.split()) for channel in sent])
    names, types, ecg = apply_mapping(labels, types, mapping, source.physio is not None)

    if not {"eeg", "ecg"} & set(types):
        listed = ", ".join(f"{name} ({kind})" for name, kind in zip(names, types, strict=True))
        raise HeartlockError(f"It holds no EEG or ECG signal, only: {listed}.")

    units, scales = [], []
    for channel, kind, scale in zip(sent, types, stated, strict=True):
        if kind in VOLTAGES or (scale and kind == "misc"):
            units.append("µV")
            scales.append((microvolts_in(mapping.unit or "") or scale or 1.0) * channel.factor)
        else:
            known = kind == "misc" and channel.unit.casefold() not in _NO_UNIT
            units.append(re.sub(r"[,\s]+", " ", channel.unit) if known else "n/a")
            scales.append(1.0)
    channels = Channels(tuple(names), tuple(types), tuple(units), np.array(scales), ecg)
    if mapping.unit is None:
        _check_amplitude(source, channels)
    return channels


def _distinct(labels: list[str]) -> list[str]:
    counts = Counter(labels)
    return [
        label if label and counts[label] == 1 else f"{label or 'Ch'}-{number}"
        for number, label in enumerate(labels, 1)
    ]


def _check_amplitude(source: Source, channels: Channels) -> None:
    eeg = np.array(channels.types) == "eeg"
    length = min(max(2, round(source.sfreq)), source.n_times)
    starts = np.linspace(0, source.n_times - length, 9).astype(int)
    spreads = np.array([source.read(start, start + length).std(axis=0) for start in starts])
    spreads = (spreads * channels.scales)[:, eeg]
    spreads = spreads[spreads > 1e-9]
    if len(spreads) and not _PLAUSIBLE_UV[0] < (typical := np.median(spreads)) < _PLAUSIBLE_UV[1]:
        unit = source.channels[int(np.argmax(eeg))].unit or "no unit"
        raise HeartlockError(
            f"Read as the file says ({unit}), the EEG would vary by {typical:.2g} µV, which no EEG "
            'does. Give the true unit in a --mapping: unit = "V", "mV" or "uV".'
        )
