"""The settings in the [eeg] section of study.toml."""

from heartlock.settings import Settings


class EegSettings(Settings):
    """Cleaning, epochs and evoked responses."""
