"""The settings in the [behaviour] section of study.toml."""

from heartlock.settings import Settings


class BehaviourSettings(Settings):
    """Learning models."""
