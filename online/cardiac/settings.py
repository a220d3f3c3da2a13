"""The settings in the [cardiac] section of study.toml."""

from pydantic import Field

from heartlock.settings import Settings


class CardiacSettings(Settings):
    """Cardiac phase."""

    systole_s: float = Field(0.3, gt=0, le=0.6)
    """Systole lasts from the R-peak for this long; the rest of the cycle is diastole."""
