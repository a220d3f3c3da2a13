"""Go or no-go for a rig, and the measurement of its lags."""
