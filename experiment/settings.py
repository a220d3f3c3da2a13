"""The settings in the [stage] section of study.toml."""

from heartlock.settings import Settings


class StageSettings(Settings):
    """The participant's screen, keys and triggers."""
