"""The settings in the [stimuli] section of study.toml."""

from heartlock.settings import Settings


class StimuliSettings(Settings):
    """The pictures."""
