"""The settings in the [heartbeat] section of study.toml."""

from heartlock.settings import Settings


class HeartbeatSettings(Settings):
    """Heartbeat-evoked analyses."""
