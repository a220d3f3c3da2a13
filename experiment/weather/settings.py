"""The settings in the [weather] section of study.toml."""

from heartlock.settings import Settings


class WeatherSettings(Settings):
    """The weather-prediction task."""
