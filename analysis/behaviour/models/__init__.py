"""Learning models, each written once: for simulating, for fitting and for regressors."""
