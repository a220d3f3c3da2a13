"""Cleaning, epochs and evoked responses."""
