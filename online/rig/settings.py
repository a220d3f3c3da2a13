"""The settings in the [rig] section of study.toml."""

from pydantic import Field

from heartlock.settings import OURS, Settings


class RigSettings(Settings):
    """The amplifier. 'heartlock rig' looks at the live streams and drafts a profile for it."""

    profile: str = Field("generic", json_schema_extra=OURS)
    """generic, brainamp, rda, actichamp or biosemi; or a file of your own, such as "rig.toml"."""
    stream: str | None = None
    """The EEG stream's name, if not the profile's. * stands for any text."""
    ecg: tuple[str, ...] | None = Field(None, min_length=1, max_length=2)
    """The ECG channel, or two to subtract, if not the profile's: ["ECG"], ["EX3", "EX4"]."""
    ecg_stream: str | None = None
    """The name of a second stream, if the ECG comes from a device of its own."""
    ecg_lag_s: float = Field(0.0, ge=-1, le=1, json_schema_extra=OURS)
    """How late that second device's stamps are."""
    line_hz: float = Field(50.0, gt=0, json_schema_extra=OURS)
    """The mains frequency."""
