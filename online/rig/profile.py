"""Amplifier profiles: what a connector's stream leaves unsaid."""

import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, get_args

from pydantic import Field

from heartlock.errors import HeartlockError
from heartlock.online.rig.channels import VOLTAGES, ChannelType, Layout, StreamDescription
from heartlock.online.rig.settings import RigSettings
from heartlock.settings import Settings, read_settings

BUILT_IN = Path(__file__).with_name("profiles")
# mne-lsl gives a unit as its power of ten.
TO_MICROVOLTS = {
    spelling: scale
    for scale, spellings in {
        1e6: ("volts", "volt", "v", "0"),
        1e3: ("millivolts", "millivolt", "mv", "-3"),
        1.0: ("microvolts", "microvolt", "uv", "μv", "-6"),
        1e-3: ("nanovolts", "nanovolt", "nv", "-9"),
    }.items()
    for spelling in spellings
}
TYPE_BY_NAME: dict[str, ChannelType] = {
    r"E[CK]G": "ecg",
    r"EOG": "eog",
    r"EMG": "emg",
    r"^(PHOTO|DIODE|SAMPLECOUNTER)": "misc",
    r"^(TRIG|STI\b|STI\d|STATUS|MARKER|MKIDX)": "stim",
}


class Profile(Settings):
    """An amplifier profile. In names, * stands for any text."""

    stream: str = "*"
    """The name of the stream, whose type is EEG."""
    marker_stream: str = "*"
    """Other marker streams to keep, such as the amplifier's triggers. "" keeps none."""
    manufacturer: str = "n/a"
    """For the BIDS sidecar."""
    model: str = "n/a"
    """For the BIDS sidecar."""
    reference: str = "n/a"
    """Where the reference electrode sits."""
    ground: str = "n/a"
    """Where the ground electrode sits."""
    unit: Literal["microvolts", "millivolts", "volts"] | None = None
    """The samples' unit, if the stream states it wrongly. If it states none: microvolts."""
    labels: tuple[str, ...] = ()
    """Names for the first channels, in order, in place of the stream's."""
    rename: dict[str, str] = {}
    """From the stream's names to yours. Analysis places 10-20 names on the scalp."""
    types: dict[str, ChannelType] = {}
    """eeg, ecg, eog, emg, stim or misc, by your names. The first match counts."""
    ecg: tuple[str, ...] = Field((), max_length=2)
    """The ECG channel, or two to subtract. With none: the first named or typed ECG."""
    ecg_stream: str | None = None
    """The name of a second stream that carries the ECG."""

    def layout(self, stream: StreamDescription) -> Layout:
        """Name, type and scale the EEG stream's channels."""
        if len(self.labels) > len(stream.channels):
            raise HeartlockError(
                f"The profile has {len(self.labels)} labels, but stream {stream.name!r} has only "
                f"{len(stream.channels)} channels."
            )
        sent = [channel.label.strip() or str(n) for n, channel in enumerate(stream.channels, 1)]
        labels = [*self.labels, *sent[len(self.labels) :]]
        names = _distinct(self.rename.get(label, label) for label in labels)
        types = [self._type(n, c.type) for n, c in zip(names, stream.channels, strict=True)]
        ecg: tuple[str, ...] = ()
        if self.ecg_stream is None:
            ecg = self._lead(stream, names, types)
            types = ["ecg" if n in ecg else kind for n, kind in zip(names, types, strict=True)]
        return self._scaled(stream, names, types, ecg)

    def ecg_layout(self, stream: StreamDescription) -> Layout:
        """The same for a separate ECG stream, whose lead is its first channel unless named."""
        names = _distinct(c.label.strip() or str(n) for n, c in enumerate(stream.channels, 1))
        types = [self._type(n, c.type) for n, c in zip(names, stream.channels, strict=True)]
        ecg = self._lead(stream, names, types) or names[:1]
        own = self.model_copy(update={"unit": None})
        return own._scaled(stream, names, ["ecg" if n in ecg else "misc" for n in names], ecg)

    def _type(self, name: str, sent: str) -> ChannelType:
        for pattern, kind in self.types.items():
            if fnmatchcase(name, pattern):
                return kind
        for pattern, kind in TYPE_BY_NAME.items():
            if re.search(pattern, name.upper()):
                return kind
        known: dict[str, ChannelType] = {kind: kind for kind in get_args(ChannelType)}
        return known.get(sent.lower() or "eeg", "misc")

    def _lead(
        self, stream: StreamDescription, names: tuple[str, ...], types: list[ChannelType]
    ) -> tuple[str, ...]:
        lead = tuple(self.rename.get(name, name) for name in self.ecg)
        if missing := [name for name in lead if name not in names]:
            raise HeartlockError(
                f"Stream {stream.name!r} has no ECG channel {missing[0]!r}. Set rig.ecg in "
                f"study.toml to one of its channels: {', '.join(names)}."
            )
        return lead or tuple(n for n, kind in zip(names, types, strict=True) if kind == "ecg")[:1]

    def _scaled(
        self,
        stream: StreamDescription,
        names: tuple[str, ...],
        types: list[ChannelType],
        ecg: tuple[str, ...],
    ) -> Layout:
        scales = []
        for name, kind, channel in zip(names, types, stream.channels, strict=True):
            unit = (self.unit or channel.unit.strip() or "microvolts").casefold()
            if kind == "eeg" and unit not in TO_MICROVOLTS:
                raise HeartlockError(
                    f"Channel {name!r} of stream {stream.name!r} is in {channel.unit!r}, which is "
                    "no unit of voltage. Set unit in the profile, or give the channel type misc."
                )
            scales.append(
                TO_MICROVOLTS.get(unit, 1.0) * channel.factor if kind in VOLTAGES else 1.0
            )
        return Layout(stream=stream, names=names, types=tuple(types), scales=tuple(scales), ecg=ecg)


def _distinct(labels: Iterable[str]) -> tuple[str, ...]:
    seen: Counter[str] = Counter()
    names = []
    for label in labels:
        name = " ".join(label.split())
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}-{seen[name]}")
    return tuple(names)


def built_in_profiles() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_profile(rig: RigSettings, study_folder: Path) -> Profile:
    """The profile that ``rig`` names, with ``rig``'s own choices in it."""
    if rig.profile.lower() in built_in_profiles():
        path = BUILT_IN / f"{rig.profile.lower()}.toml"
    elif not (path := study_folder / rig.profile).is_file():
        raise HeartlockError(
            f"rig.profile is {rig.profile!r}, which is neither a file in the study's folder nor "
            f"one of {', '.join(built_in_profiles())}."
        )
    chosen = {key: getattr(rig, key) for key in ("stream", "ecg", "ecg_stream")}
    return read_settings(path, Profile).model_copy(update={k: v for k, v in chosen.items() if v})
