"""Choosing an amplifier's stream among all that answer, and reading its header."""

from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from xml.etree import ElementTree

import pylsl

from heartlock.errors import HeartlockError
from heartlock.online.rig.channels import SentChannel, StreamDescription, count_factor
from heartlock.online.streams.finding import CONTROL, MARKERS, REPORTS

DTYPES = {
    pylsl.cf_float32: "float32",
    pylsl.cf_double64: "float64",
    pylsl.cf_int8: "int8",
    pylsl.cf_int16: "int16",
    pylsl.cf_int32: "int32",
    pylsl.cf_int64: "int64",
}


def is_signal(found: pylsl.StreamInfo) -> bool:
    return bool(found.nominal_srate() > 0 and found.channel_format() in DTYPES)


def choose(
    streams: Iterable[pylsl.StreamInfo], pattern: str, but_not: str | None = None, what: str = "EEG"
) -> pylsl.StreamInfo:
    """The one signal that ``pattern`` names. With no name given, it must be of type ``what``."""
    others = [found for found in streams if found.name() not in (MARKERS, REPORTS, CONTROL)]
    matching = [
        found
        for found in others
        if is_signal(found)
        and (found.type().upper() == what if pattern == "*" else fnmatchcase(found.name(), pattern))
        and not (but_not and fnmatchcase(found.name(), but_not))
    ]
    if len(matching) == 1:
        return matching[0]
    key = "rig.stream" if what == "EEG" else "rig.ecg_stream"
    if matching:
        raise HeartlockError(
            f"{len(matching)} {what} streams match: {listing(matching)}. Close all but one, or "
            f"name one in {key} in study.toml."
        )
    named = "" if pattern == "*" else f" named {pattern!r}"
    seen = f"These streams answer: {listing(others)}." if others else "No LSL stream answers."
    raise HeartlockError(
        f"No {what} stream{named} was found. {seen} Start the amplifier's LSL connector, and "
        f"check {key} in study.toml and the firewall."
    )


def listing(streams: Iterable[pylsl.StreamInfo]) -> str:
    return "; ".join(
        f"{found.name()!r} ({found.type()}, {found.channel_count()} channels, "
        f"{found.nominal_srate():g} Hz, on {found.hostname()})"
        for found in streams
    )


def describe(info: pylsl.StreamInfo) -> StreamDescription:
    """From a full header. Channels that it does not describe are left blank."""
    header = ElementTree.fromstring(info.as_xml())
    dtype = DTYPES[info.channel_format()]
    channels = [
        SentChannel(
            label=channel.findtext("label", ""),
            type=channel.findtext("type", ""),
            unit=channel.findtext("unit", ""),
            factor=count_factor(channel.findtext("scaling_factor", ""), dtype),
        )
        for channel in header.iterfind("desc/channels/channel")
    ]
    return StreamDescription(
        name=info.name(),
        sfreq=info.nominal_srate(),
        dtype=dtype,
        channels=(*channels, *[SentChannel()] * info.channel_count())[: info.channel_count()],
        compensated_lag_s=_number(header, "desc/acquisition/compensated_lag") or 0.0,
        simulated=header.find("desc/simulated") is not None,
        head_cm=_number(header, "desc/simulated/head_cm"),
    )


def _number(header: ElementTree.Element, path: str) -> float | None:
    with suppress(ValueError):
        return float(header.findtext(path, ""))
    return None
