"""The settings in the [coins] section of study.toml."""

from heartlock.settings import Settings


class CoinSettings(Settings):
    """The masked-coin task."""
