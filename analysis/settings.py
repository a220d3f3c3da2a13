"""The settings in the [analysis] section of study.toml."""

from heartlock.settings import Settings


class AnalysisSettings(Settings):
    """How the analysis runs."""
