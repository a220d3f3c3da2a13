"""The amplifier: its profile, its channels and its lags."""
