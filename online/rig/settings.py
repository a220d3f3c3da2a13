"""The settings in the [rig] section of study.toml."""

from heartlock.settings import Settings


class RigSettings(Settings):
    """The amplifier."""
